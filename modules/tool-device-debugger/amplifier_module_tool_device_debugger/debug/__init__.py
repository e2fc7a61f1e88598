"""Debugging an app: lldb sessions, crash reports, hangs and metrics."""
