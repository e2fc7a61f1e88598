"""What a tier may be able to do with apps: launch, install, debug, measure, reach their files."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING, Any, ClassVar, Literal

from ...core.errors import DebuggerError
from ...core.processes import ProcessId
from ...core.text import one_line
from ...tools.lldb_dap import AttachPlan
from ..source import CaptureSource, Spec
from ..target import App as App
from ..target import Target
from .base import Ability

if TYPE_CHECKING:  # launching a host program needs neither
    from ...tools.reports.model import CrashReport, Sample
    from ...tools.simctl.apps import Bundle


class SourcePlan:
    """A source's class and its spec, from which the capture's supervisor builds the source."""

    def __init__(self, source: type[CaptureSource[Spec]], spec: Spec) -> None:
        self.source: type[CaptureSource[Any]] = source
        self.spec: object = spec


class Launcher(Ability, ABC):
    does = "launch apps"
    # A pid does not prove that an app survived its launch, so it is watched for this long.
    survival_s = 0.3

    def bring_up(self) -> Target:
        """Make the target usable, as by booting it, and return it as it then is."""
        return self.target

    def installed_app(self, bundle_id: str) -> App:
        """Describe an app that is already on the target, so `prepare` need not install it."""
        return App(name=bundle_id, key=bundle_id, bundle_id=bundle_id)

    @abstractmethod
    def prepare(self, app: App, args: list[str], env: dict[str, str]) -> SourcePlan:
        """Get ready to launch, installing if need be. The source does the launch itself."""

    @abstractmethod
    def terminate(self, app: App, process: ProcessId | None) -> bool:
        """End the app and check that it is gone. Returns False if it was not running."""

    @abstractmethod
    def is_running(self, app: App, process: ProcessId | None) -> bool | None:
        """Whether the app is running, or None if that cannot be told."""


class LogAttacher(Ability, ABC):
    does = "capture the output of something that it did not launch"

    @abstractmethod
    def to_app(self, bundle_id: str) -> tuple[App, SourcePlan]: ...

    @abstractmethod
    def to_process(self, name: str) -> tuple[App, SourcePlan]: ...

    def to_predicate(self, predicate: str) -> tuple[App, SourcePlan]:
        raise DebuggerError(
            "unsupported",
            f"The {self.target.tier} tier's log takes no predicate.",
            "Pass bundle_id or process, and filter with logs grep.",
        )


@dataclass(frozen=True)
class InstalledApp:
    bundle_id: str
    name: str
    is_system: bool = False
    version: str | None = None
    build: str | None = None
    pid: int | None = None  # where the tier can tell
    groups: list[str] = field(default_factory=list)


class Installer(Ability, ABC):
    does = "install or list apps"

    @abstractmethod
    def apps(self) -> list[InstalledApp]:
        """List every installed app, including the system's."""

    @abstractmethod
    def install(self, app: App) -> None:
        """Install `app.path`, keeping the app's data, and check that it is there."""

    @abstractmethod
    def uninstall(self, bundle_id: str) -> None:
        """Remove an installed app with its data. The caller checks that it is gone."""


class DebugAttacher(Ability, ABC):
    does = "debug apps"

    @abstractmethod
    def attach(self, pid: int) -> AttachPlan:
        """Say how lldb attaches to a process that is already running."""

    @abstractmethod
    def prepare_held(self, app: App, args: list[str], env: dict[str, str]) -> SourcePlan:
        """Prepare a launch in which the app runs none of its code until lldb resumes it."""

    def take_held(
        self, plan: SourcePlan, process: ProcessId | None, terminal: str | None
    ) -> AttachPlan:
        """Say how lldb takes the plan's app, given the process or pty that its source reported."""
        assert process
        return self.attach(process.pid)

    def with_app(self, plan: AttachPlan, app: App) -> AttachPlan:
        """Add what lldb should know of the app. It finds a local process's files by itself."""
        return plan


@dataclass(frozen=True)
class ContainerPath:
    bundle_id: str
    container: str  # data, app, or an app group's id
    path: PurePosixPath  # relative, and with no ".."


@dataclass(frozen=True)
class FileEntry:
    path: str  # from the container's root
    kind: Literal["file", "folder", "link"]
    size: int | None = None


class Containers(Ability, ABC):
    """Reads and writes an app's files. A path that does not exist raises `not_found`."""

    does = "reach an app's files"

    @abstractmethod
    def entries(self, place: ContainerPath) -> Iterator[FileEntry]:
        """Yield the file itself, or everything below the folder, breadth first."""

    @abstractmethod
    def pull(self, place: ContainerPath, destination: Path) -> None:
        """Copy a file or folder to `destination`, which does not exist yet."""

    @abstractmethod
    def push(self, source: Path, place: ContainerPath) -> None:
        """Copy a file or folder to exactly this place, replacing files of the same names."""

    def local_root(self, place: ContainerPath) -> Path | None:
        """The container's folder, if it is on this machine's disk."""
        return None


class UrlOpener(Ability, ABC):
    does = "open URLs"

    @abstractmethod
    def open_url(self, url: str, captured: str | None) -> None:
        """Open a URL. `captured` is the captured app's bundle id, for routes that need one."""


class Notifier(Ability, ABC):
    does = "deliver a made-up push notification"

    @abstractmethod
    def push(self, bundle_id: str, payload: bytes) -> None: ...


class MemoryPressure(Ability, ABC):
    does = "send a memory warning"

    @abstractmethod
    def warn(self) -> None:
        """Send a memory warning to the foreground app."""


@dataclass(frozen=True)
class ReportFile:
    location: str  # on the target
    time: float  # when it was written, as near as a listing tells

    @property
    def name(self) -> str:
        return self.location.rpartition("/")[2]


class CrashReports(Ability, ABC):
    does = "read crash reports"
    # How far the target's clock may be from ours. Some reports give whole seconds.
    clock_slack_s = 1.0
    # How long to wait for a report when nothing else explains a death. Some take over 10 s.
    late_arrival_s = 20.0

    @property
    @abstractmethod
    def arrival_s(self) -> float:
        """How long to wait for a report after a crash. 0 when none can come."""

    @abstractmethod
    def files(self) -> list[ReportFile]:
        """List the reports, unsorted. Other diagnostics and targets may be among them."""

    @abstractmethod
    def fetch(self, file: ReportFile) -> Path:
        """Return the report as a file on this machine, which outlasts the call."""

    @abstractmethod
    def delete(self, file: ReportFile) -> None: ...

    def ran_here(self, report: "CrashReport") -> bool:
        """Whether a fetched report is about a process of this target."""
        return True


@dataclass(frozen=True)
class Reading:
    at_s: float  # since the window opened
    cpu_percent: float | None  # of one core, since the reading before
    memory_bytes: int
    threads: int | None = None


class Meter(Ability, ABC):
    does = "measure CPU and memory"
    memory_kind: ClassVar[Literal["resident", "footprint"]]

    @abstractmethod
    def readings(self, pid: int, duration_s: float) -> tuple[list[Reading], bool]:
        """Measure for `duration_s`. Also returns whether the process lived to the end."""


class Sampler(Ability, ABC):
    does = "sample a process's stacks"

    @abstractmethod
    def sample(self, pid: int, name: str, duration_s: float) -> tuple["Sample", str]:
        """Sample the process's stacks. Returns the parsed sample and its full text."""


def app_of(bundle: "Bundle") -> App:
    """Describe a simulator's or a phone's bundle as an `App`."""
    both = bundle.version and bundle.build and f"{bundle.version} ({bundle.build})"
    version = both or bundle.version or bundle.build
    return App(
        name=one_line(bundle.executable or bundle.name, 60),
        key=bundle.bundle_id,
        path=str(bundle.path),
        bundle_id=bundle.bundle_id,
        build={"version": version} if version else {},
    )
