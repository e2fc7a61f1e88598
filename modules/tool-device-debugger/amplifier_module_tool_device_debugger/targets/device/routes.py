"""A phone's apps and files by either route: Xcode's devicectl, or the worker.

devicectl is preferred, so that a Mac need not install pymobiledevice3.
"""

import contextlib
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from ...core.call import Call
from ...core.errors import DebuggerError, did_you_mean
from ...tools.devicectl.apps import list_apps, list_processes, process_of
from ...tools.devicectl.files import XcodeFiles
from ...tools.phone import PhoneFault, PhoneFiles, RemoteFile
from ...tools.pymobiledevice.client import Worker
from ...tools.simctl.apps import Bundle, bundle_from, read_bundle
from ..abilities.apps import App, SourcePlan, app_of
from ..source import AppStart
from ..target import Target
from .worker import devicectl_for, has_route, worker_for
from .worker_capture import (
    WorkerAppSource,
    WorkerAppSpec,
    WorkerLogSource,
    WorkerLogSpec,
    pid_of,
    pids_named,
)
from .xcode_capture import ConsoleSource, ConsoleSpec

_INSTALL_S = 600.0
_UNINSTALL_S = 120.0
_GONE_S = 10.0
# Even an idle phone logs more often than this.
_LEAST_SILENCE_S = 2.0
_COPY_S = 1800.0
_LIST_S = 120.0


class PhoneApps(ABC):
    """Manages a phone's apps. It checks each result, since a phone can report false success."""

    def __init__(self, call: Call, target: Target) -> None:
        self._call = call
        self._target = target
        self._silent_s = max(_LEAST_SILENCE_S, call.settings.quiet_s)

    @abstractmethod
    def installed(self, bundle_id: str | None = None) -> list[Bundle]: ...

    @abstractmethod
    def uninstall(self, bundle_id: str) -> None: ...

    @abstractmethod
    def evident_pids(self, bundles: list[Bundle]) -> dict[str, int]:
        """Map bundle ids to pids, for the apps that one process list is enough to identify."""

    @abstractmethod
    def pid_of(self, bundle: Bundle) -> int | None: ...

    @abstractmethod
    def app_plan(self, bundle: Bundle, start: AppStart) -> SourcePlan: ...

    @abstractmethod
    def _send(self, path: Path) -> None: ...

    @abstractmethod
    def _kill(self, bundle: Bundle, pid: int) -> None: ...

    @abstractmethod
    def _runs_as(self, bundle: Bundle, pid: int) -> bool: ...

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
        self.terminate(bundle_id)  # over a running app, an install can hang silently
        self._call.scope.progress(f"Installing {path.name}")
        self._send(path)
        found, offered = self.installed(bundle_id), read_bundle(path)
        if not found:
            raise self._no_effect("install", f"{bundle_id} is not on it")
        if offered and (found[0].version, found[0].build) != (offered.version, offered.build):
            raise self._no_effect("install", f"it still has {found[0].version} ({found[0].build})")
        return replace(found[0], executable=offered.executable) if offered else found[0]

    def terminate(self, bundle_id: str) -> bool:
        """End the app and check that it is gone. Returns False if it was not running."""
        bundle = next(iter(self.installed(bundle_id)), None)
        if bundle is None or (pid := self.pid_of(bundle)) is None:
            return False
        try:
            self._kill(bundle, pid)
        except PhoneFault as fault:
            fault.hint += f" Or close {bundle_id} on the phone: it is running."
            raise
        for _ in self._call.scope.renewed(_GONE_S).polls(0.1):
            if not self._runs_as(bundle, pid):
                return True
        raise self._no_effect("kill", f"{bundle_id} (pid {pid}) is still running")

    def _no_effect(self, step: str, found: str) -> DebuggerError:
        return DebuggerError(
            "tool_failed",
            f"{self._target.name} reported no error for the {step}, but {found}.",
            "Unlock it and try again; if that fails too, restart it.",
        )


class WorkerApps(PhoneApps):
    def __init__(self, call: Call, target: Target) -> None:
        super().__init__(call, target)
        self._worker = worker_for(call, target)

    def installed(self, bundle_id: str | None = None) -> list[Bundle]:
        records = self._worker.ask("apps", "listing apps", bundle_id=bundle_id)
        return [bundle_from(record, Path(record.get("Path", ""))) for record in records]

    def uninstall(self, bundle_id: str) -> None:
        doing = f"uninstalling {bundle_id}"
        self._worker.ask("uninstall", doing, _UNINSTALL_S, bundle_id=bundle_id)

    def evident_pids(self, bundles: list[Bundle]) -> dict[str, int]:
        """Match processes by executable name, leaving out names that several apps share."""
        running = self._worker.ask("processes", "listing processes")
        pids = {name: int(pid) for pid, name in running.items()}
        names = Counter(map(_executable, bundles))
        named = {_executable(bundle): bundle.bundle_id for bundle in bundles}
        return {named[name]: pid for name, pid in pids.items() if names[name] == 1}

    def pid_of(self, bundle: Bundle) -> int | None:
        return pid_of(self._worker, bundle.bundle_id, _executable(bundle))

    def app_plan(self, bundle: Bundle, start: AppStart) -> SourcePlan:
        # The container's id tells two apps named Runner apart; a leading /private may be missing.
        path = "/".join([*bundle.path.parts[1:][-2:], _executable(bundle)])
        spec = WorkerAppSpec(self._worker.plan, path, self._silent_s, bundle.bundle_id, start)
        return SourcePlan(WorkerAppSource, spec)

    def log_plan(self, process: str) -> SourcePlan:
        spec = WorkerLogSpec(self._worker.plan, process, self._silent_s)
        return SourcePlan(WorkerLogSource, spec)

    def _send(self, path: Path) -> None:
        self._worker.ask("install", f"installing {path.name}", _INSTALL_S, path=str(path))

    def _kill(self, bundle: Bundle, pid: int) -> None:
        self._worker.ask("kill", f"ending {bundle.bundle_id}", pid=pid)

    def _runs_as(self, bundle: Bundle, pid: int) -> bool:
        return pid in pids_named(self._worker, _executable(bundle))


class XcodeApps(PhoneApps):
    def __init__(self, call: Call, target: Target) -> None:
        super().__init__(call, target)
        self._devicectl = devicectl_for(call, target)

    def installed(self, bundle_id: str | None = None) -> list[Bundle]:
        return list_apps(self._devicectl, bundle_id)

    def uninstall(self, bundle_id: str) -> None:
        self._devicectl.run("device uninstall app", operands=[bundle_id], timeout_s=_UNINSTALL_S)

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
            executable=_executable(bundle),
            start=start,
            worker=worker,
            device_log=self._call.settings.device_log,
            silent_s=self._silent_s,
        )
        return SourcePlan(ConsoleSource, spec)

    def _send(self, path: Path) -> None:
        self._devicectl.run("device install app", operands=[str(path)], timeout_s=_INSTALL_S)

    def _kill(self, bundle: Bundle, pid: int) -> None:
        try:
            # An app that is suspended, or waits for a debugger, does not act on a gentler signal.
            self._devicectl.run("device process terminate", "--pid", str(pid), "--kill")
        except PhoneFault as fault:
            if fault.cause != "failed" or self._runs_as(bundle, pid):  # else it ended by itself
                raise

    def _runs_as(self, bundle: Bundle, pid: int) -> bool:
        return self.pid_of(bundle) == pid


@dataclass(frozen=True)
class WorkerFiles(PhoneFiles):
    worker: Worker
    bundle_id: str | None = None

    def level(self, paths: list[str]) -> list[RemoteFile]:
        rows = self.worker.ask(
            "list_files", "listing files", _LIST_S, bundle_id=self.bundle_id, paths=paths
        )
        return [RemoteFile(*row) for row in rows]

    def pull(self, copies: Mapping[str, Path]) -> None:
        self._copy("pull_files", copies)

    def push(self, copies: Mapping[str, Path]) -> None:
        """Copy files to the phone. A local folder only creates an empty folder there."""
        self._copy("push_files", copies)

    def remove(self, path: str) -> None:
        self.worker.ask("remove_file", "deleting a file", bundle_id=self.bundle_id, path=path)

    def _copy(self, request: str, copies: Mapping[str, Path]) -> None:
        paths = {remote: str(local) for remote, local in copies.items()}
        self.worker.ask(request, "copying files", _COPY_S, bundle_id=self.bundle_id, copies=paths)


def apps_on(call: Call, target: Target) -> PhoneApps:
    return (XcodeApps if has_route(target, "devicectl") else WorkerApps)(call, target)


def files_on(call: Call, target: Target, bundle_id: str | None = None) -> PhoneFiles:
    """Open an app's data container or, with no `bundle_id`, the phone's crash reports."""
    if has_route(target, "devicectl"):
        return XcodeFiles(devicectl_for(call, target), bundle_id)
    return WorkerFiles(worker_for(call, target), bundle_id)


def app_on_phone(bundle: Bundle) -> App:
    return replace(app_of(bundle), path=None)  # its path means nothing on this machine


def _executable(bundle: Bundle) -> str:
    return bundle.executable or bundle.path.stem
