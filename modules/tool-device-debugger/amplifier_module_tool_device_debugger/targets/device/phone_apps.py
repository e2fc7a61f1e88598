"""A phone's apps. Each step looks at its result, since the phone's word proves little."""

from abc import ABC, abstractmethod
from dataclasses import replace
from pathlib import Path

from ...core.call import Call
from ...core.errors import DebuggerError, did_you_mean
from ...tools.phone_faults import PhoneFault
from ...tools.simctl.apps import Bundle, read_bundle
from ..abilities.launching import App, SourcePlan
from ..bundles import app_of
from ..source import AppStart
from ..target import Target

INSTALL_S = 600.0
UNINSTALL_S = 120.0
_GONE_S = 10.0
# Even an idle phone logs more often than this.
_LEAST_SILENCE_S = 2.0


def app_on_phone(bundle: Bundle) -> App:
    return replace(app_of(bundle), path=None)  # its path means nothing on this machine


class PhoneApps(ABC):
    """What both routes share."""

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
        """By bundle id, for the running apps that one list of processes settles."""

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
        self.terminate(bundle_id)  # over a running app, an install can hang without a word
        self._call.scope.progress(f"Installing {path.name}")
        self._send(path)
        found, offered = self.installed(bundle_id), read_bundle(path)
        if not found:
            raise self._no_effect("install", f"{bundle_id} is not on it")
        if offered and (found[0].version, found[0].build) != (offered.version, offered.build):
            raise self._no_effect("install", f"it still has {found[0].version} ({found[0].build})")
        return replace(found[0], executable=offered.executable) if offered else found[0]

    def terminate(self, bundle_id: str) -> bool:
        """False if it was not running."""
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
