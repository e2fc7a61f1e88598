"""The host tier: any program on this machine."""
