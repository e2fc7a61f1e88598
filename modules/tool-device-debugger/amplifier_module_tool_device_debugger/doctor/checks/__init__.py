"""Every module here has `checks(call)`, and doctor runs them all."""
