"""A real phone's state, and getting it ready for development."""
