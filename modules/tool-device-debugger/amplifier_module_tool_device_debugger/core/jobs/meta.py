"""A job's `meta.json`, and the lease that keeps the job alive."""

import contextlib
import time
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Any, Literal, Self

from ..files import read_record, write_record
from ..processes import ProcessId, StopPolicy
from ..store import Store

_ACTIVITY_FILE = "activity"
FILE = "meta.json"
VERSION = 1
# Whatever a supervisor starts inherits this, with the job's id.
JOB_VARIABLE = "_DEVICE_DEBUGGER_JOB"
# Reserves disk space. It is deleted at the end, so that a full disk can record how the job ended.
RESERVE_FILE = "reserve"
RESERVE_BYTES = 32 * 1024

# Metadata for a field of `Facts` that stays out of the record until it has a value.
ONCE_SET = {"once_set": True}

EndReason = Literal["finished", "stopped", "lease_lapsed", "supervisor_lost"]


@dataclass(frozen=True)
class Lease:
    """Keeps a job alive while `holder` lives or, without one, while calls come within `idle_s`."""

    holder: ProcessId | None = None
    idle_s: float = 0.0

    def to_json(self) -> dict[str, Any]:
        return {"holder": self.holder and self.holder.to_json(), "idle_s": self.idle_s}

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Self:
        return cls(ProcessId(**data["holder"]) if data["holder"] else None, data["idle_s"])


def renew_idle_leases(store: Store) -> None:
    # With no store yet there is no job to renew.
    with contextlib.suppress(OSError):
        (store.root / _ACTIVITY_FILE).touch(mode=0o600)


class LeaseWatch:
    def __init__(self, lease: Lease, store_root: Path) -> None:
        self._lease = lease
        self._activity = store_root / _ACTIVITY_FILE
        self._stamp = 0
        self._renewed_at = time.monotonic()

    def has_lapsed(self) -> bool:
        if self._lease.holder:
            return not self._lease.holder.is_alive()
        # Only a change of the stamp matters, never its value, so a clock that jumps is harmless.
        with contextlib.suppress(OSError):
            if (stamp := self._activity.stat().st_mtime_ns) != self._stamp:
                self._stamp, self._renewed_at = stamp, time.monotonic()
        return time.monotonic() - self._renewed_at > self._lease.idle_s


@dataclass(frozen=True)
class Child:
    """A process that ends with the job, even if the supervisor is killed first."""

    process: ProcessId
    stop: StopPolicy

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Self:
        return cls(ProcessId(**data["process"]), StopPolicy(**data["stop"]))


@dataclass
class JobMeta:
    """A job's `meta.json`. While its supervisor lives, nothing else writes it."""

    kind: str
    title: str
    owner: str
    project: str
    created: float
    lease: Lease
    supervisor: ProcessId
    socket: str
    state: Literal["starting", "running", "ended"] = "starting"
    children: list[Child] = field(default_factory=list)
    facts: dict[str, Any] = field(default_factory=dict)  # read and written through `Facts`
    progress: str | None = None
    result: dict[str, Any] | None = None
    error: dict[str, Any] | None = None
    ended: float | None = None
    end_reason: EndReason | None = None

    def save(self, folder: Path) -> None:
        write_record(folder / FILE, VERSION, asdict(self))

    @classmethod
    def load(cls, folder: Path) -> Self | None:
        """Read the record. Returns None if the file is missing or damaged."""
        record = read_record(folder / FILE, VERSION)
        if record is None:
            return None
        try:
            record["lease"] = Lease.from_json(record["lease"])
            record["supervisor"] = ProcessId(**record["supervisor"])
            record["children"] = [Child.from_json(child) for child in record["children"]]
            return cls(**record)
        except (KeyError, TypeError):
            return None


def known_fields(shape: type[Any], data: dict[str, Any]) -> dict[str, Any]:
    """Pick the keys that are fields of a dataclass. A later release may have stored others."""
    return {each.name: data[each.name] for each in fields(shape) if each.name in data}


@dataclass(frozen=True)
class Facts:
    """What one kind of job keeps in `JobMeta.facts`. The field names are a stored format."""

    @classmethod
    def of(cls, meta: JobMeta) -> Self:
        return cls.from_json(meta.facts)

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Self:
        """Read this class's fields and ignore other keys. Override it to read nested values."""
        return cls(**known_fields(cls, data))

    def to_json(self) -> dict[str, Any]:
        sparse = {each.name for each in fields(self) if each.metadata == ONCE_SET}
        return {key: value for key, value in asdict(self).items() if value or key not in sparse}
