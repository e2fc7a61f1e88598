"""What can be done with a phone's apps: launch, install, debug, measure, reach their files."""

import contextlib
import math
import re
import time
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path, PurePosixPath

from ...core.call import Call
from ...core.errors import DebuggerError
from ...core.processes import ProcessId
from ...core.store import short_hash
from ...core.text import one_line
from ...tools import lldb_dap
from ...tools.phone import PhoneFiles
from ..abilities.apps import (
    App,
    ContainerPath,
    Containers,
    CrashReports,
    DebugAttacher,
    FileEntry,
    InstalledApp,
    Installer,
    Launcher,
    LogAttacher,
    Meter,
    Reading,
    ReportFile,
    SourcePlan,
    UrlOpener,
)
from ..source import AppStart
from ..target import Target
from ..wda import any_driver
from .routes import WorkerApps, WorkerFiles, app_on_phone, apps_on, files_on
from .worker import devicectl_for, has_route, worker_for

_ANSWER_S = 10.0
# The first attach to a phone copies its system's symbols.
_ATTACH_S = 900.0
AREA = "phone_reports"  # where the store keeps fetched crash reports
# The system adds a suffix to a report that it has sent on, and later moves it to Retired.
_REPORT_NAME = re.compile(r"\.(?:ips|crash)(?:\.(?:synced|beta|ca))*$")
_RETIRED = "/Retired"
_STAMP = re.compile(r"\d{4}-\d\d-\d\d-\d{6}")
_LAST_ZONE_S = 12 * 3600  # a report's name has the phone's local time
_SAFARI = "com.apple.mobilesafari"
_METER_INTERVAL_S = 0.5
_METER_START_S = 30.0


class DeviceLauncher(Launcher):
    survival_s = 2.0

    def installed_app(self, bundle_id: str) -> App:
        return app_on_phone(apps_on(self.call, self.target).require(bundle_id))

    def prepare(self, app: App, args: list[str], env: dict[str, str]) -> SourcePlan:
        return self.prepare_start(app, AppStart(args, env))

    def prepare_start(self, app: App, start: AppStart) -> SourcePlan:
        assert app.bundle_id
        apps = apps_on(self.call, self.target)
        bundle = apps.install(Path(app.path), app.bundle_id) if app.path else None
        return apps.app_plan(bundle or apps.require(app.bundle_id), start)

    def terminate(self, app: App, process: ProcessId | None) -> bool:
        return bool(app.bundle_id and apps_on(self.call, self.target).terminate(app.bundle_id))

    def is_running(self, app: App, process: ProcessId | None) -> bool | None:
        if not app.bundle_id:
            return None
        try:
            apps = apps_on(self.call.with_scope(self.call.scope.within(_ANSWER_S)), self.target)
            return any(apps.pid_of(bundle) for bundle in apps.installed(app.bundle_id))
        except DebuggerError:
            return None


class DeviceLogAttacher(LogAttacher):
    """Captures what already runs. Only the device log shows that, so it needs usbmux."""

    def to_app(self, bundle_id: str) -> tuple[App, SourcePlan]:
        apps = WorkerApps(self.call, self.target)
        bundle = apps.require(bundle_id)
        if (pid := apps.pid_of(bundle)) is None:
            raise DebuggerError(
                "not_ready",
                f"{bundle_id} is not running on {self.target.label}.",
                f"Open it on the phone, or call launch bundle_id={bundle_id} to see print too.",
            )
        return app_on_phone(bundle), apps.app_plan(bundle, AppStart(pid=pid))

    def to_process(self, name: str) -> tuple[App, SourcePlan]:
        apps = WorkerApps(self.call, self.target)
        named = [bundle for bundle in apps.installed() if bundle.executable == name]
        if len(named) == 1 and apps.pid_of(named[0]):  # then its end can be noticed
            return self.to_app(named[0].bundle_id)
        app = App(f"the log of {one_line(name, 60)}", short_hash(name), is_log_only=True)
        return app, apps.log_plan(name)


class DeviceInstaller(Installer):
    def apps(self) -> list[InstalledApp]:
        apps = apps_on(self.call, self.target)
        bundles = apps.installed()
        pids = apps.evident_pids(bundles)
        return [
            InstalledApp(
                bundle_id=bundle.bundle_id,
                name=bundle.name,
                is_system=bundle.kind != "User",
                version=bundle.version,
                build=bundle.build,
                pid=pids.get(bundle.bundle_id),
            )
            for bundle in bundles
        ]

    def install(self, app: App) -> None:
        assert app.path and app.bundle_id
        apps_on(self.call, self.target).install(Path(app.path), app.bundle_id)

    def uninstall(self, bundle_id: str) -> None:
        apps_on(self.call, self.target).uninstall(bundle_id)


class DeviceUrlOpener(UrlOpener):
    def open_url(self, url: str, captured: str | None) -> None:
        if has_route(self.target, "devicectl"):
            self._through_xcode(url, captured)
        elif runner := any_driver(self.call, self.target):
            runner.open_url(url)
        else:
            raise DebuggerError(
                "unsupported",
                "The device tier opens URLs through Xcode's devicectl or WebDriverAgent, and "
                f"neither reaches {self.target.label}.",
                "Use a Mac with Xcode and iOS 17 or later, or call start_wda.",
            )

    def _through_xcode(self, url: str, captured: str | None) -> None:
        devicectl = devicectl_for(self.call, self.target)
        try:
            devicectl.run("device process openURL", operands=[url])
        except DebuggerError as error:
            if "usage:" not in str(error.evidence.get("output")).lower():
                raise
            # An older devicectl lacks that command, and can only hand a URL to a named app.
            app = _SAFARI if url.lower().startswith(("http:", "https:")) else captured
            if not app:
                raise DebuggerError(
                    "not_ready",
                    "This Xcode's devicectl can only give a link to a named app, and none is "
                    "being captured.",
                    "Call launch or attach first.",
                ) from None
            devicectl.run("device process launch", "--payload-url", url, operands=[app])


class DeviceDebugAttacher(DebugAttacher):
    """Attaches through the `device` commands of Xcode's lldb."""

    def __init__(self, call: Call, target: Target) -> None:
        super().__init__(call, target)
        if not has_route(target, "devicectl"):
            raise DebuggerError(
                "unsupported",
                f"Xcode's devicectl does not reach {target.label}, so lldb cannot.",
                "The debugger needs iOS 17 and a Mac with Xcode 16 or later. "
                "launch and crashes work without it.",
            )

    def attach(self, pid: int) -> lldb_dap.AttachPlan:
        commands = [f"device select {self.target.id}", f"device process attach --pid {pid}"]
        return lldb_dap.attaching_by(commands, _ATTACH_S)

    def with_app(self, plan: lldb_dap.AttachPlan, app: App) -> lldb_dap.AttachPlan:
        if not (app.path and app.bundle_id and Path(app.path).is_dir()):
            return plan
        installed = apps_on(self.call, self.target).require(app.bundle_id)
        return lldb_dap.with_built_app(plan, app.path, str(installed.path))

    def prepare_held(self, app: App, args: list[str], env: dict[str, str]) -> SourcePlan:
        start = AppStart(args, env, waits_for_debugger=True)
        return DeviceLauncher(self.call, self.target).prepare_start(app, start)

    def take_held(
        self, plan: SourcePlan, process: ProcessId | None, terminal: str | None
    ) -> lldb_dap.AttachPlan:
        if not process:
            raise DebuggerError(
                "tool_failed",
                f"The app ended on {self.target.name} before lldb could attach.",
                "logs and crashes may say why.",
            )
        return super().take_held(plan, process, terminal)


class DeviceContainers(Containers):
    """Reaches the only container that a phone opens: a development-signed app's data."""

    def entries(self, place: ContainerPath) -> Iterator[FileEntry]:
        for file in self._files(place).walk(_remote(place)):
            yield FileEntry(file.path[1:], file.kind, file.size if file.kind == "file" else None)

    def pull(self, place: ContainerPath, destination: Path) -> None:
        files, root, copies = self._files(place), _remote(place), {}
        found = list(files.walk(root))
        if found and found[0].path == root and found[0].kind == "link":
            raise DebuggerError(
                "unsupported", f"{place.path} is a link.", "Pull the file that it leads to."
            )
        if not found or found[0].path != root:
            destination.mkdir()
        for file in found:
            local = destination / PurePosixPath(file.path).relative_to(root)
            if file.kind == "folder":
                local.mkdir()
            elif file.kind == "file":
                copies[file.path] = local
        files.pull(copies)

    def push(self, source: Path, place: ContainerPath) -> None:
        root = PurePosixPath(_remote(place))
        every = (path for path in (source, *source.rglob("*")) if path.is_dir() or path.is_file())
        self._files(place).push({str(root / path.relative_to(source)): path for path in every})

    def _files(self, place: ContainerPath) -> PhoneFiles:
        if place.container != "data":
            raise DebuggerError(
                "unsupported",
                f"A phone opens only an app's data container, not {place.container}.",
                "Leave out what, or use a simulator.",
            )
        return files_on(self.call, self.target, place.bundle_id)


class DeviceCrashReports(CrashReports):
    clock_slack_s = 60.0

    @property
    def arrival_s(self) -> float:
        return 10.0

    def files(self) -> list[ReportFile]:
        files = files_on(self.call, self.target)
        found = files.level(["/"])
        if any(file.path == _RETIRED for file in found):
            found += files.level([_RETIRED])
        return [
            ReportFile(file.path, file.modified or _latest_time_of(file.path))
            for file in found
            if file.kind == "file" and _REPORT_NAME.search(file.path)
        ]

    def fetch(self, file: ReportFile) -> Path:
        # The time is part of the key, since a report may still have been growing.
        entry = "r" + short_hash(f"{self.target.id} {file.location} {file.time}")
        copy = self.call.store.area(AREA) / entry / file.name
        if not copy.exists() or file.time > time.time():  # then the time is only a bound
            copy.parent.mkdir(exist_ok=True)
            files_on(self.call, self.target).pull({file.location: copy})
        return copy

    def delete(self, file: ReportFile) -> None:
        """Delete a report through the worker, since devicectl cannot delete files."""
        WorkerFiles(worker_for(self.call, self.target)).remove(file.location)


class DeviceMeter(Meter):
    memory_kind = "footprint"

    def readings(self, pid: int, duration_s: float) -> tuple[list[Reading], bool]:
        samples = worker_for(self.call, self.target).ask(
            "usage",
            "measuring the app",
            duration_s + _METER_START_S,
            pid=pid,
            duration_s=duration_s,
            interval_s=_METER_INTERVAL_S,
        )
        readings = [
            Reading(one["at_s"], one["cpuUsage"], one["physFootprint"], one["threadCount"])
            for one in samples
            if one["physFootprint"] is not None
        ]
        return readings, bool(samples) and samples[-1]["at_s"] >= duration_s


def _remote(place: ContainerPath) -> str:
    return str("/" / place.path)


def _latest_time_of(path: str) -> float:
    """Read the latest possible time from a report's name, for a listing that has no dates.

    Erring late keeps a report from being skipped, or deleted.
    """
    with contextlib.suppress(IndexError, ValueError):
        stamp = datetime.strptime(_STAMP.findall(path)[-1] + "Z", "%Y-%m-%d-%H%M%S%z")
        return stamp.timestamp() + _LAST_ZONE_S
    return math.inf
