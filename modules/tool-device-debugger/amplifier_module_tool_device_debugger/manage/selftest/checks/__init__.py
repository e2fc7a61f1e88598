"""The assumptions, one group a module. Each function's docstring is what it assumes."""
