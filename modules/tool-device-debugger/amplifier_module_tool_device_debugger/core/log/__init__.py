"""A numbered, append-only log: plain text beside a binary index."""
