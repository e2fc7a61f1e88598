"""Apps through the worker. Each step looks at its result, since the phone's word proves little."""

from collections import Counter
from dataclasses import asdict
from pathlib import Path

from ...core.call import Call
from ...core.errors import DebuggerError, did_you_mean
from ...tools.phone_faults import PhoneFault
from ...tools.simctl.apps import Bundle, bundle_from, read_bundle
from ..abilities.launching import SourcePlan
from ..target import Target
from .worker import worker_for
from .worker_processes import pid_of, pids_named

_INSTALL_S = 600.0
_UNINSTALL_S = 120.0
_GONE_S = 10.0
# Even an idle phone logs more often than this.
_LEAST_SILENCE_S = 2.0


class WorkerApps:
    def __init__(self, call: Call, target: Target) -> None:
        self._call = call
        self._target = target
        self._worker = worker_for(call, target)

    def installed(self, bundle_id: str | None = None) -> list[Bundle]:
        records = self._worker.ask("apps", "listing apps", bundle_id=bundle_id)
        return [bundle_from(record, Path(record.get("Path", ""))) for record in records]

    def require(self, bundle_id: str) -> Bundle:
        if found := self.installed(bundle_id):
            return found[0]
        raise DebuggerError(
            "not_found",
            f"{bundle_id} is not installed on {self._target.label}.",
            did_you_mean(bundle_id, [bundle.bundle_id for bundle in self.installed()])
            + "apps lists what is; launch or install puts it there.",
        )

    def install(self, path: Path, bundle_id: str) -> Bundle:
        self.terminate(bundle_id)  # over a running app, an install can hang without a word
        self._call.scope.progress(f"Installing {path.name}")
        self._worker.ask("install", f"installing {path.name}", _INSTALL_S, path=str(path))
        found, offered = self.installed(bundle_id), read_bundle(path)
        if not found:
            raise self._no_effect("install", f"{bundle_id} is not on it")
        if offered and (found[0].version, found[0].build) != (offered.version, offered.build):
            raise self._no_effect("install", f"it still has {found[0].version} ({found[0].build})")
        return found[0]

    def uninstall(self, bundle_id: str) -> None:
        doing = f"uninstalling {bundle_id}"
        self._worker.ask("uninstall", doing, _UNINSTALL_S, bundle_id=bundle_id)

    def evident_pids(self, bundles: list[Bundle]) -> dict[str, int]:
        """By bundle id, for the running apps whose name is theirs alone."""
        running = self._worker.ask("processes", "listing processes")
        pids = {name: int(pid) for pid, name in running.items()}
        names = Counter(map(_executable, bundles))
        named = {_executable(bundle): bundle.bundle_id for bundle in bundles}
        return {named[name]: pid for name, pid in pids.items() if names[name] == 1}

    def pid_of(self, bundle: Bundle) -> int | None:
        return pid_of(self._worker, bundle.bundle_id, _executable(bundle))

    def terminate(self, bundle_id: str) -> bool:
        """False if it was not running."""
        bundle = next(iter(self.installed(bundle_id)), None)
        if bundle is None or (pid := self.pid_of(bundle)) is None:
            return False
        try:
            self._worker.ask("kill", f"ending {bundle_id}", pid=pid)
        except PhoneFault as fault:
            fault.hint += f" Or close {bundle_id} on the phone: it is running."
            raise
        for _ in self._call.scope.renewed(_GONE_S).polls(0.1):
            if pid not in pids_named(self._worker, _executable(bundle)):
                return True
        raise self._no_effect("kill", f"{bundle_id} (pid {pid}) is still running")

    def app_plan(self, bundle: Bundle, **spec: object) -> SourcePlan:
        # The container's id tells two apps named Runner apart; /private comes and goes.
        path = "/".join([*bundle.path.parts[1:][-2:], _executable(bundle)])
        return self._plan("AppSource", path=path, bundle_id=bundle.bundle_id, **spec)

    def log_plan(self, process: str) -> SourcePlan:
        return self._plan("LogSource", path=process)

    def _plan(self, source: str, **spec: object) -> SourcePlan:
        silent_s = max(_LEAST_SILENCE_S, self._call.settings.quiet_s)
        spec |= {"worker": asdict(self._worker.plan), "silent_s": silent_s}
        return SourcePlan(f"targets.device.worker_sources:{source}", spec)

    def _no_effect(self, step: str, found: str) -> DebuggerError:
        return DebuggerError(
            "tool_failed",
            f"{self._target.name} reported no error for the {step}, but {found}.",
            "Unlock it and try again; if that fails too, restart it.",
        )


def _executable(bundle: Bundle) -> str:
    return bundle.executable or bundle.path.stem
