"""A simulator's pasteboard, media, permissions and keychain."""

import unicodedata
from collections.abc import Sequence
from pathlib import Path

from ...core.errors import DebuggerError
from ...core.processes import ProcessId
from ...tools.simctl import pasteboard
from ...tools.simctl.processes import pid_of
from ...tools.simctl.runner import Simctl
from ..abilities.user_data import Keychain, MediaLibrary, Pasteboard, Permissions
from .lookup import require_bundle

_READ_BACK_S = 0.5
_KILL_S, _UNLIKELY_KILL_S = 3.0, 0.3


class SimulatorPasteboard(Pasteboard):
    def read(self) -> str:
        return pasteboard.paste(Simctl.of(self.call), self.target.id)

    def write(self, text: str) -> None:
        wanted = unicodedata.normalize("NFC", text)
        for copy in (pasteboard.copy, pasteboard.copy_through_devicectl):
            copy(Simctl.of(self.call), self.target.id, text)
            for _ in self.call.scope.within(_READ_BACK_S).polls(0.1):
                if unicodedata.normalize("NFC", self.read()) == wanted:
                    return
        raise DebuggerError(
            "mismatch",
            f"The pasteboard of {self.target.label} does not hold the text after copying it, "
            "by simctl and by devicectl.",
            "Type the text instead. Pasteboard sync with the Mac can undo a copy: turn it off.",
        )


class SimulatorMediaLibrary(MediaLibrary):
    def add(self, files: Sequence[Path]) -> None:
        Simctl.of(self.call).on("addmedia", self.target.id, *files, timeout_s=300)


class SimulatorPermissions(Permissions):
    def change(self, action: str, service: str, bundle_id: str) -> bool:
        simctl, udid = Simctl.of(self.call), self.target.id
        require_bundle(self.call, self.target, bundle_id)  # simctl takes any id
        pid = pid_of(simctl, udid, bundle_id)
        process = ProcessId.of(pid) if pid else None
        simctl.on("privacy", udid, action, service, bundle_id)
        # The system ends the app a moment later, for every service but location.
        wait_s = _UNLIKELY_KILL_S if service.startswith("location") else _KILL_S
        looks = self.call.scope.renewed(wait_s).polls()
        return process is not None and any(not process.is_alive() for _ in looks)


class SimulatorKeychain(Keychain):
    def reset(self) -> None:
        Simctl.of(self.call).on("keychain", self.target.id, "reset")
