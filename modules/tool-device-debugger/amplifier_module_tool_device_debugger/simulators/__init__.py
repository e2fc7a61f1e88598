"""Making, booting and removing simulators."""
