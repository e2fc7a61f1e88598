"""Waiting for a line."""

import time
from dataclasses import dataclass

from ..core.call import Call
from ..core.contract import Failure, NumberedLine
from ..core.errors import DebuggerError
from ..core.log.reader import Line
from ..core.patterns import Pattern
from ..core.scope import Scope
from ..core.text import one_line
from ..crash.brief import brief_for
from .contract import Wait, WaitReply
from .finding import require_capture
from .paging import check_cursor, fit_last_lines, fit_lines
from .record import Capture

_POLL_S = 0.01
_STATE_POLL_S = 0.1
_LAST_LINES = 10


@dataclass(frozen=True)
class Waited:
    capture: Capture
    line: Line | None  # None: the time ran out, or the capture ended
    cursor: int


def is_from_app(line: Line) -> bool:
    return not line.kind.is_marker


def wait_for_line(capture: Capture, pattern: Pattern, since: int, scope: Scope) -> Waited:
    look_at = 0.0
    with capture.job.log(scope.renewed(scope.remaining_s + 30)) as log:
        for _ in scope.polls(_POLL_S):
            # The state first: if the capture has ended, its log is complete.
            if time.monotonic() >= look_at:
                capture, look_at = capture.refreshed(), time.monotonic() + _STATE_POLL_S
            count = log.count
            if line := next(log.lines(since, count, pattern, is_from_app), None):
                return Waited(capture, line, line.number)
            since = count
            if capture.status != "starting" and not capture.is_going:
                break
    return Waited(capture, None, since)


def last_lines(call: Call, capture: Capture, since: int = 0) -> list[NumberedLine]:
    with capture.job.log() as log:
        last = log.last(_LAST_LINES, since)
    return fit_last_lines(last, capture.mask, call.max_bytes // 3).lines


def wait(call: Call, request: Wait) -> WaitReply:
    if not request.match:
        raise DebuggerError(
            "invalid_input",
            "wait needs something to wait for.",
            "Pass match, a regular expression.",
        )
    capture = require_capture(call, request.capture, request.target)
    since = request.since or 0
    with capture.job.log() as log:
        had = log.count
    check_cursor(since, had)
    waited = wait_for_line(capture, Pattern(request.match, "match"), since, call.scope)
    capture = waited.capture.refreshed()
    reply = WaitReply(
        summary="", capture=capture.id, cursor=waited.cursor, crash=brief_for(call, capture)
    )
    if line := waited.line:
        reply.line = fit_lines([line], capture.mask, call.max_bytes // 3, 1).lines[0]
        age = f", logged {time.time() - line.time:.1f} s ago" if line.number <= had else ""
        then = f"; {capture.describe()}" if not capture.is_going else ""
        reply.summary = f"Line {line.number} matches{age}{then}."
        return reply
    reply.lines = [] if reply.crash else last_lines(call, capture, since)
    missed = f"No line matched {one_line(request.match, 80)}"
    if capture.is_going:
        reply.summary = f"{missed} within {call.timeout_s:g} s; {capture.describe()}."
        hint = f"If it may still come, or a person has yet to act, wait since={waited.cursor}."
        reply.error = Failure(code="timeout", message=reply.summary, hint=hint)
    else:
        reply.summary = f"{missed}, and none can now: {capture.describe()}."
        hint = capture.hold.hint if capture.hold else "Call restart."
        reply.error = Failure(code="not_found", message=reply.summary, hint=hint)
    return reply
