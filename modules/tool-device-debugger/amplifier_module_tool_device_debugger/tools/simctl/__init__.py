"""`xcrun simctl`: its argv, and its output as typed values. Supervisors import this too."""
