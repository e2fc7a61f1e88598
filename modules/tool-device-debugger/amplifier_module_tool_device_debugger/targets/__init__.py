"""Where an app runs. Each tier is a package that implements the abilities that it supports."""
