"""What runs inside lldb's own Python, in our lldb-dap and in a person's lldb alike.

Xcode's Python is 3.9 and has none of our dependencies. So this package uses that syntax, the
standard library and `lldb`, and imports nothing from outside itself.
"""

from __future__ import annotations

from typing import Any

Json = dict[str, Any]  # as in core/documents.py, which this package cannot import


class Refusal(Exception):
    def __init__(self, code: str, message: str, hint: str) -> None:
        super().__init__(message)
        self.fields = {"code": code, "message": message, "hint": hint}


def lldb_said(text: str | None) -> str:
    """Shorten one of lldb's errors to fit in a sentence."""
    return " ".join((text or "no reason given").replace("error: ", "").split())[:300].rstrip(".")
