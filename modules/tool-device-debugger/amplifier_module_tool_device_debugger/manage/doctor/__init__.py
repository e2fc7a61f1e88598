"""Whether this machine is ready, tier by tier."""
