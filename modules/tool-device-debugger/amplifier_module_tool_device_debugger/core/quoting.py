"""Putting text into a shell line that someone else wrote."""


def open_quote(line: str) -> str:
    """The quote that the shell is inside of at the end of this much of a line."""
    quote, is_escaped = "", False
    for character in line:
        if is_escaped:
            is_escaped = False
        elif character == "\\" and quote != "'":
            is_escaped = True
        elif character in "'\"" and quote in ("", character):
            quote = "" if quote else character
    return quote
