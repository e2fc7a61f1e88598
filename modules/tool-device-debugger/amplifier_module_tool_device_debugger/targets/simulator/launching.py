"""Launching an app in a simulator."""

from ...core.errors import DebuggerError
from ...core.processes import ProcessId
from ...tools.simctl import apps
from ...tools.simctl.processes import pid_of
from ...tools.simctl.runner import Simctl
from ..abilities.launching import App, Launcher, SourcePlan
from ..bundles import app_of
from ..source import AppStart
from ..target import Target
from .listing import data_folder
from .lookup import booted, install_checked, require_bundle
from .sources import AppSource, AppSpec

_GONE_S = 10.0
_IS_OFF = ("not_ready", "not_found")  # shut down, or deleted


def app_plan(target: Target, bundle: apps.Bundle, start: AppStart) -> SourcePlan:
    spec = AppSpec(target.id, data_folder(target), bundle.path.name, bundle.bundle_id, start)
    return SourcePlan(AppSource, spec)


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
        return app_plan(self.target, bundle, start)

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
