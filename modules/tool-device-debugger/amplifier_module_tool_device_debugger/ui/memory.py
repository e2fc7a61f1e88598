"""What earlier calls learned of a target's screen, which no single tree shows."""

import contextlib
import hashlib
import time
from functools import cached_property

from ..core.documents import Json
from ..core.files import read_record, write_record
from ..core.store import Store
from .text import comparable

_FORMAT = 1
_TEXTS_KEPT = 20
# A service that is restarted at every failed read would never finish starting.
_RESTART_SPACING_S = 60.0


class ScreenMemory:
    """One small record for each target. Losing it costs time, and never a result."""

    def __init__(self, store: Store, target_id: str) -> None:
        self._store = store
        self._file = store.root / "displays" / f"{target_id}.screen.json"

    def has_shown(self, capture_id: str) -> bool:
        """Whether this capture's app has been seen in a tree."""
        return self._record.get("shown") == capture_id

    def note_shown(self, capture_id: str) -> None:
        self._save(shown=capture_id)

    def has_waited_for(self, capture_id: str) -> bool:
        """Whether a call has already given up waiting for this capture's app to show."""
        return self._record.get("awaited") == capture_id

    def note_waited_for(self, capture_id: str) -> None:
        self._save(awaited=capture_id)

    @property
    def was_just_restarted(self) -> bool:
        return bool(0 <= time.time() - self._record.get("restarted", 0) < _RESTART_SPACING_S)

    def note_restart(self) -> None:
        self._save(restarted=time.time())

    def was_typed(self, text: str) -> bool:
        """Whether `type_text` lately left this in a field, so that it is content and no prompt."""
        return _digest(text) in self._record.get("typed", ())

    def note_typed(self, text: str) -> None:
        """Remember a digest of the text, which must not be a secret."""
        others = [old for old in self._record.get("typed", ()) if old != _digest(text)]
        self._save(typed=[*others, _digest(text)][-_TEXTS_KEPT:])

    @cached_property
    def _record(self) -> Json:
        return read_record(self._file, _FORMAT) or {}

    def _save(self, **changes: object) -> None:
        self._record.update(changes)
        with contextlib.suppress(OSError):
            self._store.area("displays")
            write_record(self._file, _FORMAT, self._record)


def _digest(text: str) -> str:
    return hashlib.blake2b(comparable(text).encode(errors="replace"), digest_size=8).hexdigest()
