"""The one error type. It becomes a failed reply in dispatch."""

from collections.abc import Iterable, Mapping
from typing import Any, Literal, Self

Code = Literal[
    "invalid_input",
    "not_found",
    "ambiguous",
    "unsupported",
    "missing_tool",
    "not_ready",
    "not_hittable",
    "mismatch",
    "busy",
    "denied",
    "timeout",
    "cancelled",
    "too_large",
    "build_failed",
    "tests_failed",
    "verification_failed",
    "tool_failed",
    "internal",
]


class DebuggerError(Exception):
    """An error with a cause, a next step, and evidence that becomes fields of the reply."""

    def __init__(self, code: Code, message: str, hint: str, **evidence: Any) -> None:
        super().__init__(message)
        self.code = code
        self.message = message
        self.hint = hint
        self.evidence = evidence

    def with_evidence(self, **evidence: Any) -> Self:
        """Add evidence. Keys that are already set keep their values."""
        self.evidence = evidence | self.evidence
        return self

    def to_json(self) -> dict[str, Any]:
        return {"code": self.code, "message": self.message, "hint": self.hint, **self.evidence}

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        """Raises TypeError for what `to_json` did not write."""
        error = cls(**data)
        if not all(isinstance(text, str) for text in (error.code, error.message, error.hint)):
            raise TypeError("an error's code, message and hint are text")
        return error


def as_debugger_error(error: Exception) -> DebuggerError:
    """Convert any exception. An OS error is for the user to fix; anything else is our bug."""
    if isinstance(error, DebuggerError):
        return error
    if isinstance(error, OSError) and error.strerror:
        where = f": {error.filename}" if error.filename else ""
        return DebuggerError(
            "denied" if isinstance(error, PermissionError) else "tool_failed",
            f"{error.strerror}{where}.",
            "Check the path, its permissions and the free disk space; doctor checks the store.",
        )
    return DebuggerError(
        "internal",
        f"device-debugger hit a bug: {type(error).__name__}: {error}",
        "Please report it, with the traceback behind the details id.",
    )


def nearest(name: str, known: Iterable[str]) -> str | None:
    """The known name that `name` was most likely meant to be."""
    import difflib

    matches = difflib.get_close_matches(name[:100].lower(), list(known), n=1, cutoff=0.55)
    return matches[0] if matches else None


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """Return a sentence that suggests the closest name, or "" if none is close."""
    match = nearest(name, known)
    return f"Did you mean {match}? " if match else ""
