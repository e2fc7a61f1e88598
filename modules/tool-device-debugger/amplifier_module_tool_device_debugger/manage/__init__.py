"""Managing targets and the store: apps, simulators, phones, jobs, doctor and selftest."""
