"""The facts that a capture's supervisor keeps up to date. Nothing here may import pydantic."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Self

from ..core.jobs.meta import ONCE_SET, Facts, known_fields
from ..core.processes import ProcessId

_TERMINATION_SIGNALS = ("SIGTERM", "SIGINT", "SIGHUP")
_TERMINATION_CODES = (129, 130, 143)  # how a wrapper script reports those signals
_CRASH_SIGNALS = ("SIGABRT", "SIGBUS", "SIGFPE", "SIGILL", "SIGSEGV", "SIGSYS", "SIGTRAP")
LONG_LIFE_S = 2.0

# running: recording. stopped: not recording, and the app may live on. exited: the app has ended.
Status = Literal["starting", "running", "stopped", "exited", "lost"]


@dataclass(frozen=True)
class ExitStatus:
    exit_code: int | None
    signal: str | None
    time: float
    reason: str | None  # set when we ended it

    @property
    def is_termination(self) -> bool:
        asked = self.signal in _TERMINATION_SIGNALS or self.exit_code in _TERMINATION_CODES
        return asked or self.reason is not None

    @property
    def is_abnormal(self) -> bool:
        return not self.is_termination and bool(self.signal or self.exit_code)

    def describe(self) -> str:
        """Completes "The app ..."."""
        if self.reason:
            return f"was terminated ({self.reason})"
        if self.signal == "SIGKILL":
            return "was killed (SIGKILL)"
        if self.signal:
            return f"{'was terminated' if self.is_termination else 'crashed'} ({self.signal})"
        if self.exit_code is None:
            return "ended, for a reason that was not observed"
        return f"exited with code {self.exit_code}"


@dataclass(frozen=True)
class Descendant:
    """A process that the app started, directly or not."""

    process: ProcessId
    name: str

    def __str__(self) -> str:
        return f"{self.name} (pid {self.process.pid})"


@dataclass(frozen=True)
class ChildExit:
    """The end of a descendant that was not seen to exit with 0."""

    pid: int
    name: str
    status: ExitStatus
    seen_at: float
    # The first and last moments of those that did the same work before it, as before a reload.
    forerunners: Sequence[Sequence[float]] = ()
    is_routine: bool = False  # the app keeps running it, each time briefly
    is_replaced: bool = False
    # Its parent outlived it, and it was a fork of that parent or one of several that do its work.
    is_worker: bool = False

    @property
    def life_s(self) -> float:
        return self.status.time - self.seen_at

    @property
    def is_crash(self) -> bool:
        return self.status.signal in _CRASH_SIGNALS


@dataclass(frozen=True)
class TreeState:
    """What is known of a host program's descendants."""

    exits: tuple[ChildExit, ...] = ()
    detached: tuple[Descendant, ...] = ()  # running in sessions of their own
    missed_at: float | None = None  # when one last came and went too quickly to be watched

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Self:
        def child_exit(stored: dict[str, Any]) -> ChildExit:
            status = ExitStatus(**known_fields(ExitStatus, stored["status"]))
            return ChildExit(**known_fields(ChildExit, stored | {"status": status}))

        detached = (Descendant(ProcessId(**d["process"]), d["name"]) for d in data["detached"])
        return cls(tuple(map(child_exit, data["exits"])), tuple(detached), data["missed_at"])


@dataclass(frozen=True)
class AppRun(Facts):
    """One process of the app. A capture has several when something starts the app again."""

    process: ProcessId | None = None
    ending: ExitStatus | None = None
    # Only for an earlier run: the app was started again while a command of ours was running.
    is_relaunched_by_command: bool = field(default=False, metadata=ONCE_SET)

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Self:
        nested = {
            name: shape(**known_fields(shape, data[name]))
            for name, shape in (("process", ProcessId), ("ending", ExitStatus))
            if data.get(name)
        }
        return super().from_json(data | nested)


@dataclass(frozen=True)
class CaptureState(AppRun):
    """The app's current run, and how the recording is going."""

    status: Status = "starting"
    degraded: str | None = None
    is_out_of_sight: bool = False
    earlier: tuple[AppRun, ...] = field(default=(), metadata=ONCE_SET)
    terminal: str | None = field(default=None, metadata=ONCE_SET)  # see `CaptureSource.terminal`
    tree: TreeState | None = field(default=None, metadata=ONCE_SET)  # None: it is not watched

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Self:
        earlier = tuple(AppRun.from_json(run) for run in data.get("earlier", ()))
        tree = TreeState.from_json(data["tree"]) if data.get("tree") else None
        return super().from_json(data | {"earlier": earlier, "tree": tree})
