"""What can be done with a simulator's apps: launch, install, debug, and send them events."""

import os
from pathlib import Path

from ...core.errors import DebuggerError
from ...core.processes import ProcessId
from ...core.store import short_hash
from ...core.text import one_line
from ...tools import lldb_dap
from ...tools.reports.model import CrashReport
from ...tools.simctl import apps
from ...tools.simctl.apps import list_apps, pid_of, read_bundle, running_apps
from ...tools.simctl.runner import Simctl
from ...tools.unified_log import quoted
from ..abilities.apps import (
    App,
    DebugAttacher,
    InstalledApp,
    Installer,
    Launcher,
    LogAttacher,
    MemoryPressure,
    Notifier,
    SourcePlan,
    UrlOpener,
    app_of,
)
from ..host.abilities import HostCrashReports
from ..source import AppStart
from ..target import Target
from .capture import AppSource, AppSpec, LogSource, LogSpec
from .listing import booted, data_folder, install_checked, no_effect, require_bundle

_GONE_S = 10.0
_IS_OFF = ("not_ready", "not_found")  # shut down, or deleted
_MEMORY_WARNING_FILE = "var/run/memory_warning_simulation"


class SimulatorLauncher(Launcher):
    survival_s = 1.5  # an app that fails while it sets up its first screen takes about a second

    def bring_up(self) -> Target:
        if not self.target.is_running:
            self.target = booted(self.call, self.target)
        return self.target

    def installed_app(self, bundle_id: str) -> App:
        return app_of(require_bundle(self.call, self.target, bundle_id))

    def prepare(self, app: App, args: list[str], env: dict[str, str]) -> SourcePlan:
        return self.prepare_start(app, AppStart(args, env))

    def prepare_start(self, app: App, start: AppStart) -> SourcePlan:
        bundle = install_checked(self.call, self.target, app)
        return _app_plan(self.target, bundle, start)

    def terminate(self, app: App, process: ProcessId | None) -> bool:
        running = process if process and process.is_alive() else self._process_of(app)
        if running is None:
            return False
        assert app.bundle_id
        apps.terminate(Simctl.of(self.call), self.target.id, app.bundle_id)
        for _ in self.call.scope.renewed(_GONE_S).polls():
            if not running.is_alive():
                return True
        raise DebuggerError(
            "tool_failed",
            f"simctl reported no error, but {app.name} (pid {running.pid}) is still running.",
            "A debugger may be holding it: release it, or call shutdown.",
        )

    def is_running(self, app: App, process: ProcessId | None) -> bool | None:
        if process and process.is_alive():
            return True
        try:
            return self._process_of(app) is not None if app.bundle_id else None
        except DebuggerError:
            return None

    def _process_of(self, app: App) -> ProcessId | None:
        try:
            pid = app.bundle_id and pid_of(Simctl.of(self.call), self.target.id, app.bundle_id)
        except DebuggerError as error:
            if error.code in _IS_OFF:
                return None
            raise
        return process if pid and (process := ProcessId.of(pid)).is_alive() else None


class SimulatorLogAttacher(LogAttacher):
    def to_app(self, bundle_id: str) -> tuple[App, SourcePlan]:
        bundle = require_bundle(self.call, self.target, bundle_id)
        pid = pid_of(Simctl.of(self.call), self.target.id, bundle_id)
        if pid is None:
            raise DebuggerError(
                "not_ready",
                f"{bundle_id} is not running on {self.target.label}.",
                f"launch bundle_id={bundle_id} starts it, and captures print as well.",
            )
        return app_of(bundle), _app_plan(self.target, bundle, AppStart(pid=pid))

    def to_process(self, name: str) -> tuple[App, SourcePlan]:
        simctl, udid = Simctl.of(self.call), self.target.id
        running = running_apps(simctl, udid)
        named = [b for b in list_apps(simctl, udid) if b.executable == name]
        named = [bundle for bundle in named if bundle.bundle_id in running]
        if len(named) == 1:  # an app's end can be noticed, which a log alone does not show
            return self.to_app(named[0].bundle_id)
        return self._log(name, f"process == {quoted(name)}", by_process=True)

    def to_predicate(self, predicate: str) -> tuple[App, SourcePlan]:
        # In parentheses, it cannot be taken for an option.
        return self._log(predicate, f"({predicate})", by_process=False)

    def _log(self, subject: str, predicate: str, by_process: bool) -> tuple[App, SourcePlan]:
        app = App(f"the log of {one_line(subject, 60)}", short_hash(predicate), is_log_only=True)
        return app, SourcePlan(LogSource, LogSpec(self.target.id, predicate, by_process))


class SimulatorDebugAttacher(DebugAttacher):
    def attach(self, pid: int) -> lldb_dap.AttachPlan:
        return lldb_dap.attaching(pid)

    def prepare_held(self, app: App, args: list[str], env: dict[str, str]) -> SourcePlan:
        start = AppStart(args, env, waits_for_debugger=True)
        return SimulatorLauncher(self.call, self.target).prepare_start(app, start)


class SimulatorInstaller(Installer):
    def apps(self) -> list[InstalledApp]:
        simctl = Simctl.of(self.call)
        pids = running_apps(simctl, self.target.id)
        return [
            InstalledApp(
                bundle_id=bundle.bundle_id,
                name=bundle.name,
                is_system=bundle.kind != "User",
                # listapps leaves the version out, but the bundle is on this disk.
                version=(read_bundle(bundle.path) or bundle).version,
                build=bundle.build,
                pid=pids.get(bundle.bundle_id),
                groups=sorted(bundle.groups),
            )
            for bundle in list_apps(simctl, self.target.id)
        ]

    def install(self, app: App) -> None:
        install_checked(self.call, self.target, app)

    def uninstall(self, bundle_id: str) -> None:
        Simctl.of(self.call).on("uninstall", self.target.id, bundle_id)


class SimulatorUrlOpener(UrlOpener):
    def open_url(self, url: str, captured: str | None) -> None:
        try:
            Simctl.of(self.call).on("openurl", self.target.id, url)
        except DebuggerError as error:
            if error.code == "tool_failed":
                error.hint = "Check that an installed app has this scheme in CFBundleURLTypes."
            raise


class SimulatorNotifier(Notifier):
    def push(self, bundle_id: str, payload: bytes) -> None:
        require_bundle(self.call, self.target, bundle_id)  # simctl can claim success without it
        try:
            done = Simctl.of(self.call).on("push", self.target.id, bundle_id, "-", stdin=payload)
        except DebuggerError as error:
            if error.code == "tool_failed":
                error.hint = "The app must have asked for notifications, and Allow been tapped."
            raise
        if "Notification sent" not in done.stdout:
            raise no_effect("push", "it did not say that the notification was sent")


class SimulatorMemoryPressure(MemoryPressure):
    def warn(self) -> None:
        if not running_apps(Simctl.of(self.call), self.target.id):
            raise DebuggerError(
                "not_ready", f"No app is running on {self.target.label}.", "Call launch first."
            )
        try:  # the system watches this file's modification time
            os.utime(data_folder(self.target) / _MEMORY_WARNING_FILE)
        except FileNotFoundError:
            raise DebuggerError(
                "unsupported",
                f"{self.target.label} has no {_MEMORY_WARNING_FILE} to signal a warning through.",
                "A person can use Debug > Simulate Memory Warning in Simulator.",
            ) from None


class SimulatorCrashReports(HostCrashReports):
    """Reads the Mac's reports too, since a simulator's apps are processes of the Mac."""

    def folders(self) -> list[Path]:
        logs = data_folder(self.target) / "Library/Logs"
        return [*super().folders(), logs / "DiagnosticReports", logs / "CrashReporter"]

    def ran_here(self, report: CrashReport) -> bool:
        # The system sometimes blanks the part of the path that names the simulator.
        return report.is_simulator and report.simulator_id in (None, self.target.id)


def _app_plan(target: Target, bundle: apps.Bundle, start: AppStart) -> SourcePlan:
    spec = AppSpec(target.id, data_folder(target), bundle.path.name, bundle.bundle_id, start)
    return SourcePlan(AppSource, spec)
