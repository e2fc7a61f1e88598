"""Fitting log lines into a reply, so that the cursor always matches what was shown."""

from collections.abc import Iterable
from dataclasses import dataclass

from ..core.contract import NumberedLine, reply_size
from ..core.errors import DebuggerError
from ..core.log.reader import Keep, Line, LogReader
from ..core.patterns import optional_pattern
from ..core.redaction import Redactor
from ..core.text import counted, cut
from .contract import Paging

_MIN_LINE_CHARS = 1000


@dataclass(frozen=True)
class ShownLines:
    lines: list[NumberedLine]
    is_all: bool
    has_cut_line: bool


def fit_lines(lines: Iterable[Line], redact: Redactor, budget: int, limit: int) -> ShownLines:
    """As many lines as fit in `budget` bytes. The first always does, cut if need be."""
    shown: list[NumberedLine] = []
    has_cut_line = False
    width = max(_MIN_LINE_CHARS, budget // 8)
    for line in lines:
        whole = redact(line.text)
        text, room = cut(whole, width), width
        while not shown and room > 8 and reply_size((line.number, text)) > budget:
            room //= 2
            text = cut(whole, room)
        budget -= reply_size((line.number, text)) + 2
        if shown and (budget < 0 or len(shown) == limit):
            return ShownLines(shown, False, has_cut_line)
        shown.append((line.number, text))
        has_cut_line |= text != whole
    return ShownLines(shown, True, has_cut_line)


def fit_last_lines(lines: list[Line], redact: Redactor, budget: int) -> ShownLines:
    """`fit_lines`, giving up the oldest lines rather than the newest."""
    shown = fit_lines(reversed(lines), redact, budget, len(lines))
    return ShownLines(shown.lines[::-1], shown.is_all, shown.has_cut_line)


@dataclass(frozen=True)
class Page:
    lines: list[NumberedLine]
    cursor: int
    more: bool
    has_cut_line: bool
    summary: str


def read_page(
    log: LogReader, request: Paging, redact: Redactor, budget: int, keep: Keep | None = None
) -> Page:
    total = log.count
    since = request.since or 0
    check_cursor(since, total)
    if request.until is not None and request.until < since:
        raise DebuggerError(
            "invalid_input",
            f"until ({request.until}) is before since ({since}).",
            "The range is the lines after since, up to and including until.",
        )
    until = total if request.until is None else min(request.until, total)
    pattern = optional_pattern(request.grep, "grep")
    if request.tail:
        most = request.limit if "limit" in request.model_fields_set else max(2, budget)
        wanted = min(request.tail, most)
        shown = fit_last_lines(log.last(wanted, since, until, pattern, keep), redact, budget)
        cursor, more = until, False
        rest = "" if shown.is_all else f"; earlier ones are at until={shown.lines[0][0] - 1}"
    else:
        shown = fit_lines(log.lines(since, until, pattern, keep), redact, budget, request.limit)
        cursor, more = until if shown.is_all else shown.lines[-1][0], not shown.is_all
        rest = f"; more at since={cursor}" if more else ""
    noun = "matching line" if pattern or keep else "line"
    summary = f"{counted(len(shown.lines), noun)} of {total}{rest}"
    return Page(shown.lines, cursor, more, shown.has_cut_line, summary)


def check_cursor(since: int, total: int) -> None:
    if since > total:
        raise DebuggerError(
            "invalid_input",
            f"since is {since}, but this log has only {counted(total, 'line')}.",
            "Each capture numbers its lines from 1; use the cursor that this one gave.",
            cursor=total,
        )
