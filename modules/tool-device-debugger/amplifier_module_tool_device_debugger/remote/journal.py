"""The Mac's record of calls, by which one that is sent again is never run again."""

import contextlib
import os
import re
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from ..core.documents import Json
from ..core.errors import DebuggerError
from ..core.files import read_record, write_record
from ..core.processes import ProcessId
from .layout import FOLDER

_VERSION = 1
_KEPT_S = 8 * 24 * 3600  # longer than any call may last
_REPLY_KEPT_S = 3600
_POLL_S = 0.05


def _folder() -> Path:
    return Path.home() / FOLDER / "calls"


def forget_old_calls() -> None:
    """A claim is kept for longer than its reply, which is larger and may hold private text."""
    _folder().mkdir(parents=True, exist_ok=True)
    for file in _folder().iterdir():
        with contextlib.suppress(OSError):
            kept_s = _REPLY_KEPT_S if file.suffix == ".reply" else _KEPT_S
            if file.stat().st_mtime < time.time() - kept_s:
                file.unlink()


@dataclass(frozen=True)
class JournalEntry:
    id: str

    def __post_init__(self) -> None:
        assert re.fullmatch("[0-9a-f]+", self.id), self.id

    @property
    def is_claimed(self) -> bool:
        return self._file("claim").exists()

    def cancel(self) -> None:
        self._file("cancel").touch()

    def is_cancelled(self) -> bool:
        return self._file("cancel").exists()

    def once(self, work: Callable[[], Json]) -> Json:
        """The work's result, whether this server does it or an earlier connection's did."""
        if not self._claim():
            return self._await_reply()
        result = work()
        with contextlib.suppress(OSError):  # with a full disk, the caller is still answered
            write_record(self._file("reply"), _VERSION, result)
        return result

    def _claim(self) -> bool:
        mine = self._file(f"{os.getpid()}-{time.monotonic_ns()}")
        write_record(mine, _VERSION, ProcessId.current().to_json())
        try:
            self._file("claim").hardlink_to(mine)
        except FileExistsError:
            return False
        finally:
            mine.unlink()
        return True

    def _await_reply(self) -> Json:
        claim = read_record(self._file("claim"), _VERSION)
        while True:
            is_alive = claim and ProcessId(**claim).is_alive()
            if result := read_record(self._file("reply"), _VERSION):
                return result
            if not is_alive:
                raise DebuggerError(
                    "tool_failed",
                    "Our server on the Mac ended during the call, so its outcome is unknown.",
                    "It was not run again. Check status before repeating an action.",
                )
            time.sleep(_POLL_S)

    def _file(self, suffix: str) -> Path:
        return _folder() / f"{self.id}.{suffix}"
