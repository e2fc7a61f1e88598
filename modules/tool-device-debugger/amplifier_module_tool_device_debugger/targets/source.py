"""A tier's side of a capture. It runs in the supervisor, so it may not import pydantic."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Generic, Literal, NamedTuple, TypeVar

from ..core.jobs.supervisor import RunningJob
from ..core.log.format import Kind, Level
from ..core.processes import ProcessId

Spec = TypeVar("Spec")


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
        """What has arrived, without blocking: b"" for nothing yet, None if the channel dropped."""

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

    def confirm_complete(self, since: float) -> None:
        """Silence since then is about to count as evidence. Mark a gap if it may be a stall."""
        if doubt := self._doubt(since):
            self.job.log.mark(f"gap: {doubt}", Kind.GAP)

    def _doubt(self, since: float) -> str | None:
        """For channels that can stall without dropping. It runs beside `probe`, and may wait."""
        return None

    def close(self) -> None:
        """Release what `start` took. The channels are read once more after this."""
