"""The verification loop, in parts, so that reading a log does not load all that verify takes."""
