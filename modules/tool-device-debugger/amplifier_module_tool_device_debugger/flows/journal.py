"""What each session has done in a project since its last launch: one JSON line a call."""

import os
from pathlib import Path
from typing import Any

from ..core.call import Call
from ..core.errors import DebuggerError
from ..core.files import stamped, unstamped, write_atomically
from ..core.store import short_hash

AREA = "journals"
VERSION = 1
MAX_BYTES = 2**20
_FILE = "calls.jsonl"

Entry = dict[str, Any]


def _prefix(call: Call) -> str:
    return "h" + short_hash(str(call.project.root))[:8]


def _own_file(call: Call) -> Path:
    session = short_hash(call.owner.partition("/")[0])[:8]  # delegates write to their root's
    return call.store.root / AREA / (_prefix(call) + session) / _FILE


def write_entry(call: Call, entry: Entry, starts_afresh: bool) -> None:
    file = _own_file(call)
    call.store.area(AREA)
    file.parent.mkdir(mode=0o700, exist_ok=True)
    line = stamped(VERSION, entry) + b"\n"
    if starts_afresh:
        write_atomically(file, line)
        return
    descriptor = os.open(file, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
    try:
        if os.fstat(descriptor).st_size <= MAX_BYTES:
            os.write(descriptor, line)
    finally:
        os.close(descriptor)


def read_entries(call: Call) -> list[Entry]:
    """The caller's own, or else those of whoever last worked in the project."""
    files = [folder / _FILE for folder in call.store.entries(AREA, _prefix(call))]
    files = [file for file in files if file.is_file()]
    if not files:
        return []
    file = max(files, key=lambda file: (file == _own_file(call), file.stat().st_mtime))
    data = file.read_bytes()
    if len(data) > MAX_BYTES:
        raise DebuggerError(
            "too_large",
            "Too much was done since the last launch to save it as one flow.",
            "Launch again, repeat the steps that matter, and save those.",
        )
    entries = [unstamped(line, VERSION, file) for line in data.splitlines()]
    if None in entries:
        raise DebuggerError(
            "tool_failed",
            "The record of what was done is damaged, so a flow would lack steps.",
            "Launch again and repeat them.",
        )
    return sorted(filter(None, entries), key=lambda entry: entry["started"])
