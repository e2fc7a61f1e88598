"""Capturing what already runs on a phone. Only its own log shows that, so usbmux is needed."""

from ...core.errors import DebuggerError
from ...core.store import short_hash
from ...core.text import one_line
from ..abilities.attaching import LogAttacher
from ..abilities.launching import App, SourcePlan
from ..source import AppStart
from .phone_apps import app_on_phone
from .worker_apps import WorkerApps


class DeviceLogAttacher(LogAttacher):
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
