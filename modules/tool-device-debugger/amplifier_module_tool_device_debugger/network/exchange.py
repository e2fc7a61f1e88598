"""One request with its answer, and how replies describe some of them."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from ..core.text import counted, cut, one_line
from ..crash.models import RuntimeIssue

MAX_LINES = 20
_URL_CHARS = 120
_ORIGIN = re.compile(r"\w+://[^/]+")
Redact = Callable[[str], str]


@dataclass
class Exchange:
    """What is known of a request so far. The field names are a stored format."""

    id: int
    started: float = 0.0
    method: str | None = None  # the system's log has neither this nor the URL
    url: str | None = None
    status: int | None = None
    duration_ms: int | None = None
    error: str | None = None
    stubbed: str | None = None  # "stub", "replay" or "offline"
    is_miss: bool = False  # the HAR had no answer
    is_cancelled: bool = False
    is_sending: bool = False  # its body has not all come
    log_line: int | None = None
    request_headers: Sequence[Sequence[str]] = ()
    request_body: dict[str, Any] | None = None  # `size`, and `text` or a `note` or both
    response_headers: Sequence[Sequence[str]] = ()
    response_body: dict[str, Any] | None = None

    @property
    def is_pending(self) -> bool:
        return self.status is None and self.error is None

    @property
    def has_failed(self) -> bool:
        """Whether it went wrong, other than by the app's or the caller's own wish."""
        if self.is_cancelled or self.stubbed:
            return self.is_miss
        return bool(self.error) or (self.status or 0) >= 400

    @property
    def outcome(self) -> str:
        error = self.error and f"failed: {one_line(self.error, 140).removesuffix('.')}"
        return ", ".join(str(part) for part in (self.status, error) if part) or "no answer yet"

    def describe(self, redact: Redact, origin: str = "", timed: bool = True) -> str:
        """Say it in a line, leaving out `origin` if the URL has that one."""
        url = self.url or ""
        url = url.removeprefix(origin) if origin == _origin(self) else url
        took = f"{self.duration_ms}ms" if timed and self.duration_ms is not None else ""
        words = (self.method, cut(one_line(redact(url), 1000), _URL_CHARS), redact(self.outcome))
        return " ".join(filter(None, (*words, took, "(stubbed)" if self.stubbed else "")))


def lines_of(exchanges: Sequence[Exchange], redact: Redact) -> list[str]:
    """List the last requests, a line each. A host is named only where it changes."""
    shown, origin = exchanges[-MAX_LINES:], ""
    earlier = len(exchanges) - len(shown)
    lines = [f"{counted(earlier, 'earlier request')}: see requests"] if earlier else []
    for each in shown:
        lines.append(f"#{each.id} {each.describe(redact, origin)}")
        origin = _origin(each)
    return lines


def failures_of(exchanges: Sequence[Exchange], redact: Redact) -> list[RuntimeIssue]:
    """Describe the failed requests, counting those that differ only in their query as one."""
    issues: dict[object, RuntimeIssue] = {}
    for each in exchanges:
        if each.has_failed:
            key = (each.method, (each.url or "").partition("?")[0], each.outcome)
            message = ("" if each.url else "A request: ") + each.describe(redact, timed=False)
            new = RuntimeIssue(kind="request", message=message, log_line=each.log_line, count=0)
            issues.setdefault(key, new).count += 1
    return list(issues.values())


def _origin(exchange: Exchange) -> str:
    found = _ORIGIN.match(exchange.url or "")
    return found[0] if found else ""
