"""The Amplifier tool."""
