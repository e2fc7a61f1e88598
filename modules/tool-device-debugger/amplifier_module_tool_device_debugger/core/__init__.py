"""The base of the package: errors, settings, processes, jobs and the store."""
