"""An app's UserDefaults, from the file that the system keeps them in."""

import math
import tempfile
from dataclasses import replace
from datetime import datetime
from pathlib import Path, PurePosixPath
from typing import Any

from ..core.call import Call
from ..core.documents import parse_plist, typed
from ..core.errors import DebuggerError
from ..core.files import read_user_file
from ..core.text import clean, counted, cut
from ..targets.abilities.containers import ContainerPath, Containers
from .contract import Container, ContainerReply

_MAX_BYTES = 32 * 2**20
_VALUE_CHARS = 500
_MAX_DEPTH = 20
_LAG = "The system saves defaults a few seconds after they change."


def read_defaults(
    call: Call, request: Container, containers: Containers, place: ContainerPath
) -> ContainerReply:
    if not request.path:
        domain = place.bundle_id if place.container == "data" else place.container
        next(containers.entries(place), None)  # a missing app is an error; a missing file is not
        place = replace(place, path=PurePosixPath(f"Library/Preferences/{domain}.plist"))
    try:
        stored = _load(containers, place)
    except DebuggerError as error:
        if error.code != "not_found" or request.path:
            raise
        return ContainerReply(summary=f"No defaults have been saved yet. {_LAG}")
    keys = sorted(key for key in stored if (request.query or "").casefold() in key.casefold())
    shown = keys[: request.limit]
    part = f", showing {len(shown)}" if len(shown) < len(keys) else ""
    return ContainerReply(
        summary=f"{counted(len(keys), 'key')}{part}. {_LAG}",
        defaults={clean(key): as_json(stored[key]) for key in shown},
        more=bool(part) or None,
    )


def _load(containers: Containers, place: ContainerPath) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as scratch:
        containers.pull(place, copy := Path(scratch) / "defaults")
        return parse_defaults(read_user_file(copy, _MAX_BYTES), str(place.path))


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
