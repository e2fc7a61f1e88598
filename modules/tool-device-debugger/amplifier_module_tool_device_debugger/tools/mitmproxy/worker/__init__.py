"""What runs inside mitmproxy. It imports nothing else of ours."""
