"""A simulator's power, screen, settings, pasteboard and stored data.

simctl cannot report some things that it changes, so the functions that take `disk` read the
simulator's files. Apple documents none of them: one that is not as expected gives None.
"""

import contextlib
import math
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

from ...core.documents import MISSHAPEN
from ...core.errors import DebuggerError
from ...core.programs import run_program
from ..xcode.project_files import read_plist
from .runner import Simctl, is_udid, simctl_argv

_BOOT_S = 600.0  # a first boot migrates data for minutes


RECORDING_STARTED = b"Recording started"
# A screenshot takes well under a second, but simctl is known to hang on one at times.
_SCREENSHOT_S = 20.0


_UI_OPTIONS = {"text_size": "content_size"}
_SWITCH = {"enabled": True, "disabled": False}


_UTF8 = {"LC_ALL": "en_US.UTF-8"}  # in the C locale, text outside ASCII is garbled


Answer = Literal["granted", "denied", "unset"]

_PRIVACY_SERVICES = {
    "all": "kTCCServiceAll",
    "calendar": "kTCCServiceCalendar",
    "camera": "kTCCServiceCamera",
    "contacts": "kTCCServiceAddressBook",
    "media-library": "kTCCServiceMediaLibrary",
    "microphone": "kTCCServiceMicrophone",
    "motion": "kTCCServiceMotion",
    "photos": "kTCCServicePhotos",
    "photos-add": "kTCCServicePhotosAdd",
    "reminders": "kTCCServiceReminders",
    "siri": "kTCCServiceSiri",
}
_PRIVACY_ANSWERS: dict[object, Answer] = {0: "denied", 2: "granted"}
_LOCATION_ANSWERS: dict[str, dict[object, Answer]] = {
    "location": {0: "unset", 1: "denied", 2: "granted", 4: "granted"},
    "location-always": {0: "unset", 1: "denied", 4: "granted"},
}


def boot(simctl: Simctl, udid: str) -> None:
    """Boot and wait until the system is up, which is long after the state says Booted."""
    simctl.on("bootstatus", udid, "-b", timeout_s=_BOOT_S)


def shut_down(simctl: Simctl, udid: str) -> None:
    simctl.on("shutdown", udid, timeout_s=120, tolerate=["current state: Shutdown"])


def show(simctl: Simctl, udid: str) -> bool:
    """Open Simulator, or else Device Hub, which replaces it in Xcode 27."""
    places = (["-a", "Simulator"], [f"devices://device/open?id={udid}"])
    return any(_succeeds(simctl, "open", *words) for words in places)


def attach_keyboard(simctl: Simctl, udid: str) -> bool:
    """Attach the hardware keyboard, which simctl cannot. False if no tool took the request.

    idb sets it directly. Otherwise Simulator does, and it is opened behind other windows.
    """
    by_idb = ("idb", "set", "hardware-keyboard", "enable", "--udid", udid)
    return _succeeds(simctl, *by_idb) or _succeeds(simctl, "open", "-g", "-a", "Simulator")


def _succeeds(simctl: Simctl, *argv: str) -> bool:
    try:
        return not run_program(simctl.scope, argv, timeout_s=20, env=simctl.env).exit_code
    except DebuggerError:
        simctl.scope.check_cancelled()
        return False


def screenshot(simctl: Simctl, udid: str) -> bytes:
    # Through a file: writing to stdout does not work on every Xcode.
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "screen.png")
        try:
            done = simctl.on("io", udid, "screenshot", "--type=png", file, timeout_s=_SCREENSHOT_S)
        except DebuggerError as error:
            if error.code == "timeout":
                error.hint = "simctl stalled. Try again; if it persists, shutdown and then boot."
            raise
        if file.is_file() and (data := file.read_bytes()):
            return data
    raise DebuggerError(
        "tool_failed",
        "simctl reported a screenshot but wrote none.",
        "Try again; if it persists, shutdown and then boot.",
        output=done.output_tail.strip(),
    )


def screen_scale(simctl: Simctl, udid: str) -> float | None:
    done = simctl.on("getenv", udid, "SIMULATOR_MAINSCREEN_SCALE", timeout_s=10)
    try:
        scale = float(done.stdout)
    except ValueError:
        return None
    return scale if math.isfinite(scale) and scale > 0 else None


def record_argv(udid: str, file: Path) -> list[str]:
    """Return the command that records H.264: not every browser plays the default, HEVC."""
    return simctl_argv("io", udid, "recordVideo", "--codec=h264", "--force", file)


def read_ui(simctl: Simctl, udid: str, option: str) -> str | bool | None:
    word = simctl.on("ui", udid, _UI_OPTIONS.get(option, option)).stdout.strip().lower()
    return None if word in ("", "unknown", "unsupported") else _SWITCH.get(word, word)


def set_ui(simctl: Simctl, udid: str, option: str, value: str | bool) -> None:
    word = value if isinstance(value, str) else "enabled" if value else "disabled"
    simctl.on("ui", udid, _UI_OPTIONS.get(option, option), word)


def override_status_bar(simctl: Simctl, udid: str, values: Mapping[str, object]) -> None:
    words = [word for name, value in values.items() for word in (_flag(name), str(value))]
    simctl.on("status_bar", udid, "override" if words else "clear", *words)


def has_status_bar_overrides(simctl: Simctl, udid: str) -> bool | None:
    """Whether the status bar is overridden. None if simctl's listing has an unknown layout."""
    _, rule, rest = simctl.on("status_bar", udid, "list").stdout.rpartition("===\n")
    return bool(rest.strip()) if rule else None


def set_location(simctl: Simctl, udid: str, place: tuple[float, float] | None) -> None:
    simctl.on("location", udid, *(["set", "{:.7f},{:.7f}".format(*place)] if place else ["clear"]))


def paste(simctl: Simctl, udid: str) -> str:
    return simctl.on("pbpaste", udid, env=_UTF8, timeout_s=20).stdout


def copy(simctl: Simctl, udid: str, text: str) -> None:
    """Set the pasteboard. On Xcode 27 this can succeed and write nothing."""
    simctl.on("pbcopy", udid, stdin=text.encode(), env=_UTF8, timeout_s=20)


def copy_through_devicectl(simctl: Simctl, udid: str, text: str) -> None:
    """Set the pasteboard on Xcode 27. Earlier versions refuse, so read it back to check."""
    assert is_udid(udid)
    run_program(
        simctl.scope,
        ["xcrun", "devicectl", "device", "pasteboard", "copy", "--device", udid],
        timeout_s=30,
        env={**simctl.env, **_UTF8},
        stdin=text.encode(),
    )


def permission(disk: Path, service: str, bundle_id: str) -> Answer | None:
    if service in _LOCATION_ANSWERS:
        return _location_permission(disk, service, bundle_id)
    query = "SELECT service, auth_value FROM access WHERE client = ?"
    rows = _rows(disk / "Library/TCC/TCC.db", query, bundle_id)
    if rows is None or service not in _PRIVACY_SERVICES:
        return None
    values = dict(rows)
    if (name := _PRIVACY_SERVICES[service]) in values:
        return _PRIVACY_ANSWERS.get(values[name])
    if service == "all":
        has_location = _location_permission(disk, "location", bundle_id) in ("granted", "denied")
        return None if values or has_location else "unset"
    return None if _PRIVACY_SERVICES["all"] in values else "unset"


def media_sizes(disk: Path) -> dict[Path, int]:
    """Return the size of each original in the photo library."""
    sizes = {}
    for file in disk.glob("Media/DCIM/*/*"):
        with contextlib.suppress(OSError):
            sizes[file] = file.stat().st_size
    return sizes


def contact_count(disk: Path) -> int | None:
    rows = _rows(disk / "Library/AddressBook/AddressBook.sqlitedb", "SELECT count(*) FROM ABPerson")
    return rows[0][0] if rows else None


def keychain_items(disk: Path) -> set[tuple[Any, ...]] | None:
    """Identify apps' passwords by row and date of creation. Nothing secret is read."""
    query = " UNION ALL ".join(
        f"SELECT '{table}', rowid, cdat FROM {table} "
        "WHERE NOT tomb AND agrp LIKE '%.%' AND agrp NOT LIKE '%com.apple.%'"
        for table in ("genp", "inet")
    )
    rows = _rows(disk / "Library/Keychains/keychain-2-debug.db", query)
    return None if rows is None else set(rows)


def trusts(disk: Path, certificate: Path) -> bool | None:
    """Whether a PEM certificate is among the roots that were added to a simulator."""
    import hashlib
    import ssl

    digest = hashlib.sha256(ssl.PEM_cert_to_DER_cert(certificate.read_text())).digest()
    store = disk / "private/var/protected/trustd/private/TrustStore.sqlite3"
    rows = _rows(store, "SELECT sha256 FROM tsettings")
    return None if rows is None else (digest,) in rows


def _flag(name: str) -> str:
    first, *others = name.split("_")
    return f"--{first}{''.join(map(str.title, others))}"


def _location_permission(disk: Path, service: str, bundle_id: str) -> Answer | None:
    with contextlib.suppress(DebuggerError, OSError, *MISSHAPEN):
        clients = read_plist(disk / "Library/Caches/locationd/clients.plist")
        client = clients.get(f"i{bundle_id}:") or clients.get(bundle_id) or {}
        return _LOCATION_ANSWERS[service].get(client.get("Authorization", 0))
    return None


def _rows(database: Path, query: str, *values: str) -> list[Any] | None:
    import sqlite3

    try:
        connection = sqlite3.connect(f"{database.as_uri()}?mode=ro", timeout=1, uri=True)
        with contextlib.closing(connection):
            return connection.execute(query, values).fetchall()
    except sqlite3.Error:
        return None
