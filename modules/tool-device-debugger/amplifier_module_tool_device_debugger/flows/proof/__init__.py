"""`prove`: one check, on the code before a change and on the code after it."""
