"""What a tier may be able to do with its screen: read it, drive it, photograph and record it."""

from abc import ABC, abstractmethod
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path

from ...core.errors import DebuggerError
from ...core.jobs.job import Job
from ...core.jobs.meta import Facts
from ...tools.ui_drivers.base import Driver, Orientation, TreeReader
from ..runner_spec import RunnerCommand, WorkerRun
from .base import Ability

# Reading the accessibility tree, and sending input.


class Screen(Ability, ABC):
    does = "read or drive a screen"
    has_pasteboard = False

    @abstractmethod
    def reader(self) -> TreeReader:
        """The best that this target has: a `Driver` if it takes input. It uses `self.call`."""

    def driver(self) -> Driver:
        """The reader, once it is known to deliver input."""
        reader = self.reader()
        if not isinstance(reader, Driver):
            raise DebuggerError(
                "unsupported",
                f"{self.target.label} reports captions without positions, so it takes no input.",
                "ui_dump, find and wait_for work here. Input needs a simulator, or "
                "WebDriverAgent on the phone, which start_wda starts.",
            )
        reader.check_input()
        return reader

    def rotate(self, orientation: Orientation) -> None:
        self.driver().rotate(orientation)

    def pasteboard_holding(self, text: str) -> AbstractContextManager[None]:
        """With `has_pasteboard`: keeps `text` on it for a while, then puts back what was there."""
        raise NotImplementedError


# Seeing a target's screen as pixels. This never depends on a UI driver.


class Display(Ability, ABC):
    does = "take screenshots"

    @abstractmethod
    def screenshot(self) -> bytes:
        """The screen as a PNG or TIFF file's bytes. In landscape it may lie on its side."""

    @abstractmethod
    def scale(self) -> float | None:
        """Pixels per point, as the target itself states it. None when it does not."""


# Recording a target's screen.

KIND = "recording"
PREFIX = "v"


@dataclass(frozen=True)
class RecordingFacts(Facts):
    target: str  # its id
    path: str


class VideoRecorder(Ability, ABC):
    does = "record video"

    @abstractmethod
    def start(self, file: Path, limit_s: float) -> Job:
        """Start a job of `KIND` with `RecordingFacts`, and return once it is recording.

        When it is stopped, or after `limit_s`, it finishes the file and ends.
        """


# Apple's own accessibility audit of what is on the screen.


@dataclass(frozen=True)
class SystemIssue:
    kind: str  # in snake case, such as contrast or hit_region
    frame: tuple[float, ...] | None  # x, y, width and height in points
    remark: str = ""


class SystemAudit(Ability, ABC):
    does = "run Apple's accessibility audit"

    @abstractmethod
    def issues(self) -> list[SystemIssue]: ...


# What it takes to run WebDriverAgent on a target.


class RunnerHost(Ability, ABC):
    does = "run WebDriverAgent"
    # Whether the runner's port is on the far side of usbmux.
    is_forwarded = False
    # A port on which the runner can never listen, if the target has one.
    taken_port: int | None = None

    @abstractmethod
    def free_port(self) -> int:
        """A port for a new runner. Raises if this machine could not reach it there."""

    @abstractmethod
    def launching(self, bundle_id: str, env: dict[str, str]) -> RunnerCommand | WorkerRun:
        """For a runner that is installed."""

    def signing(self, bundle_id: str | None) -> list[str]:
        """What xcodebuild needs to sign the runner."""
        return []

    def obstacle(self) -> DebuggerError | None:
        """With `is_forwarded`: why the target's ports are out of reach just now."""
        return None

    def listens_on(self, port: int) -> bool:
        """With `is_forwarded`: whether anything on the target does."""
        return False
