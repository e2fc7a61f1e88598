"""Getting an app built, started and under capture."""
