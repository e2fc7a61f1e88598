"""Launching an app on a phone."""

from pathlib import Path

from ...core.errors import DebuggerError
from ...core.processes import ProcessId
from ..abilities.launching import App, Launcher, SourcePlan
from ..source import AppStart
from .choosing import apps_on
from .phone_apps import app_on_phone

_ANSWER_S = 10.0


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
