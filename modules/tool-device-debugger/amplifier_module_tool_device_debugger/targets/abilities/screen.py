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

KIND = "recording"  # of a video recording's job
PREFIX = "v"


class Screen(Ability, ABC):
    does = "read or drive a screen"
    has_pasteboard = False

    @abstractmethod
    def reader(self) -> TreeReader:
        """Return the target's best reader, bound to `self.call`: a `Driver` if it takes input."""

    def driver(self) -> Driver:
        """Return the reader after checking that it can deliver input."""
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

    def restart_accessibility(self) -> bool:
        """Restart the service that the tree comes from. Return False if there is none."""
        return False

    def rotate(self, orientation: Orientation) -> None:
        self.driver().rotate(orientation)

    def attach_keyboard(self) -> bool:
        """Try to attach a hardware keyboard, which Shift and Cmd need. False if there is no way."""
        return False

    def pasteboard_holding(self, text: str) -> AbstractContextManager[None]:
        """Put `text` on the pasteboard, and restore it on exit. Needs `has_pasteboard`."""
        raise NotImplementedError


class Display(Ability, ABC):
    """Takes screenshots, with no need for a UI driver."""

    does = "take screenshots"

    @abstractmethod
    def screenshot(self) -> bytes:
        """Return the screen as PNG or TIFF bytes. In landscape it may lie on its side."""

    @abstractmethod
    def scale(self) -> float | None:
        """Pixels per point, as the target itself states it. None when it does not."""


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


@dataclass(frozen=True)
class SystemIssue:
    kind: str  # in snake case, such as contrast or hit_region
    frame: tuple[float, ...] | None  # x, y, width and height in points
    remark: str = ""


class SystemAudit(Ability, ABC):
    does = "run Apple's accessibility audit"

    @abstractmethod
    def issues(self) -> list[SystemIssue]: ...


class RunnerHost(Ability, ABC):
    does = "run WebDriverAgent"
    # Whether the runner's port is on the far side of usbmux.
    is_forwarded = False
    # A port on which the runner can never listen, if the target has one.
    taken_port: int | None = None

    @abstractmethod
    def free_port(self) -> int:
        """Pick a port for a new runner. Raises if this machine could not reach it there."""

    @abstractmethod
    def launching(self, bundle_id: str, env: dict[str, str]) -> RunnerCommand | WorkerRun:
        """Say how to launch a runner that is already installed."""

    def signing(self, bundle_id: str | None) -> list[str]:
        """What xcodebuild needs to sign the runner."""
        return []

    def obstacle(self) -> DebuggerError | None:
        """Say why the target's ports are out of reach, if they are. Only with `is_forwarded`."""
        return None

    def listens_on(self, port: int) -> bool:
        """Whether anything on the target listens on this port. Only with `is_forwarded`."""
        return False
