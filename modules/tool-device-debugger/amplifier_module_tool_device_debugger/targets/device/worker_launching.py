"""Launching and attaching through the worker."""

from dataclasses import replace
from pathlib import Path

from ...core.errors import DebuggerError
from ...core.processes import ProcessId
from ...core.store import short_hash
from ...core.text import one_line
from ...tools.simctl.apps import Bundle
from ..abilities.attaching import Attacher
from ..abilities.launching import App, Launcher, SourcePlan
from ..simulator.launching import app_of
from .worker_apps import WorkerApps

_ANSWER_S = 10.0


def _app_of(bundle: Bundle) -> App:
    return replace(app_of(bundle), path=None)  # its path means nothing on this machine


class WorkerLauncher(Launcher):
    survival_s = 2.0

    def installed_app(self, bundle_id: str) -> App:
        return _app_of(WorkerApps(self.call, self.target).require(bundle_id))

    def prepare(self, app: App, args: list[str], env: dict[str, str]) -> SourcePlan:
        assert app.bundle_id
        apps = WorkerApps(self.call, self.target)
        bundle = apps.install(Path(app.path), app.bundle_id) if app.path else None
        return apps.app_plan(bundle or apps.require(app.bundle_id), args=args, env=env)

    def terminate(self, app: App, process: ProcessId | None) -> bool:
        return bool(app.bundle_id and WorkerApps(self.call, self.target).terminate(app.bundle_id))

    def is_running(self, app: App, process: ProcessId | None) -> bool | None:
        if not app.bundle_id:
            return None
        try:
            apps = WorkerApps(self.call.with_scope(self.call.scope.within(_ANSWER_S)), self.target)
            return any(apps.pid_of(bundle) for bundle in apps.installed(app.bundle_id))
        except DebuggerError:
            return None


class WorkerAttacher(Attacher):
    def to_app(self, bundle_id: str) -> tuple[App, SourcePlan]:
        apps = WorkerApps(self.call, self.target)
        bundle = apps.require(bundle_id)
        if (pid := apps.pid_of(bundle)) is None:
            raise DebuggerError(
                "not_ready",
                f"{bundle_id} is not running on {self.target.label}.",
                f"Open it on the phone, or call launch bundle_id={bundle_id} to see print too.",
            )
        return _app_of(bundle), apps.app_plan(bundle, pid=pid)

    def to_process(self, name: str) -> tuple[App, SourcePlan]:
        apps = WorkerApps(self.call, self.target)
        named = [bundle for bundle in apps.installed() if bundle.executable == name]
        if len(named) == 1 and apps.pid_of(named[0]):  # then its end can be noticed
            return self.to_app(named[0].bundle_id)
        app = App(f"the log of {one_line(name, 60)}", short_hash(name), is_log_only=True)
        return app, apps.log_plan(name)
