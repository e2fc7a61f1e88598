"""Asking programs for their versions, and remembering the answers between calls."""

import contextlib
import os
import re
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from ..core.errors import DebuggerError
from ..core.files import read_record, write_record
from ..core.programs import find_program, run_program
from ..core.scope import Scope
from ..core.store import Store, short_hash

Version = tuple[int, ...]
_VERSION = re.compile(r"(?<![\w.])v?(\d{1,3})\.(\d{1,9})(?:\.(\d{1,9}))?")
_TIMEOUT_S = 30.0
_FORMAT = 1
# Cached answers expire, since a version manager's shim stays the same when its program changes.
_CACHE_S = 600


def parse_version(text: str) -> Version | None:
    found = _VERSION.search(text)
    return tuple(int(part or 0) for part in found.groups()) if found else None


def dotted(version: Version) -> str:
    return ".".join(map(str, version))


@dataclass(frozen=True)
class Versions:
    scope: Scope
    env: Mapping[str, str]
    store: Store | None = None  # None: every question is asked afresh

    def ask(self, argv: Sequence[str]) -> str:
        """Return a command's output, or "" if it fails."""
        try:
            done = run_program(self.scope, argv, timeout_s=_TIMEOUT_S, env=self.env)
        except DebuggerError:
            self.scope.check_cancelled()
            return ""
        return "" if done.exit_code else done.stdout

    def recall(self, argv: Sequence[str], about: str) -> str:
        """Like `ask`, but cached while the program `about` is the same file."""
        binary = _identity(about)
        if self.store is None or binary is None:
            return self.ask(argv)
        file = self.store.root / "versions" / f"{about}-{short_hash(' '.join(argv))}.json"
        with contextlib.suppress(OSError, DebuggerError):
            known = read_record(file, _FORMAT)
            if known and known["binary"] == binary and 0 <= time.time() - known["at"] < _CACHE_S:
                return str(known["said"])
        if said := self.ask(argv):
            with contextlib.suppress(OSError):  # on a full disk it is only asked again
                self.store.area("versions")
                write_record(file, _FORMAT, {"binary": binary, "at": time.time(), "said": said})
        return said

    def forget(self) -> None:
        """Clear the cache, so that the next call sees an upgrade even behind a shim."""
        for file in self.store.root.glob("versions/*.json") if self.store else ():
            file.unlink(missing_ok=True)

    def is_xcode_27_or_later(self) -> bool:
        """Whether this is Xcode 27 or later, which changed how touches reach a simulator."""
        return (self.xcode_major() or 0) >= 27

    def xcode_major(self) -> int | None:
        found = re.search(r"^Xcode (\d+)", self.ask(["xcodebuild", "-version"]), re.M)
        return int(found[1]) if found else None


def _identity(program: str) -> list[str | int] | None:
    if not (found := find_program(program)):
        return None
    path = os.path.realpath(found)
    status = Path(path).stat()
    return [path, status.st_size, status.st_mtime_ns]
