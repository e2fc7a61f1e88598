"""Noticing when two calls exercise one app at once, so that neither passes on the other's lines."""

import contextlib
import os
import secrets
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import psutil

from ..capture.record import Capture
from ..core.files import read_record, write_record
from ..core.jobs.job import Job
from ..core.processes import ProcessId
from ..core.store import Store
from ..core.trail import current_trail

_AREA = "provoking"
_VERSION = 1
_SHARED = ".shared"
Entry = dict[str, Any]


@contextlib.contextmanager
def exercising(capture: Capture, shell: Job | None) -> Iterator[Callable[[], bool]]:
    """Register an open window, and yield a function that says whether another call overlapped it.

    Each call registers before it looks for others, so of any two, at least one sees the other.
    """
    store = capture.job.store
    mine = store.area(_AREA) / secrets.token_hex(8)
    entry = {
        "capture": capture.id,
        "target": capture.target.id,
        "family": _family(),
        "holder": ProcessId.current().to_json(),
        "shell": shell.meta().supervisor.pid if shell else None,
    }
    write_record(mine, _VERSION, entry)
    try:
        if _mark_overlapped(store, "capture", capture.id):
            mine.with_suffix(_SHARED).touch()
        yield mine.with_suffix(_SHARED).exists
    finally:
        _remove(mine)


@contextlib.contextmanager
def acting_on(store: Store, target_id: str) -> Iterator[None]:
    """Mark other calls' open windows as overlapped by an action, such as a tap, on their target."""
    _mark_overlapped(store, "target", target_id)
    try:
        yield
    finally:
        _mark_overlapped(store, "target", target_id)


def _mark_overlapped(store: Store, key: str, value: str) -> bool:
    """Mark the matching windows as overlapped, and return whether there were any.

    A window is left out if this call is one of its steps, or was started by its command.
    """
    entries = _live_entries(store)
    others = {
        file: e for file, e in entries.items() if e[key] == value and e["family"] != _family()
    }
    if not others:
        return False
    ancestors = {parent.pid for parent in psutil.Process().parents()}
    own = {entry["family"] for entry in entries.values() if entry["shell"] in ancestors}
    overlapped = [file for file, entry in others.items() if entry["family"] not in own]
    for file in overlapped:
        file.with_suffix(_SHARED).touch()
    return bool(overlapped)


def _live_entries(store: Store) -> dict[Path, Entry]:
    """List the open windows, removing those whose caller has died."""
    folder, entries = store.root / _AREA, {}
    for file in list(folder.iterdir()) if folder.is_dir() else ():
        if "." not in file.name and (entry := read_record(file, _VERSION)):
            if ProcessId(**entry["holder"]).is_alive():
                entries[file] = entry
            else:
                _remove(file)
    return entries


def _family() -> str:
    """Return an id that a call shares with all the calls that it makes."""
    trail = current_trail()
    while trail.parent:
        trail = trail.parent
    return f"{os.getpid()}:{id(trail)}"


def _remove(file: Path) -> None:
    file.unlink(missing_ok=True)
    file.with_suffix(_SHARED).unlink(missing_ok=True)
