"""Installing apps, their files, and what can be done to them from outside."""
