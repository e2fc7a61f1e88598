"""One action at a time on a target, in the order of arrival, across processes."""

import contextlib
import json
import secrets
import time
from collections.abc import Iterator
from pathlib import Path

from .files import write_atomically
from .processes import ProcessId
from .scope import Scope
from .store import Store, busy


class Ticket:
    """A place in line. It is taken on arrival, before the call knows its target."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._holder = ProcessId.current()
        self._file = store.area("turns") / f"{time.monotonic_ns():020}-{secrets.token_hex(4)}"
        self._write(None)

    @contextlib.contextmanager
    def turn(self, target_id: str, scope: Scope) -> Iterator[None]:
        doing = f"acting on {target_id}"
        try:
            self._write(target_id)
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

    def _write(self, target_id: str | None) -> None:
        ticket = {"holder": self._holder.to_json(), "target": target_id}
        write_atomically(self._file, json.dumps(ticket).encode())

    def _is_ahead(self, file: Path, target_id: str) -> bool:
        if file.name.startswith(".") or file.name >= self._file.name:
            return False
        with contextlib.suppress(OSError, ValueError, KeyError, TypeError):
            ticket = json.loads(file.read_bytes())
            if ProcessId(**ticket["holder"]).is_alive():
                return ticket["target"] in (None, target_id)
        file.unlink(missing_ok=True)
        return False
