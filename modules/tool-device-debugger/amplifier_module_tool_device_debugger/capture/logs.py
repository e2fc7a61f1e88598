"""Reading a capture's lines: `logs`, `details`, and waiting for a line."""

import re
import time
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from ..core import store
from ..core.call import Call
from ..core.errors import DebuggerError
from ..core.jobs import job
from ..core.log.format import TEXT_FILE, Level
from ..core.log.reader import Keep, Line, LogReader
from ..core.models import NumberedLine, reply_size
from ..core.patterns import Pattern, optional_pattern
from ..core.redaction import Redactor, require_redactor
from ..core.scope import Scope
from ..core.text import counted, cut
from .capture import Capture
from .lookup import require_capture
from .models import Details, Logs, LogsReply, PageReply, Paging

_MIN_LINE_CHARS = 1000

_WORDS = {
    Level.DEBUG: "debug trace",
    Level.INFO: "info",
    Level.WARNING: "warn warning",
    Level.ERROR: "err error traceback",
    Level.FAULT: "fault fatal critical panic",
}
_LEVELS = {word: level for level, words in _WORDS.items() for word in words.split()}
_ANY = "|".join(sorted(_LEVELS, key=len, reverse=True))
# ERROR, [error], <Error>, error:, level=error, "level": "error", ValueError:, Traceback (
_LABEL = re.compile(
    rf"\b({_ANY.upper()})\b"
    rf"|(?i:(?:[\[<]|level\W{{1,4}})({_ANY})\b|\b({_ANY})(?::| error:| \(most))"
    r"|[a-z](Error):"
)
_LABEL_REACH = 200

_ENVELOPE_BYTES = 240

_POLL_S = 0.01
_STATE_POLL_S = 0.1
_LAST_LINES = 10


@dataclass(frozen=True)
class ShownLines:
    lines: list[NumberedLine]
    is_all: bool
    has_cut_line: bool


@dataclass(frozen=True)
class WaitResult:
    capture: Capture
    line: Line | None  # None: the time ran out, or the capture ended
    cursor: int


def read_logs(call: Call, request: Logs) -> LogsReply:
    capture = require_capture(call, request.capture, request.target).synced(call.scope)[0]
    state = capture.describe() + (f", but {capture.degraded}" if capture.degraded else "")
    budget = call.max_bytes - reply_size([state]) - len(", ")
    keep = at_least(request.level) if request.level else None
    with capture.job.log(call.scope) as log:
        page = _read_page(log, request, capture.job.folder, budget, keep)
    page.summary = f"{page.summary.removesuffix('.')}; {state}."
    fields = page.model_dump(exclude_unset=True)
    return LogsReply(capture=capture.id, state=capture.status, **fields)


def read_details(call: Call, request: Details) -> PageReply:
    area = store.AREA if request.id.startswith(store.PREFIX) else job.AREA
    folder = call.store.entry(area, request.id)
    if not (folder / TEXT_FILE).is_file():
        raise DebuggerError(
            "not_found",
            f"Nothing is stored under {request.id}.",
            "Pass the details id from a reply; prune may have removed an old one.",
        )
    with LogReader(folder, call.scope) as log:
        return _read_page(log, request, folder, call.max_bytes)


def wait_for_line(
    capture: Capture, pattern: Pattern, since: int, scope: Scope, not_before: float = 0.0
) -> WaitResult:
    def counts(line: Line) -> bool:
        return not line.kind.is_marker and line.time >= not_before

    look_at = 0.0
    with capture.job.log(scope.renewed(scope.remaining_s + 30)) as log:
        for _ in scope.polls(_POLL_S):
            # The state first: if the capture has ended, its log is complete.
            if time.monotonic() >= look_at:
                capture, look_at = capture.refreshed(), time.monotonic() + _STATE_POLL_S
            count = log.count
            if line := next(log.lines(since, count, pattern, counts), None):
                return WaitResult(capture, line, line.number)
            since = count
            if capture.status != "starting" and not capture.is_going:
                break
    return WaitResult(capture, None, since)


def last_lines(call: Call, capture: Capture, since: int = 0) -> list[NumberedLine]:
    with capture.job.log() as log:
        last = log.last(_LAST_LINES, since)
    return fit_last_lines(last, capture.redact, call.max_bytes // 3).lines


def fit_lines(lines: Iterable[Line], redact: Redactor, budget: int, limit: int) -> ShownLines:
    """Take as many lines as fit in `budget` bytes. The first is always taken, cut if need be."""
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
    """Do as `fit_lines` does, but drop the oldest lines rather than the newest."""
    shown = fit_lines(reversed(lines), redact, budget, len(lines))
    return ShownLines(shown.lines[::-1], shown.is_all, shown.has_cut_line)


def check_cursor(since: int, total: int) -> None:
    if since > total:
        raise DebuggerError(
            "invalid_input",
            f"since is {since}, but this log has only {counted(total, 'line')}.",
            "Each capture numbers its lines from 1; use the cursor that this one gave.",
            cursor=total,
        )


def at_least(name: str) -> Keep:
    least = Level[name.upper()]
    return lambda line: not line.kind.is_marker and _level_of(line) >= least


def _read_page(
    log: LogReader, request: Paging, folder: Path, budget: int, keep: Keep | None = None
) -> PageReply:
    """Read the lines that fit in `budget`, with a cursor that matches what is shown."""
    redact, path = require_redactor(folder), str(folder / TEXT_FILE)
    budget -= _ENVELOPE_BYTES + reply_size(path)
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
    return PageReply(
        summary=f"{counted(len(shown.lines), noun)} of {total}{rest}.",
        lines=shown.lines,
        cursor=cursor,
        more=more,
        log_path=path if shown.has_cut_line else None,
    )


def _level_of(line: Line) -> Level:
    """Return a line's level. Plain output has none, so look for a label such as ERROR."""
    if line.level is not Level.UNKNOWN:
        return line.level
    found = _LABEL.search(line.text, 0, _LABEL_REACH)
    return _LEVELS[found[found.lastindex or 0].lower()] if found else Level.DEFAULT
