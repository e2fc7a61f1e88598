"""WebDriverAgent: a UI test that never ends, and serves HTTP."""
