"""How an app is doing: its state, its next line, its vitals, and why it died."""
