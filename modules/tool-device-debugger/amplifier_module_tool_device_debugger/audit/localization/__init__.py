"""Missing, stale and mismatched strings."""
