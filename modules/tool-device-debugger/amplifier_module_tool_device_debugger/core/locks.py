"""A queue, shared across processes, that lets one action at a time use a target."""

import contextlib
import itertools
import time
from collections.abc import Iterator
from pathlib import Path

from .processes import ProcessId
from .scope import Scope
from .store import Store, busy

_serials = itertools.count()  # two threads can read the same time


class Ticket:
    """A place in the queue. A call takes it on arrival, before it knows its target.

    It is a file named for its time and its holder, and is empty until it holds the target's id.
    """

    def __init__(self, store: Store) -> None:
        self._store = store
        holder = ProcessId.current()
        name = f"{time.monotonic_ns():020}_{holder.pid}_{holder.started}_{next(_serials)}"
        self._file = store.area("turns") / name
        self._file.touch(mode=0o600, exist_ok=False)

    @contextlib.contextmanager
    def turn(self, target_id: str, scope: Scope) -> Iterator[None]:
        doing = f"acting on {target_id}"
        try:
            self._file.write_text(target_id)
            for _ in scope.polls(0.005):
                if not any(self._is_ahead(file, target_id) for file in self._file.parent.iterdir()):
                    break
            else:
                raise busy(doing)
            # Tickets give the order; the lock covers two that were written at the same moment.
            with self._store.lock(f"target {target_id}", scope, doing):
                yield
        finally:
            self.discard()

    def discard(self) -> None:
        self._file.unlink(missing_ok=True)

    def _is_ahead(self, file: Path, target_id: str) -> bool:
        if file.name >= self._file.name:
            return False
        with contextlib.suppress(OSError, ValueError):
            _, pid, started, _ = file.name.split("_")
            if ProcessId(int(pid), float(started)).is_alive():
                return file.read_text() in ("", target_id)
        file.unlink(missing_ok=True)
        return False
