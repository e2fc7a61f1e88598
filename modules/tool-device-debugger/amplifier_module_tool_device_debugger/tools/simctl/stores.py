"""Where a simulator keeps what simctl can change and cannot report.

Apple documents none of these files. Each reader gives None when its file is not as expected.
"""

import contextlib
from pathlib import Path
from typing import Any, Literal

from ...core.documents import MISSHAPEN
from ...core.errors import DebuggerError
from ..xcode_files import read_plist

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


def _location_permission(disk: Path, service: str, bundle_id: str) -> Answer | None:
    with contextlib.suppress(DebuggerError, OSError, *MISSHAPEN):
        clients = read_plist(disk / "Library/Caches/locationd/clients.plist")
        client = clients.get(f"i{bundle_id}:") or clients.get(bundle_id) or {}
        return _LOCATION_ANSWERS[service].get(client.get("Authorization", 0))
    return None


def media_sizes(disk: Path) -> dict[Path, int]:
    """Of the photo library's originals."""
    sizes = {}
    for file in disk.glob("Media/DCIM/*/*"):
        with contextlib.suppress(OSError):
            sizes[file] = file.stat().st_size
    return sizes


def contact_count(disk: Path) -> int | None:
    rows = _rows(disk / "Library/AddressBook/AddressBook.sqlitedb", "SELECT count(*) FROM ABPerson")
    return rows[0][0] if rows else None


def keychain_items(disk: Path) -> set[tuple[Any, ...]] | None:
    """Apps' passwords, by row and date of creation. Nothing secret is read."""
    query = " UNION ALL ".join(
        f"SELECT '{table}', rowid, cdat FROM {table} "
        "WHERE NOT tomb AND agrp LIKE '%.%' AND agrp NOT LIKE '%com.apple.%'"
        for table in ("genp", "inet")
    )
    rows = _rows(disk / "Library/Keychains/keychain-2-debug.db", query)
    return None if rows is None else set(rows)


def _rows(database: Path, query: str, *values: str) -> list[Any] | None:
    import sqlite3

    try:
        connection = sqlite3.connect(f"{database.as_uri()}?mode=ro", timeout=1, uri=True)
        with contextlib.closing(connection):
            return connection.execute(query, values).fetchall()
    except sqlite3.Error:
        return None
