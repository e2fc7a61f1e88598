"""The unified log of a simulator, or of this Mac, as a channel."""

import os
import subprocess
import time
from collections import deque
from collections.abc import Callable, Iterable

from ..core.errors import DebuggerError
from ..core.jobs.supervisor import RunningJob
from ..core.log.format import MARKER_PREFIX, Kind
from ..core.programs import Completed
from ..core.text import counted, one_line
from ..tools.simctl.runner import Simctl, failure_of
from ..tools.unified_log import (
    BANNER,
    DroppedMessages,
    LogParser,
    Record,
    stored_records,
    stream_argv,
)
from .source import Channel, Entry

# The banner says that the stream is listening. Without one, it is taken to be after this long.
_BANNER_S = 10.0
_BAD_USAGE = 64
_REMEMBERED = 50_000
STAMP_SLACK_S = 0.05  # the stream and the store date one record a little apart
_SHOW_DELAY_S = 5.0  # log show counts back from when it gets to run
_LATE_S = 1.0


class LogStream(Channel):
    """Runs `log stream`. `classify` gives a record's kind, or None to leave it out."""

    name = "unified log"
    is_structured = True
    can_reconnect = True

    def __init__(
        self,
        job: RunningJob,
        udid: str | None,
        predicate: str,
        classify: Callable[[Record], Kind | None],
    ) -> None:
        self._job = job
        self._udid, self._predicate = udid, predicate
        self._classify = classify
        self._child: subprocess.Popen[bytes] | None = None
        self._early = b""
        self._parser = LogParser()
        self._connected_at = 0.0
        self._heard: deque[float] = deque(maxlen=_REMEMBERED)  # the times of those that are stored
        self._heard_ticks: deque[int] = deque(maxlen=_REMEMBERED)

    def reconnect(self) -> None:
        if self._child and self._child.stdout:
            self._child.stdout.close()
            self._child.terminate()
        self._child = child = self._job.spawn(
            stream_argv(self._udid, self._predicate),
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )
        assert child.stdout
        os.set_blocking(child.stdout.fileno(), False)
        seen = b""
        for _ in self._job.scope.within(_BANNER_S).polls():
            data = self._receive()
            if data is None:
                raise _refusal(child.wait(_BANNER_S), seen, self._udid)
            seen += data
            if BANNER in seen or b"\n{" in b"\n" + seen:
                break
        self._early, self._connected_at = seen, time.time()

    def doubt(self, since: float) -> str | None:
        """Compare with the stored log: the JSON stream is reported to drop messages silently."""
        if not self._connected_at:  # the capture has marked that gap
            return None
        oldest = self._heard[0] if len(self._heard) == _REMEMBERED else 0.0
        since, until = max(since, self._connected_at, oldest), time.time()
        simctl, last_s = Simctl(self._job.scope), max(0.0, until - since) + _SHOW_DELAY_S
        stored = stored_records(simctl, self._udid, self._predicate, last_s)
        expected = [record for record in stored if since < (record.time or 0) < until]
        missing = len(expected)
        for _ in self._job.scope.within(_LATE_S).polls(0.1):
            if (missing := self._shortfall(expected, since, until)) <= 0:
                return None
        return f"the unified log holds {counted(missing, 'message')} that its stream dropped"

    def _shortfall(self, expected: list[Record], since: float, until: float) -> int:
        """Count the missed records by ticks and by time. A match by either one is enough."""
        ticks = set(self._heard_ticks.copy())
        since, until = since - STAMP_SLACK_S, until + STAMP_SLACK_S
        return min(
            sum(record.ticks not in ticks for record in expected),
            len(expected) - sum(since < each < until for each in self._heard.copy()),
        )

    def fileno(self) -> int | None:
        pipe = self._child and self._child.stdout
        return pipe.fileno() if pipe and not pipe.closed and not self._early else None

    def read(self) -> bytes | None:
        early, self._early = self._early, b""
        return early or self._receive()

    def decode(self, line: bytes) -> Iterable[Entry]:
        record = self._parser.parse(line)
        if isinstance(record, DroppedMessages):
            return [
                Entry(f"{MARKER_PREFIX}gap: messages of the unified log were lost", kind=Kind.GAP)
            ]
        if record and record.is_stored and record.time:
            self._heard.append(record.time)
            if record.ticks:
                self._heard_ticks.append(record.ticks)
        if record is None or (kind := self._classify(record)) is None:
            return []
        return [Entry(record.text, record.level, record.time, kind)]

    def _receive(self) -> bytes | None:
        if not self._child or not self._child.stdout:
            return None
        try:
            return os.read(self._child.stdout.fileno(), 2**16) or None
        except BlockingIOError:
            return b""


def _refusal(exit_code: int, output: bytes, udid: str | None) -> DebuggerError:
    if not udid:
        return DebuggerError(
            "tool_failed",
            f"log stream ended at once: {one_line(output, 300)}",
            "On a Mac, only an administrator's account may stream the log.",
        )
    if exit_code == _BAD_USAGE:
        return DebuggerError(
            "invalid_input",
            f"The unified log refused the predicate: {one_line(output, 300)}",
            'Write it as `log help predicates` says, such as subsystem == "com.example.app".',
        )
    failure = failure_of("spawn", Completed(exit_code or 1, b"", output.decode(errors="replace")))
    assert failure
    return failure
