"""The gate as an agent's session meets it: from the session's start, where the project wants it.

Hooks import this module, so it must not import pydantic.
"""

import contextlib
import os
import shutil
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Self

from ..build.sources import Sources, fingerprint, with_files_of
from ..core.files import read_record, write_record
from ..core.project import CONTAINER_SUFFIXES
from ..core.scope import Scope
from ..core.store import Store, short_hash
from .gate import Gate, GateRuling

AREA = "sessions"
_VERSION = 1
_KEPT = 100
_XCODE_SETTINGS = ("workspace", "scheme", "bundle_id", "app_path")


@dataclass
class SessionGate:
    """What one session started from, and what it was told. The field names are a stored format."""

    root: str
    start: Sources
    told: str = ""  # the `state` of the ruling at the end of the last turn

    @classmethod
    def begin(cls, scope: Scope, store: Store, root: Path, since: float | None = None) -> Self:
        """Start from the sources as they are, but for the edits made after the time `since`."""
        now = fingerprint(scope, store, root)
        edited = [name for name in now.files if since and _changed_at(now.path(name)) >= since]
        return cls(str(root), with_files_of(now, Sources(now.top, now.commit), edited))

    @classmethod
    def load(cls, store: Store, session_id: str) -> Self | None:
        record = read_record(_file(store, session_id), _VERSION)
        return cls(start=Sources(**record.pop("start")), **record) if record else None

    def save(self, store: Store, session_id: str) -> None:
        folder = store.area(AREA)
        write_record(_file(store, session_id), _VERSION, asdict(self))
        for file in sorted(folder.glob("*.json"), key=_changed_at)[:-_KEPT]:
            file.unlink(missing_ok=True)

    def rule(self, scope: Scope, store: Store) -> GateRuling:
        return Gate(scope, store, Path(self.root)).since(self.start, "the session's start")


def reminder(ruling: GateRuling) -> str:
    """Word a refusal for the model."""
    return (
        f"[device_debugger] {ruling.reason} Before you say that the work is done: {ruling.hint} "
        "If you cannot verify it, tell the user that it is not verified."
    )


def notice(ruling: GateRuling) -> str:
    """Word a refusal for the person."""
    return f"This turn ended unverified. {ruling.reason}"


def missing_program(root: Path, settings: Mapping[str, Any]) -> str | None:
    """Name a program without which nothing of this project can run here, if one is missing."""
    if program := settings.get("program"):
        needed = None if "/" in str(program) or (root / str(program)).exists() else str(program)
    elif any(map(settings.get, _XCODE_SETTINGS)) or _has_xcode_project(root):
        needed = "xcodebuild"
    else:
        needed = "swift" if (root / "Package.swift").is_file() else None
    return needed if needed and not shutil.which(needed) else None


def _has_xcode_project(root: Path) -> bool:
    patterns = [f"{folder}*{suffix}" for folder in ("", "ios/") for suffix in CONTAINER_SUFFIXES]
    return any(any(root.glob(pattern)) for pattern in patterns)


def _file(store: Store, session_id: str) -> Path:
    return store.root / AREA / f"{short_hash(session_id)}.json"


def _changed_at(path: Path) -> float:
    with contextlib.suppress(OSError):
        return os.lstat(path).st_ctime
    return 0.0
