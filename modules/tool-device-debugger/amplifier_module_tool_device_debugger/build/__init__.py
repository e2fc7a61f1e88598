"""Builds, tests and inspects projects, and explains their logs. Start at builder.py."""
