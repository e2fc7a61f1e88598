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
_KEPT_PER_GROUP = 8
_KEPT_IN_ALL = 100


class RosterEntry(NamedTuple):
    serial: int
    job_id: str

    def remove(self, store: Store) -> None:
        (store.root / AREA / f"{self.serial}-{self.job_id}").unlink(missing_ok=True)


@dataclass(frozen=True)
class _OnTarget(Facts):
    target: Any = None  # a capture stores the whole target, and other jobs its id


def entries(store: Store) -> list[RosterEntry]:
    """List the roster, newest first."""
    try:
        names = os.listdir(f"{store.root}/{AREA}")  # noqa: PTH208 (a hot path)
    except (FileNotFoundError, NotADirectoryError):
        return []
    parts = (name.partition("-") for name in names)
    found = [RosterEntry(int(serial), job_id) for serial, _, job_id in parts if serial.isdecimal()]
    return sorted(found, reverse=True)


def enrol(store: Store, job_id: str) -> RosterEntry:
    entry = RosterEntry(max((each.serial for each in entries(store)), default=0) + 1, job_id)
    (store.area(AREA) / f"{entry.serial}-{job_id}").touch(mode=0o600)
    return entry


def superseded(jobs: Iterable[tuple[RosterEntry, JobMeta]]) -> Iterator[RosterEntry]:
    """Yield the ended jobs that are old enough to drop. `jobs` must be newest first."""
    kept: Counter[tuple[str, ...]] = Counter()
    for entry, meta in jobs:
        if meta.state != "ended":
            continue
        group = _group_of(meta)
        if kept[group] < _KEPT_PER_GROUP and kept.total() < _KEPT_IN_ALL:
            kept[group] += 1
        else:
            yield entry


def _group_of(meta: JobMeta) -> tuple[str, ...]:
    """Group similar jobs, so that one busy agent or app cannot push out another's last capture."""
    target = _OnTarget.of(meta).target
    target_id = target.get("id") if isinstance(target, dict) else target
    return meta.kind, meta.title, meta.project, meta.owner.partition("/")[0], str(target_id)
