"""mitmproxy, in its own process and environment, and the supervisor that stores what it sees."""
