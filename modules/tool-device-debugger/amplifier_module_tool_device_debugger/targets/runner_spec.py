"""What a WebDriverAgent runner's job is given and stores. Nothing here may import pydantic."""

from dataclasses import dataclass, field

from ..core.documents import Json
from ..core.jobs.meta import ONCE_SET, Facts
from ..tools.pymobiledevice.supervisor import WorkerPlan


@dataclass(frozen=True)
class RunnerCommand:
    """A program that lasts as long as the runner and prints its log. Ending it ends the runner."""

    argv: list[str]
    env: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class WorkerRun:
    """An installed runner that a phone's worker starts, as a UI test."""

    worker: WorkerPlan
    bundle_id: str
    env: dict[str, str]
    fallback: RunnerCommand | None = None  # tried if the worker cannot start it


@dataclass(frozen=True)
class RunnerSpec:
    """Where the runner is: at `url`, or on the target's `port`."""

    url: str | None = None
    port: int | None = None
    forwarded_udid: str | None = None  # the phone, when the port is on the far side of usbmux
    held_port: int | None = None  # kept busy, so that the runner cannot stream video on it
    command: RunnerCommand | WorkerRun | None = None  # None adopts a runner that is already up

    @property
    def fallback(self) -> RunnerCommand | None:
        return self.command.fallback if isinstance(self.command, WorkerRun) else None


@dataclass(frozen=True)
class RunnerFacts(Facts):
    target: str  # its id
    named: Json  # the parameters of start_wda that chose this runner, for a restart
    is_ours: bool  # False when it was adopted
    port: int | None
    has_fallback: bool = False  # if it fails to start, there is a second way to try
    url: str = field(default="", metadata=ONCE_SET)  # empty until the job has started
