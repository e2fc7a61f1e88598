"""The registry of operations, and the one path that every call takes."""
