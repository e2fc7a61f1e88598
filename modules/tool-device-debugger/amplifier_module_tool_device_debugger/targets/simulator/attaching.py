"""Capturing, through the unified log, what already runs in a simulator."""

from ...core.errors import DebuggerError
from ...core.store import short_hash
from ...core.text import one_line
from ...tools.simctl.apps import list_apps
from ...tools.simctl.processes import pid_of, running_apps
from ...tools.simctl.runner import Simctl
from ...tools.unified_log import quoted
from ..abilities.attaching import LogAttacher
from ..abilities.launching import App, SourcePlan
from ..bundles import app_of
from ..source import AppStart
from .launching import app_plan
from .lookup import require_bundle
from .sources import LogSource, LogSpec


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
        return app_of(bundle), app_plan(self.target, bundle, AppStart(pid=pid))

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
