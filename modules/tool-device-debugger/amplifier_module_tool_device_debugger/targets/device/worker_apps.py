"""Apps through the worker."""

from collections import Counter
from pathlib import Path

from ...core.call import Call
from ...tools.simctl.apps import Bundle, bundle_from
from ..abilities.launching import SourcePlan
from ..source import AppStart
from ..target import Target
from .phone_apps import INSTALL_S, UNINSTALL_S, PhoneApps
from .worker import worker_for
from .worker_processes import pid_of, pids_named
from .worker_sources import WorkerAppSource, WorkerAppSpec, WorkerLogSource, WorkerLogSpec


class WorkerApps(PhoneApps):
    def __init__(self, call: Call, target: Target) -> None:
        super().__init__(call, target)
        self._worker = worker_for(call, target)

    def installed(self, bundle_id: str | None = None) -> list[Bundle]:
        records = self._worker.ask("apps", "listing apps", bundle_id=bundle_id)
        return [bundle_from(record, Path(record.get("Path", ""))) for record in records]

    def uninstall(self, bundle_id: str) -> None:
        doing = f"uninstalling {bundle_id}"
        self._worker.ask("uninstall", doing, UNINSTALL_S, bundle_id=bundle_id)

    def evident_pids(self, bundles: list[Bundle]) -> dict[str, int]:
        """By bundle id, for the running apps whose name is theirs alone."""
        running = self._worker.ask("processes", "listing processes")
        pids = {name: int(pid) for pid, name in running.items()}
        names = Counter(map(_executable, bundles))
        named = {_executable(bundle): bundle.bundle_id for bundle in bundles}
        return {named[name]: pid for name, pid in pids.items() if names[name] == 1}

    def pid_of(self, bundle: Bundle) -> int | None:
        return pid_of(self._worker, bundle.bundle_id, _executable(bundle))

    def app_plan(self, bundle: Bundle, start: AppStart) -> SourcePlan:
        # The container's id tells two apps named Runner apart; /private comes and goes.
        path = "/".join([*bundle.path.parts[1:][-2:], _executable(bundle)])
        spec = WorkerAppSpec(self._worker.plan, path, self._silent_s, bundle.bundle_id, start)
        return SourcePlan(WorkerAppSource, spec)

    def log_plan(self, process: str) -> SourcePlan:
        spec = WorkerLogSpec(self._worker.plan, process, self._silent_s)
        return SourcePlan(WorkerLogSource, spec)

    def _send(self, path: Path) -> None:
        self._worker.ask("install", f"installing {path.name}", INSTALL_S, path=str(path))

    def _kill(self, bundle: Bundle, pid: int) -> None:
        self._worker.ask("kill", f"ending {bundle.bundle_id}", pid=pid)

    def _runs_as(self, bundle: Bundle, pid: int) -> bool:
        return pid in pids_named(self._worker, _executable(bundle))


def _executable(bundle: Bundle) -> str:
    return bundle.executable or bundle.path.stem
