"""Waiting for a line."""

import time
from dataclasses import dataclass

from ..core.call import Call
from ..core.contract import NumberedLine
from ..core.log.reader import Line
from ..core.patterns import Pattern
from ..core.scope import Scope
from .paging import fit_last_lines
from .record import Capture

_POLL_S = 0.01
_STATE_POLL_S = 0.1
_LAST_LINES = 10


@dataclass(frozen=True)
class WaitResult:
    capture: Capture
    line: Line | None  # None: the time ran out, or the capture ended
    cursor: int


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
