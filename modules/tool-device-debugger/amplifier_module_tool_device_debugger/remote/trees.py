"""What is in the folders that are sent to the Mac."""

import hashlib
import marshal
import os
import stat
from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from ..core.errors import DebuggerError
from ..core.scope import Scope

MAX_FILES = 200_000
MAX_BYTES = 10 * 2**30
Stamp = list[int]


def stamp_of(status: os.stat_result) -> Stamp:
    if stat.S_ISDIR(status.st_mode):
        return [status.st_mode]
    return [status.st_mode, status.st_size, status.st_mtime_ns]


@dataclass(frozen=True)
class FileTree:
    top: str
    stamps: dict[str, Stamp]  # by absolute path

    @property
    def digest(self) -> str:
        # Version 2 is the last in which equal values always give equal bytes.
        return hashlib.sha256(marshal.dumps(self.stamps, 2)).hexdigest()

    def covers(self, path: str) -> bool:
        inside = f"{path}/"
        return path in self.stamps or any(each.startswith(inside) for each in self.stamps)


def scan(
    scope: Scope, top: Path, excluded: Sequence[str] = (), store: Path | None = None
) -> FileTree:
    """Files, links and empty folders. A pattern matches a name, or a path from the top."""
    if Path.home().is_relative_to(top):
        raise DebuggerError(
            "invalid_input",
            f"{top} holds your whole home folder, so it is not sent to the Mac.",
            "Work in the project's own folder, or pass it as project.",
        )
    if not top.is_dir():
        return FileTree(str(top), {str(top): stamp_of(top.stat())})
    patterns = [pattern.strip("/") for pattern in excluded]
    stamps: dict[str, Stamp] = {}
    pending, size, start = [str(top)], 0, len(str(top)) + 1
    while pending:
        scope.check("listing the project's files")
        folder = pending.pop()
        try:
            names = sorted(each.name for each in Path(folder).iterdir())
            if not names and folder != str(top):
                stamps[folder] = stamp_of(os.lstat(folder))
        except (FileNotFoundError, NotADirectoryError):  # it was removed meanwhile
            continue
        for name in names:
            path = f"{folder}/{name}"
            if any(fnmatchcase(name, p) or fnmatchcase(path[start:], p) for p in patterns):
                continue
            try:
                status = os.lstat(path)
            except (FileNotFoundError, NotADirectoryError):  # an editor's scratch file, say
                continue
            if stat.S_ISREG(status.st_mode) or stat.S_ISLNK(status.st_mode):
                stamps[path], size = stamp_of(status), size + status.st_size
            elif stat.S_ISDIR(status.st_mode) and path != str(store):
                pending.append(path)
        if len(stamps) > MAX_FILES or size > MAX_BYTES:
            raise DebuggerError(
                "too_large",
                f"{top} has over {MAX_FILES:,} files or {MAX_BYTES // 2**30} GB to send.",
                "Add what the Mac does not need to the ssh_exclude setting.",
            )
    return FileTree(str(top), stamps)
