"""A simulator's pasteboard, media, permissions and keychain."""

import unicodedata
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from ...core.errors import DebuggerError
from ...core.processes import ProcessId
from ...core.text import counted
from ...tools.simctl import pasteboard, stores
from ...tools.simctl.processes import pid_of
from ...tools.simctl.runner import Simctl
from ..abilities.user_data import Keychain, MediaLibrary, Pasteboard, PermissionChange, Permissions
from .listing import data_folder
from .lookup import no_effect, require_bundle

_READ_BACK_S = 0.5
_SAVE_S, _LOCATION_SAVE_S = 1.0, 3.0  # for the system to write a change to its disk
_KILL_S, _UNLIKELY_KILL_S = 3.0, 0.3
_ANSWERS = {"grant": "granted", "revoke": "denied", "reset": "unset"}
_CARDS = (".vcf", ".vcard")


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
    def add(self, files: Sequence[Path]) -> bool:
        disk = data_folder(self.target)
        media = [file for file in files if file.suffix.lower() not in _CARDS]
        cards, sizes = len(files) - len(media), Counter(file.stat().st_size for file in media)
        had_media, had_contacts = stores.media_sizes(disk), stores.contact_count(disk)
        Simctl.of(self.call).on("addmedia", self.target.id, *files, timeout_s=300)
        if cards and had_contacts is None:
            return False
        for _ in self.call.scope.renewed(_SAVE_S).polls(0.1):
            # The library renames a file, so its size tells it from the system's own samples.
            new = (size for file, size in stores.media_sizes(disk).items() if file not in had_media)
            new_contacts = (stores.contact_count(disk) or 0) - (had_contacts or 0)
            if sizes <= Counter(new) and (not cards or new_contacts >= cards):
                return True
        return False


class SimulatorPermissions(Permissions):
    def change(self, action: str, service: str, bundle_id: str) -> PermissionChange:
        simctl, udid = Simctl.of(self.call), self.target.id
        require_bundle(self.call, self.target, bundle_id)  # simctl takes any id
        pid = pid_of(simctl, udid, bundle_id)
        process = ProcessId.of(pid) if pid else None
        simctl.on("privacy", udid, action, service, bundle_id)
        # The system ends the app a moment later, for every service but location.
        wait_s = _UNLIKELY_KILL_S if service.startswith("location") else _KILL_S
        looks = self.call.scope.renewed(wait_s).polls()
        ended_app = process is not None and any(not process.is_alive() for _ in looks)
        return PermissionChange(self._reads_back(action, service, bundle_id), ended_app)

    def _reads_back(self, action: str, service: str, bundle_id: str) -> bool:
        is_location = service.startswith("location")
        for _ in self.call.scope.renewed(_LOCATION_SAVE_S if is_location else _SAVE_S).polls(0.1):
            found = stores.permission(data_folder(self.target), service, bundle_id)
            if found == _ANSWERS[action]:
                return True
        # No record may only mean another name for it, and location's file is saved late.
        if found in (None, "unset") or is_location:
            return False
        raise no_effect("privacy", f"{service} is still {found} for {bundle_id}")


class SimulatorKeychain(Keychain):
    def reset(self) -> bool:
        disk = data_folder(self.target)
        before = stores.keychain_items(disk)
        Simctl.of(self.call).on("keychain", self.target.id, "reset")
        if before is None:
            return False
        for _ in self.call.scope.renewed(_SAVE_S).polls(0.1):
            after = stores.keychain_items(disk)
            if after is not None and not before & after:  # a running app may add new ones at once
                return True
        if after is None:
            return False
        raise no_effect("keychain", f"it still holds {counted(len(before & after), 'password')}")
