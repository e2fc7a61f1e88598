"""Noticing when two calls exercise one app at once, so that neither passes on the other's lines."""

import contextlib
import os
import secrets
from collections.abc import Callable, Iterator
from pathlib import Path

import psutil

from ..core.call import Call
from ..core.documents import Json
from ..core.files import read_record, write_record
from ..core.jobs.job import Job
from ..core.processes import ProcessId
from ..core.store import Store
from .capture import Capture

_AREA = "provoking"
_VERSION = 1
_SHARED = ".shared"


@contextlib.contextmanager
def exercising(call: Call, capture: Capture, shell: Job | None) -> Iterator[Callable[[], bool]]:
    """Register an open window, and yield a function that says whether another call overlapped it.

    Each call registers before it looks for others, so of any two, at least one sees the other.
    """
    store = capture.job.store
    mine = store.area(_AREA) / secrets.token_hex(8)
    entry = {
        "capture": capture.id,
        "target": capture.target.id,
        "family": _family(call),
        "holder": ProcessId.current().to_json(),
        "shell": shell.meta().supervisor.pid if shell else None,
    }
    write_record(mine, _VERSION, entry)
    try:
        if _mark_overlapped(call, "capture", capture.id):
            mine.with_suffix(_SHARED).touch()
        yield mine.with_suffix(_SHARED).exists
    finally:
        _remove(mine)


@contextlib.contextmanager
def acting_on(call: Call, target_id: str) -> Iterator[None]:
    """Mark other calls' open windows as overlapped by an action, such as a tap, on their target."""
    _mark_overlapped(call, "target", target_id)
    try:
        yield
    finally:
        _mark_overlapped(call, "target", target_id)


def mark_ended(call: Call, capture: Capture) -> None:
    """Tell other calls' open windows that the end of their app is not their own doing."""
    _mark_overlapped(call, "capture", capture.id)


def _mark_overlapped(call: Call, key: str, value: str) -> bool:
    """Mark the matching windows as overlapped, and return whether there were any.

    A window is left out if this call is one of its steps, or was started by its command.
    """
    entries = _live_entries(call.store)
    others = {
        file: e for file, e in entries.items() if e[key] == value and e["family"] != _family(call)
    }
    if not others:
        return False
    ancestors = {parent.pid for parent in psutil.Process().parents()}
    own = {entry["family"] for entry in entries.values() if entry["shell"] in ancestors}
    overlapped = [file for file, entry in others.items() if entry["family"] not in own]
    for file in overlapped:
        file.with_suffix(_SHARED).touch()
    return bool(overlapped)


def _live_entries(store: Store) -> dict[Path, Json]:
    """List the open windows, removing those whose caller has died."""
    folder, entries = store.root / _AREA, {}
    for file in list(folder.iterdir()) if folder.is_dir() else ():
        if "." not in file.name and (entry := read_record(file, _VERSION)):
            if ProcessId(**entry["holder"]).is_alive():
                entries[file] = entry
            else:
                _remove(file)
    return entries


def _family(call: Call) -> str:
    """Return an id that a call shares with all the calls that it makes."""
    return f"{os.getpid()}:{id(call.history.outermost)}"


def _remove(file: Path) -> None:
    file.unlink(missing_ok=True)
    file.with_suffix(_SHARED).unlink(missing_ok=True)
