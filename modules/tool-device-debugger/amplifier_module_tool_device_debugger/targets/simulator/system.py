"""A simulator itself: its power, settings, pasteboard, media, permissions and keychain."""

import unicodedata
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from ...core.call import Call
from ...core.errors import DebuggerError
from ...core.processes import ProcessId
from ...core.text import counted
from ...tools.simctl import system
from ...tools.simctl.apps import pid_of
from ...tools.simctl.inventory import list_simulators
from ...tools.simctl.runner import Simctl
from ..abilities.system import (
    Appearance,
    Keychain,
    Location,
    Management,
    MediaLibrary,
    Pasteboard,
    PermissionChange,
    Permissions,
    StatusBar,
)
from ..choice import fold
from ..target import Target
from .listing import as_target, booted, data_folder, no_effect, relisted, require_bundle

_COPY_S = 600.0
_SETTLE_S = 30.0
_INSTALLED_APPS = "Containers/Bundle/Application/*/*.app"
_READ_BACK_S = 0.5
_SAVE_S, _LOCATION_SAVE_S = 1.0, 3.0  # for the system to write a change to its disk
_KILL_S, _UNLIKELY_KILL_S = 3.0, 0.3
_ANSWERS = {"grant": "granted", "revoke": "denied", "reset": "unset"}
_CARDS = (".vcf", ".vcard")


def make_simulator(
    call: Call, name: str, subcommand: str, make: Callable[[Simctl], object]
) -> Target:
    """Run `create` or `clone` under a free name, and find the result by listing."""
    simctl = Simctl.of(call)
    with call.store.lock("simulator names", call.scope, "making a simulator"):
        _require_free_name(call, name)
        before = {simulator.udid for simulator in list_simulators(simctl)}
        make(simctl)
        for simulator in list_simulators(simctl):
            if simulator.udid not in before and fold(simulator.name) == fold(name):
                return as_target(simulator)
    raise no_effect(subcommand, "no new simulator of that name is listed")


class SimulatorManagement(Management):
    def current(self) -> Target:
        if now := relisted(self.call, self.target.id):
            return now
        raise DebuggerError(
            "not_found", f"{self.target.label} is gone.", "list_targets shows the others."
        )

    def boot(self) -> Target:
        return booted(self.call, self.target)

    def show(self) -> bool:
        return system.show(Simctl.of(self.call), self.target.id)

    def shut_down(self) -> Target:
        system.shut_down(Simctl.of(self.call), self.target.id)
        for _ in self.call.scope.within(_SETTLE_S).polls(0.5):
            if (now := self.current()).state != "Shutting Down":
                break
        if now.state != "Shutdown":
            raise no_effect("shutdown", f"{now.label} is {now.state}")
        return now

    def clone(self, name: str) -> Target:
        udid = self.target.id
        return make_simulator(
            self.call,
            name,
            "clone",
            lambda simctl: simctl.on("clone", udid, name, timeout_s=_COPY_S),
        )

    def rename(self, name: str) -> Target:
        _require_free_name(self.call, name, but_for=self.target.id)
        Simctl.of(self.call).on("rename", self.target.id, name)
        if fold((now := self.current()).name) != fold(name):
            raise no_effect("rename", f"it is still {now.label}")
        return now

    def erase(self) -> Target:
        Simctl.of(self.call).on("erase", self.target.id, timeout_s=_COPY_S)
        if app := next(data_folder(self.target).glob(_INSTALLED_APPS), None):
            raise no_effect("erase", f"{app.name} is still on {self.target.label}")
        return self.current()

    def delete(self) -> None:
        Simctl.of(self.call).on("delete", self.target.id, timeout_s=_COPY_S)
        if relisted(self.call, self.target.id):
            raise no_effect("delete", f"{self.target.label} is still listed")


class SimulatorAppearance(Appearance):
    def read(self, option: str) -> str | bool | None:
        return system.read_ui(Simctl.of(self.call), self.target.id, option)

    def change(self, option: str, value: str | bool) -> None:
        system.set_ui(Simctl.of(self.call), self.target.id, option, value)


class SimulatorStatusBar(StatusBar):
    def override(self, values: Mapping[str, object]) -> None:
        simctl = Simctl.of(self.call)
        system.override_status_bar(simctl, self.target.id, values)
        if system.has_status_bar_overrides(simctl, self.target.id) is (not values):
            raise no_effect("status_bar", "its list of overrides does not show the change")


class SimulatorLocation(Location):
    caveat = "The location was not observed: simctl accepted it, and cannot read it back."

    def simulate(self, place: tuple[float, float] | None) -> None:
        system.set_location(Simctl.of(self.call), self.target.id, place)


class SimulatorPasteboard(Pasteboard):
    def read(self) -> str:
        return system.paste(Simctl.of(self.call), self.target.id)

    def write(self, text: str) -> None:
        wanted = unicodedata.normalize("NFC", text)
        for copy in (system.copy, system.copy_through_devicectl):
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
        had_media, had_contacts = system.media_sizes(disk), system.contact_count(disk)
        Simctl.of(self.call).on("addmedia", self.target.id, *files, timeout_s=300)
        if cards and had_contacts is None:
            return False
        for _ in self.call.scope.renewed(_SAVE_S).polls(0.1):
            # The library renames a file, so its size tells it from the system's own samples.
            new = (size for file, size in system.media_sizes(disk).items() if file not in had_media)
            new_contacts = (system.contact_count(disk) or 0) - (had_contacts or 0)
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
            found = system.permission(data_folder(self.target), service, bundle_id)
            if found == _ANSWERS[action]:
                return True
        # No record may only mean another name for it, and location's file is saved late.
        if found in (None, "unset") or is_location:
            return False
        raise no_effect("privacy", f"{service} is still {found} for {bundle_id}")


class SimulatorKeychain(Keychain):
    def reset(self) -> bool:
        disk = data_folder(self.target)
        before = system.keychain_items(disk)
        Simctl.of(self.call).on("keychain", self.target.id, "reset")
        if before is None:
            return False
        for _ in self.call.scope.renewed(_SAVE_S).polls(0.1):
            after = system.keychain_items(disk)
            if after is not None and not before & after:  # a running app may add new ones at once
                return True
        if after is None:
            return False
        raise no_effect("keychain", f"it still holds {counted(len(before & after), 'password')}")


def trust_certificate(call: Call, target: Target, certificate: Path) -> bool:
    """Make a simulator trust a root certificate. False if that could not be read back."""
    disk = data_folder(target)
    if not system.trusts(disk, certificate):
        Simctl.of(call).on("keychain", target.id, "add-root-cert", str(certificate))
    for _ in call.scope.renewed(_SAVE_S).polls(0.1):
        if (is_trusted := system.trusts(disk, certificate)) is not False:
            return bool(is_trusted)
    raise no_effect("keychain", "the certificate is not in its trust store")


def _require_free_name(call: Call, name: str, but_for: str | None = None) -> None:
    """Refuse a name in use. simctl would allow it, and the name would then be ambiguous."""
    for other in map(as_target, list_simulators(Simctl.of(call))):
        if fold(other.name) == fold(name) and other.id != but_for and not other.problem:
            raise DebuggerError(
                "invalid_input",
                f"There is a simulator of that name already: {other.label}, {other.os}. "
                "Nothing was changed.",
                "Use that one, or choose another name.",
            )
