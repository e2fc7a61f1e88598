"""Commands that are not operations. Each module is one, named `command`."""
