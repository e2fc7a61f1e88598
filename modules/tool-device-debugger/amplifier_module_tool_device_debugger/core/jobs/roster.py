"""Which jobs a call looks through: the live ones and the latest that ended, in order of starting.

Without it, every call would slow down as old jobs pile up. Those stay readable by their ids.
Each job has an empty file named by a serial number, which unlike a time never runs backwards.
"""

import os
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from ..store import Store
from .meta import Facts, JobMeta

AREA = "roster"
_KEPT_ALIKE = 8
_KEPT_IN_ALL = 100


class RosterEntry(NamedTuple):
    serial: int
    job_id: str

    def remove(self, store: Store) -> None:
        (store.root / AREA / f"{self.serial}-{self.job_id}").unlink(missing_ok=True)


def places(store: Store) -> list[RosterEntry]:
    """Newest first."""
    try:
        names = os.listdir(f"{store.root}/{AREA}")  # noqa: PTH208 (a hot path)
    except (FileNotFoundError, NotADirectoryError):
        return []
    parts = (name.partition("-") for name in names)
    found = [RosterEntry(int(serial), job_id) for serial, _, job_id in parts if serial.isdecimal()]
    return sorted(found, reverse=True)


def enrol(store: Store, job_id: str) -> RosterEntry:
    place = RosterEntry(max((each.serial for each in places(store)), default=0) + 1, job_id)
    (store.area(AREA) / f"{place.serial}-{job_id}").touch(mode=0o600)
    return place


def superseded(jobs: Iterable[tuple[RosterEntry, JobMeta]]) -> Iterator[RosterEntry]:
    """Of jobs given newest first, the ended ones that no call would mean without naming them."""
    kept: Counter[tuple[str, ...]] = Counter()
    for place, meta in jobs:
        if meta.state != "ended":
            continue
        likeness = _likeness(meta)
        if kept[likeness] < _KEPT_ALIKE and kept.total() < _KEPT_IN_ALL:
            kept[likeness] += 1
        else:
            yield place


@dataclass(frozen=True)
class _OnTarget(Facts):
    target: Any = None  # a capture stores the whole target, and other jobs its id


def _likeness(meta: JobMeta) -> tuple[str, ...]:
    """One agent's busy loop must not push out the last capture of another, or of another app."""
    target = _OnTarget.of(meta).target
    target_id = target.get("id") if isinstance(target, dict) else target
    return meta.kind, meta.title, meta.project, meta.owner.partition("/")[0], str(target_id)
