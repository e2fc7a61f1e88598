"""The window: the lines of a capture that a verdict is based on."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Self

from ..core.log.format import Kind
from ..core.log.reader import Line, LogReader
from ..core.patterns import Pattern
from ..core.scope import Scope
from .capture import Capture

_CLOCK_SLACK_S = 0.25
CLOCK_SET_BACK = "the clock was set back meanwhile, so what happened cannot be put in order"


def _clock_offset() -> float:
    return time.time() - time.monotonic()


@dataclass(frozen=True)
class Window:
    capture: Capture  # as it stood at `until`
    since: int
    until: int
    opened_at: float
    # Why output may have been missed from the very start, if so.
    blind_from_start: str | None = None
    clock_offset: float = field(default_factory=_clock_offset)
    # If so, a line or a crash in the window may have a time from before it.
    was_clock_set_back: bool = False

    @classmethod
    def open(cls, capture: Capture, scope: Scope) -> Self:
        """Start a window now: whatever the app has written so far lies before it."""
        capture, cursor = capture.synced(scope, finish_lines=True)
        blind = capture.degraded if capture.status == "running" else capture.describe()
        return cls(capture, cursor, cursor, time.time(), blind)

    @classmethod
    def from_launch(cls, capture: Capture) -> Self:
        return cls(capture, 0, 0, 0.0)

    def extended(self, scope: Scope, is_final: bool = True) -> Self:
        """The same window, reaching up to now."""
        capture, cursor = self.capture.synced(scope, finish_lines=is_final)
        is_behind = bool(self.opened_at) and _clock_offset() < self.clock_offset - _CLOCK_SLACK_S
        was_set_back = self.was_clock_set_back or is_behind
        return replace(self, capture=capture, until=cursor, was_clock_set_back=was_set_back)

    def holds(self, line: Line) -> bool:
        """Return whether a line counts. Markers do not, nor do earlier lines that arrived late."""
        is_early = line.has_event_time and line.time < self.opened_at
        return not line.kind.is_marker and not is_early

    def lines(self, log: LogReader, pattern: Pattern | None = None) -> Iterator[Line]:
        return log.lines(self.since, self.until, pattern, self.holds)

    def last_app_lines(self, log: LogReader, count: int) -> list[Line]:
        def is_the_apps(line: Line) -> bool:
            return line.kind is Kind.APP and self.holds(line)

        return log.last(count, self.since, self.until, keep=is_the_apps)

    def has_app_lines(self, scope: Scope) -> bool:
        with self.capture.job.log(scope) as log:
            return bool(self.last_app_lines(log, 1))

    def line_count(self, log: LogReader) -> int:
        """Count the lines that the app itself logged. Frameworks' lines prove nothing."""
        return sum(
            count
            for count, batch in log.batches(self.since, self.until)
            if batch.kind == Kind.APP and not (batch.has_event_time and batch.time < self.opened_at)
        )

    def gap(self, log: LogReader) -> str | None:
        """Why the window may lack lines that the app wrote, if so."""
        capture = self.capture
        if reason := self.blind_from_start or capture.degraded:
            return reason
        if self.was_clock_set_back:
            return CLOCK_SET_BACK
        for _, batch in log.batches(self.since, self.until):
            if batch.kind == Kind.GAP:
                return f"the capture has a gap at line {batch.last_line}"
        if not log.is_intact(self.since, self.until):
            return "the log's file was changed from outside"
        # An app that ended by itself had no more to say; one that was cut off might have.
        ending = capture.ending
        if capture.status != "running" and (ending is None or ending.is_termination):
            return capture.describe()
        return None
