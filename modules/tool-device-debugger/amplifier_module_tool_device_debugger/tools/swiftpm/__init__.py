"""The Swift package manager: its command lines, and what it prints."""
