"""Recording an app's output, and reading it back."""
