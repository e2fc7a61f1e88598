"""Listing and copying an app's files, and reading its UserDefaults."""

import math
import os
import shutil
import tempfile
from dataclasses import replace
from datetime import datetime
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import Any

from ...core.call import Call
from ...core.documents import parse_plist, typed
from ...core.errors import DebuggerError
from ...core.files import read_user_file
from ...core.text import clean, counted, cut, one_line
from ...targets.abilities.apps import ContainerPath, Containers, FileEntry
from .install import bundle_id_for
from .models import Container, ContainerReply, FileRow

_MAX_BYTES = 32 * 2**20
_VALUE_CHARS = 500
_MAX_DEPTH = 20
_SAVED_LATE = "The system saves defaults a few seconds after they change."
_MARKS = {"file": "", "folder": "/", "link": "@"}
_DATABASES = (".sqlite", ".sqlite3", ".store", ".db")


def container(call: Call, request: Container, containers: Containers) -> ContainerReply:
    bundle_id = bundle_id_for(call, containers.target, request.bundle_id)
    place = ContainerPath(bundle_id, request.what, _relative(request.path or ""))
    act = {"list": _list, "pull": _pull, "push": _push, "defaults": _read_defaults}[request.action]
    reply = act(call, request, containers, place)
    reply.target, reply.bundle_id = containers.target.id, bundle_id
    return reply


def _relative(text: str) -> PurePosixPath:
    path = PurePosixPath(text.lstrip("/"))
    if ".." in path.parts:
        raise DebuggerError(
            "invalid_input",
            f"path cannot hold '..': {one_line(text)}",
            "Give it from the container's root, as in Documents/notes.txt.",
        )
    return path


def _list(
    call: Call, request: Container, containers: Containers, place: ContainerPath
) -> ContainerReply:
    wanted = (request.query or "").casefold()
    matching = (entry for entry in containers.entries(place) if wanted in entry.path.casefold())
    found = list(islice(matching, request.limit + 1))
    shown, has_more = found[: request.limit], len(found) > request.limit
    summary = f"{counted(len(shown), 'entry', 'entries')} in the {place.container} container"
    summary += "; there are more, so narrow with path or query" if has_more else ""
    root = containers.local_root(place)
    return ContainerReply(
        summary=f"{summary}.",
        root=str(root) if root else None,
        files=[FileRow(path=clean(e.path) + _MARKS[e.kind], bytes=e.size) for e in shown],
        more=has_more or None,
    )


def _pull(
    call: Call, request: Container, containers: Containers, place: ContainerPath
) -> ContainerReply:
    text = request.local_path or ""
    local = call.project.path(text)
    if local.is_dir() or text.endswith("/"):
        local /= place.path.name or place.bundle_id
    if os.path.lexists(local) and not request.force:
        raise _exists(str(local))
    local.parent.mkdir(parents=True, exist_ok=True)
    # Copy to a scratch folder first, so that a failure half way replaces nothing.
    with tempfile.TemporaryDirectory(dir=local.parent, prefix=".pull-") as scratch:
        copy = Path(scratch) / "copy"
        containers.pull(place, copy)
        amount = _amount(copy)
        if local.exists() and local.is_dir() != copy.is_dir():
            raise _kind_clash(str(local))
        if local.is_dir():
            shutil.copytree(copy, local, symlinks=True, dirs_exist_ok=True)
        else:
            copy.replace(local)
    reply = ContainerReply(summary=f"Pulled {amount}.", local_path=str(local))
    if place.path.suffix in _DATABASES:
        journal = replace(place, path=PurePosixPath(f"{place.path}-wal"))
        if any(entry.size for entry in _entries_at(containers, journal)):
            reply.warnings = [f"Its latest changes are in {journal.path}: pull that too."]
    return reply


def _push(
    call: Call, request: Container, containers: Containers, place: ContainerPath
) -> ContainerReply:
    local = call.project.path(request.local_path or "")
    if not (local.is_file() or local.is_dir()):
        raise DebuggerError("not_found", f"There is no file or folder {local}.", "Check the path.")
    there = _entries_at(containers, replace(place, path=place.path.parent))
    folders = {".", *(entry.path for entry in there if entry.kind == "folder")}
    if local.is_file() and (str(place.path) in folders or (request.path or "").endswith("/")):
        place = replace(place, path=place.path / local.name)
    sizes = {
        str(place.path / file.relative_to(local)): file.stat().st_size for file in _files(local)
    }
    if any(e.path == str(place.path) and e.kind == "file" for e in there) and local.is_dir():
        raise _kind_clash(str(place.path))
    clashes = [entry.path for entry in there if entry.path in sizes]
    if clashes and not request.force:
        raise _exists(clashes[0])
    containers.push(local, place)
    arrived = {entry.path: entry.size for entry in _entries_at(containers, place)}
    if wrong := [path for path, size in sizes.items() if arrived.get(path) != size]:
        raise DebuggerError(
            "mismatch",
            f"After the copy, {one_line(wrong[0])} is missing or has another size.",
            "The app may be writing to it: terminate it and push again.",
        )
    reply = ContainerReply(summary=f"Pushed {_amount(local)} to {one_line(str(place.path))}.")
    if any(path.startswith("Library/Preferences/") for path in sizes):
        reply.warnings = ["The system caches defaults, and may not read this until a reboot."]
    return reply


def _entries_at(containers: Containers, place: ContainerPath) -> list[FileEntry]:
    try:
        return list(containers.entries(place))
    except DebuggerError as error:
        if error.code == "not_found":
            return []
        raise


def _files(path: Path) -> list[Path]:
    return [file for file in (path, *path.rglob("*")) if file.is_file()]


def _amount(path: Path) -> str:
    files = _files(path)
    return f"{counted(len(files), 'file')} ({sum(file.stat().st_size for file in files):,} bytes)"


def _exists(path: str) -> DebuggerError:
    return DebuggerError(
        "denied",
        f"{one_line(path)} exists. Nothing was copied.",
        "Choose another path, or pass force=true to replace it.",
    )


def _kind_clash(path: str) -> DebuggerError:
    return DebuggerError(
        "invalid_input",
        f"{one_line(path)} is in the way, and a file and a folder never replace each other.",
        "Choose another path.",
    )


def _read_defaults(
    call: Call, request: Container, containers: Containers, place: ContainerPath
) -> ContainerReply:
    """Read an app's UserDefaults from the plist that the system saves them in."""
    if not request.path:
        domain = place.bundle_id if place.container == "data" else place.container
        next(containers.entries(place), None)  # a missing app is an error; a missing file is not
        place = replace(place, path=PurePosixPath(f"Library/Preferences/{domain}.plist"))
    try:
        with tempfile.TemporaryDirectory() as scratch:
            containers.pull(place, copy := Path(scratch) / "defaults")
            stored = parse_defaults(read_user_file(copy, _MAX_BYTES), str(place.path))
    except DebuggerError as error:
        if error.code != "not_found" or request.path:
            raise
        return ContainerReply(summary=f"No defaults have been saved yet. {_SAVED_LATE}")
    keys = sorted(key for key in stored if (request.query or "").casefold() in key.casefold())
    shown = keys[: request.limit]
    part = f", showing {len(shown)}" if len(shown) < len(keys) else ""
    return ContainerReply(
        summary=f"{counted(len(keys), 'key')}{part}. {_SAVED_LATE}",
        defaults={clean(key): as_json(stored[key]) for key in shown},
        more=bool(part) or None,
    )


def parse_defaults(data: bytes, name: str) -> dict[str, Any]:
    try:
        return {str(key): value for key, value in typed(parse_plist(data), dict).items()}
    except (TypeError, ValueError):
        raise DebuggerError(
            "invalid_input",
            f"{name} is not a property list of keys and values.",
            "action=pull copies it as it is.",
        ) from None


def as_json(value: Any, depth: int = 0) -> Any:
    if depth > _MAX_DEPTH:
        return "..."
    if value in ("", [], {}):  # a reply leaves empty values out, and the key with them
        return "<empty>"
    if isinstance(value, dict):
        return {clean(str(key)): as_json(item, depth + 1) for key, item in value.items()}
    if isinstance(value, list):
        return [as_json(item, depth + 1) for item in value]
    if isinstance(value, datetime):
        return f"{value.isoformat()}Z"
    if isinstance(value, bytes):  # apps often store Codable values as JSON data
        is_json = value.startswith((b"{", b"["))
        return cut(clean(value), _VALUE_CHARS) if is_json else f"<{counted(len(value), 'byte')}>"
    if isinstance(value, int) or (isinstance(value, float) and math.isfinite(value)):
        return value
    return cut(clean(str(value)), _VALUE_CHARS)
