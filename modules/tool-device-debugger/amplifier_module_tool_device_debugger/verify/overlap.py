"""Noticing when two calls provoke one app at once, so that neither takes the other's lines."""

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
def provoking(capture: Capture, shell: Job | None) -> Iterator[Callable[[], bool]]:
    """Around the window of steps or a command. Yields a way to ask whether it was overlapped.

    Each signs in before it looks for the others, so of any two, at least one sees the other.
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
        if _tell_rivals(store, "capture", capture.id):
            mine.with_suffix(_SHARED).touch()
        yield mine.with_suffix(_SHARED).exists
    finally:
        _sign_out(mine)


@contextlib.contextmanager
def acting_on(store: Store, target_id: str) -> Iterator[None]:
    """Around an action, such as a tap, whose lines would fall into any window that is open."""
    _tell_rivals(store, "target", target_id)
    try:
        yield
    finally:
        _tell_rivals(store, "target", target_id)


def _tell_rivals(store: Store, key: str, value: str) -> bool:
    """A window of which this call is a part, as a step or under its command, is no rival."""
    entries = _live_entries(store)
    others = {
        file: e for file, e in entries.items() if e[key] == value and e["family"] != _family()
    }
    if not others:
        return False
    ancestors = {parent.pid for parent in psutil.Process().parents()}
    kin = {entry["family"] for entry in entries.values() if entry["shell"] in ancestors}
    rivals = [file for file, entry in others.items() if entry["family"] not in kin]
    for file in rivals:
        file.with_suffix(_SHARED).touch()
    return bool(rivals)


def _live_entries(store: Store) -> dict[Path, Entry]:
    """What a killed caller left is removed."""
    folder, entries = store.root / _AREA, {}
    for file in list(folder.iterdir()) if folder.is_dir() else ():
        if "." not in file.name and (entry := read_record(file, _VERSION)):
            if ProcessId(**entry["holder"]).is_alive():
                entries[file] = entry
            else:
                _sign_out(file)
    return entries


def _family() -> str:
    """The same for a call and for all the calls that it makes."""
    trail = current_trail()
    while trail.parent:
        trail = trail.parent
    return f"{os.getpid()}:{id(trail)}"


def _sign_out(file: Path) -> None:
    file.unlink(missing_ok=True)
    file.with_suffix(_SHARED).unlink(missing_ok=True)
