"""Building and testing Swift packages."""
