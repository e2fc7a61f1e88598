"""What keeps a job alive. When its lease lapses, a supervisor cleans up and leaves."""

import contextlib
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from ..processes import ProcessId
from ..store import Store

_ACTIVITY_FILE = "activity"


@dataclass(frozen=True)
class Lease:
    """Held by a process, or else by any call to the store within `idle_s`."""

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
