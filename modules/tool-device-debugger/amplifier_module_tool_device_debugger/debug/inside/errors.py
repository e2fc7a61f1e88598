"""An error, in the form in which it crosses the socket."""

from __future__ import annotations


class Refusal(Exception):
    def __init__(self, code: str, message: str, hint: str) -> None:
        super().__init__(message)
        self.fields = {"code": code, "message": message, "hint": hint}


def lldb_said(text: str | None) -> str:
    """One of lldb's errors as a piece of a sentence."""
    return " ".join((text or "no reason given").replace("error: ", "").split())[:300].rstrip(".")
