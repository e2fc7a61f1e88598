"""The record of each verdict and the sources that it is about. It must not import pydantic."""

import hashlib
import json
import os
import re
import time
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from ..core.files import read_record, write_record
from ..core.store import VERDICTS, Store
from .sources import Sources

_VERSION = 1
_KEPT = 50
_NAME = re.compile(r"\d+\.json")
_SHELLS = ("PWD", "OLDPWD", "SHLVL", "_")  # a shell sets these by itself
# These parameters do not change what a check does to the app, or what it asks.
_NOT_PART_OF_A_CHECK = frozenset(
    {"goal", "project", "max_bytes", "timeout_s", "keep_app", "force", "push", "match", "capture"}
    | {"screenshots", "path", "repeat", "coverage", "base"}
)


@dataclass(frozen=True)
class VerdictRecord:
    """One verdict of `verify`, `run` or a flow. The field names are a stored format."""

    verdict: str
    sources: Sources  # as they were when the app started, apart from `written`
    check: str  # its `check_id`
    has_real_check: bool  # it had an expectation, or a step that checks something
    operation: str  # a restart counts as the verify that it repeats
    summary: str
    time: float
    run: str | None = None  # the id that `report` takes
    capture: str | None = None
    # Data files that the app or the check wrote. `sources` has them as the check left them.
    written: list[str] = field(default_factory=list)
    # Only of a failure, which `prove` may reuse while these still hold.
    environment: str | None = None  # its `environment_id`
    ignored: list[str] = field(default_factory=list)  # what git ignored, relative to the top


def check_id(operation: str, parameters: Mapping[str, Any], flow: Path | None = None) -> str:
    """Return a text that is equal for two calls that make the same check."""
    stated = {key: value for key, value in parameters.items() if key not in _NOT_PART_OF_A_CHECK}
    text = json.dumps([operation, stated], sort_keys=True).encode()
    return hashlib.sha256(text + (flow.read_bytes() if flow else b"")).hexdigest()[:20]


def environment_id(variables: Mapping[str, str]) -> str:
    """Return a text that is equal for two calls with the same environment variables."""
    stated = sorted(pair for pair in {**os.environ, **variables}.items() if pair[0] not in _SHELLS)
    return hashlib.sha256(json.dumps(stated).encode()).hexdigest()[:20]


def save_verdict(store: Store, root: Path, record: VerdictRecord) -> None:
    folder = store.project_folder(root) / VERDICTS
    folder.mkdir(mode=0o700, exist_ok=True)
    earlier = _files(folder)
    # The order must hold even if the clock is set back.
    serial = max(time.time_ns(), int(earlier[0].stem) + 1 if earlier else 0)
    write_record(folder / f"{serial:020}.json", _VERSION, asdict(record))
    for file in earlier[_KEPT - 1 :]:
        file.unlink(missing_ok=True)


def recorded_verdicts(store: Store, root: Path) -> Iterator[VerdictRecord]:
    """Yield a project's latest verdicts, newest first.

    A damaged record ends the list: it may be a failure, which an older pass must not hide.
    """
    for file in _files(store.project_path(root) / VERDICTS):
        record = read_record(file, _VERSION)
        if record is None:
            return
        yield VerdictRecord(sources=Sources(**record.pop("sources")), **record)


def _files(folder: Path) -> list[Path]:
    names = os.listdir(folder) if folder.is_dir() else []  # noqa: PTH208 (a hook's hot path)
    return [folder / name for name in sorted(names, reverse=True) if _NAME.fullmatch(name)]
