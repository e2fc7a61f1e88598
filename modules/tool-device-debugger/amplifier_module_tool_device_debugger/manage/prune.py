"""Freeing space in the store."""

import contextlib
import shutil
import time
from pathlib import Path

from ..build.plan import DERIVED_DATA_AREA, try_to_hold
from ..core import store
from ..core.call import Call
from ..core.errors import DebuggerError
from ..core.jobs import job
from ..core.store import FETCHED_AREA
from ..core.text import counted
from ..crash import symbols
from ..flows import journal, runs
from ..flows.proof import old_tree
from ..targets.device import apps
from ..ui.images import files as media
from ..verify.coverage import evidence as coverage
from .store_models import Prune, PruneReply

# Areas whose entries are safe to delete once they are old.
_AREAS = (
    job.AREA,
    store.AREA,
    symbols.AREA,
    FETCHED_AREA,
    apps.AREA,
    DERIVED_DATA_AREA,
    journal.AREA,
    media.AREA,
    runs.AREA,
    coverage.AREA,
)
_DAY_S = 24 * 3600
# A job's folder exists a moment before its record does.
_STARTING_S = 10


def prune(call: Call, request: Prune) -> PruneReply:
    cutoff = time.time() - request.older_than_days * _DAY_S
    removed = freed = 0
    places = [(call.store, area) for area in _AREAS]
    places.append((call.store.without_spaces(), DERIVED_DATA_AREA))
    places.append((call.store.without_spaces(), old_tree.AREA))
    for place, area in dict.fromkeys(places):
        for folder in place.entries(area):
            call.scope.check("pruning")
            # Another prune may get there first.
            with contextlib.suppress(FileNotFoundError), contextlib.ExitStack() as held:
                if area == job.AREA and _is_live(job.Job(call.store, folder)):
                    continue
                if area == DERIVED_DATA_AREA and not try_to_hold(call.store, folder, held):
                    continue
                if area == old_tree.AREA and not old_tree.try_to_hold(call, folder, held):
                    continue
                size, changed = _measure(folder)
                if changed <= cutoff:
                    shutil.rmtree(folder)
                    removed, freed = removed + 1, freed + size
    return PruneReply(
        summary=f"Removed {counted(removed, 'entry', 'entries')}, freeing {freed / 2**20:.1f} MB.",
        removed=removed,
        freed_bytes=freed,
    )


def _is_live(candidate: job.Job) -> bool:
    try:
        return candidate.meta().state != "ended"
    except DebuggerError as error:
        is_new = time.time() - candidate.folder.stat().st_mtime < _STARTING_S
        return is_new or error.code != "not_found"


def _measure(folder: Path) -> tuple[int, float]:
    """Return a folder's size in bytes and the time of its last change."""
    files = [path.lstat() for path in (folder, *folder.rglob("*"))]
    return sum(file.st_size for file in files[1:]), max(file.st_mtime for file in files)
