"""What was found about one death, stored with its capture so that it is worked out once."""

import contextlib
from pathlib import Path
from typing import Any

from ..core.files import read_record, write_record

_VERSION = 1


def _file(folder: Path, ended_at: float) -> Path:
    return folder / f"crash-{ended_at * 1000:.0f}.json"


def load_finding(folder: Path, ended_at: float) -> dict[str, Any]:
    return read_record(_file(folder, ended_at), _VERSION) or {}


def save_finding(folder: Path, ended_at: float, brief: Any, is_final: bool) -> None:
    with contextlib.suppress(OSError):  # a full disk must not hide a crash
        write_record(_file(folder, ended_at), _VERSION, {"brief": brief, "is_final": is_final})


def found_reason(folder: Path, ended_at: float) -> str | None:
    """Completes "The app ...", once a report or the last lines have shown a crash."""
    return (load_finding(folder, ended_at).get("brief") or {}).get("reason")
