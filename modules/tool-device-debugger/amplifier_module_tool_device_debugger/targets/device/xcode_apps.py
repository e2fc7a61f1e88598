"""Apps through devicectl."""

import contextlib
from pathlib import Path

from ...core.call import Call
from ...core.errors import DebuggerError
from ...tools.devicectl.apps import list_apps, list_processes, process_of
from ...tools.phone_faults import PhoneFault
from ...tools.simctl.apps import Bundle
from ..abilities.launching import SourcePlan
from ..source import AppStart
from ..target import Target
from .phone_apps import INSTALL_S, UNINSTALL_S, PhoneApps
from .routes import devicectl_for
from .worker import worker_for
from .xcode_source import ConsoleSource, ConsoleSpec


class XcodeApps(PhoneApps):
    def __init__(self, call: Call, target: Target) -> None:
        super().__init__(call, target)
        self._devicectl = devicectl_for(call, target)

    def installed(self, bundle_id: str | None = None) -> list[Bundle]:
        return list_apps(self._devicectl, bundle_id)

    def uninstall(self, bundle_id: str) -> None:
        self._devicectl.run("device uninstall app", operands=[bundle_id], timeout_s=UNINSTALL_S)

    def evident_pids(self, bundles: list[Bundle]) -> dict[str, int]:
        running = list_processes(self._devicectl)
        return {b.bundle_id: found.pid for b in bundles if (found := process_of(b.path, running))}

    def pid_of(self, bundle: Bundle) -> int | None:
        return self.evident_pids([bundle]).get(bundle.bundle_id)

    def app_plan(self, bundle: Bundle, start: AppStart) -> SourcePlan:
        worker = None  # planned, not started: only the device log needs it
        with contextlib.suppress(DebuggerError):
            worker = worker_for(self._call, self._target).plan
        spec = ConsoleSpec(
            udid=self._target.id,
            phone=self._target.name,
            bundle_id=bundle.bundle_id,
            folder=bundle.path,
            executable=bundle.executable or bundle.path.stem,
            start=start,
            worker=worker,
            device_log=self._call.settings.device_log,
            silent_s=self._silent_s,
        )
        return SourcePlan(ConsoleSource, spec)

    def _send(self, path: Path) -> None:
        self._devicectl.run("device install app", operands=[str(path)], timeout_s=INSTALL_S)

    def _kill(self, bundle: Bundle, pid: int) -> None:
        try:
            # An app that is suspended, or waits for a debugger, sits on a gentler signal.
            self._devicectl.run("device process terminate", "--pid", str(pid), "--kill")
        except PhoneFault as fault:
            if fault.cause != "failed" or self._runs_as(bundle, pid):  # else it ended by itself
                raise

    def _runs_as(self, bundle: Bundle, pid: int) -> bool:
        return self.pid_of(bundle) == pid
