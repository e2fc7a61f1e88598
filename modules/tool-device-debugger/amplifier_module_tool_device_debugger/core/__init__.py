"""What everything else stands on: errors, settings, processes, jobs and the store."""
