"""The interface through which a tier starts an app and supplies its output to a capture.

It runs in the supervisor, so it may not import pydantic.
"""

import re
import time
from abc import ABC, abstractmethod
from collections import OrderedDict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Generic, Literal, NamedTuple, TypeVar

from ..core.jobs.supervisor import RunningJob
from ..core.log.format import Kind, Level
from ..core.processes import ProcessId
from ..tools.unified_log import Record

Spec = TypeVar("Spec")
GULP_BYTES = 2**18  # the most that a channel reads at once
# 2026-01-02 10:59:09.870 Weather[980:32510] message
_NSLOG_HEAD = re.compile(
    rb"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d\.\d+(?:[+-]\d{4})? [^\n]{1,100}?\[\d+:\w+\] "
)
_CATEGORY = re.compile(r"^(?:\[[^\]\n]{0,100}\] )+")
_REDACTED = "<private>"
_KEY_CHARS = 200  # the unified log cuts long messages
_REMEMBERED = 20_000


class Entry(NamedTuple):
    text: str  # may span lines
    level: Level = Level.UNKNOWN
    time: float | None = None  # when it happened, on this machine's clock
    kind: Kind = Kind.APP


class Channel(ABC):
    """One stream of an app's output."""

    name: str
    # Structured channels have each line decoded; the bytes of the others go straight to disk.
    is_structured = False
    can_reconnect = False

    @abstractmethod
    def read(self) -> bytes | None:
        """Read without blocking. Returns b"" for nothing yet, and None if the channel dropped."""

    def fileno(self) -> int | None:
        """A descriptor to wait on. Without one the channel is polled."""
        return None

    def decode(self, line: bytes) -> Iterable[Entry]:
        return [Entry(line.decode("utf-8", "replace"))]

    def reconnect(self) -> None:  # noqa: B027 (only channels that can reconnect need it)
        """Come back after a drop, or raise `DebuggerError` to be tried again later."""


@dataclass(frozen=True)
class Probe:
    """What is known of the app. A probe that failed is `unknown`, never `ended`."""

    status: Literal["running", "ended", "unknown"]
    exit_code: int | None = None
    signal: str | None = None


@dataclass(frozen=True)
class AppStart:
    """How a source gets hold of an installed app: it launches it, or joins the process `pid`."""

    args: list[str] = field(default_factory=list)
    env: dict[str, str] = field(default_factory=dict)
    waits_for_debugger: bool = False
    pid: int | None = None


class CaptureSource(ABC, Generic[Spec]):
    """Starts an app and supplies its output. `Spec` is the dataclass that tells it what to do."""

    # True when the app is our child: it ends with the job, and is drained after `stop`.
    owns_app = False
    probe_interval_s = 0.25
    # How long lines may still arrive after the app has ended.
    linger_s = 0.0
    # How long to look for the app's next process after it has ended. 0: there is no `follow`.
    follow_s = 0.0

    def __init__(self, job: RunningJob, spec: Spec) -> None:
        self.job = job
        self.spec = spec
        # Set by `start`, and again by `follow`.
        self.process: ProcessId | None = None
        # Why some output can no longer be seen, if so.
        self.degraded: str | None = None
        # The path of the pty that `start` opened, if lldb is to start the program on it.
        self.terminal: str | None = None
        job.on("vouch", self.confirm_complete)  # the name that every release sends

    @abstractmethod
    def start(self) -> list[Channel]:
        """Launch the app, or attach to it, and return its connected channels."""

    @abstractmethod
    def probe(self) -> Probe: ...

    def follow(self) -> bool:
        """If something has started the ended app again, switch to that process."""
        return False

    def confirm_complete(self, since: float) -> dict[str, str]:
        """Mark a gap if silence since `since` may be a stall. A verdict is about to rely on it.

        If that could not be checked, the answer's `unconfirmed` says why.
        """
        if doubt := self._doubt(since):
            self.job.log.mark(f"gap: {doubt}", Kind.GAP)
        return {}

    def _doubt(self, since: float) -> str | None:
        """Say why output may have been missed, if so. It runs beside `probe`, and may wait."""
        return None

    def close(self) -> None:
        """Release what `start` took. The channels are read once more after this."""


class NSLogDeduplicator:
    """Spots log records that NSLog also wrote to stderr. Stderr's copy is uncut, so it is kept."""

    def __init__(self, read_stderr: Callable[[], bytes], delay_s: float = 0.02) -> None:
        """`read_stderr` needs its own read position. Stderr may lag the log by `delay_s`."""
        self._read_stderr = read_stderr
        self._delay_s = delay_s
        self._open_line = b""
        self._unmatched: OrderedDict[str, int] = OrderedDict()

    def has(self, record: Record, is_nslog: bool) -> bool:
        """Whether stderr has this record too. Each stderr line matches at most one record."""
        if self._take(record, is_nslog):
            return True
        self._catch_up()
        if self._take(record, is_nslog):
            return True
        if not (is_nslog and record.time):
            return False
        # The app may be between its two writes.
        time.sleep(min(self._delay_s, max(0.0, record.time + self._delay_s - time.time())))
        self._catch_up()
        return self._take(record, is_nslog)

    def _take(self, record: Record, is_nslog: bool) -> bool:
        key = _key(record.message)
        if is_nslog and _REDACTED in key and key not in self._unmatched:
            # From iOS 26 the log hides NSLog's values, which stderr shows. Both keep their order.
            start = key.partition(_REDACTED)[0]
            key = next((echo for echo in self._unmatched if echo.startswith(start)), key)
        count = self._unmatched.pop(key, 0)
        if count > 1:
            self._unmatched[key] = count - 1
        return count > 0

    def _catch_up(self) -> None:
        while data := self._read_stderr():
            *lines, rest = (self._open_line + data).split(b"\n")
            self._open_line = rest[:GULP_BYTES]
            for line in lines:
                if found := _NSLOG_HEAD.search(line):
                    key = _key(line[found.end() :].decode("utf-8", "replace"))
                    self._unmatched[key] = self._unmatched.get(key, 0) + 1
            while len(self._unmatched) > _REMEMBERED:
                self._unmatched.popitem(last=False)
            if len(data) < GULP_BYTES:
                return


def _key(message: str) -> str:
    return _CATEGORY.sub("", message.partition("\n")[0])[:_KEY_CHARS].rstrip()
