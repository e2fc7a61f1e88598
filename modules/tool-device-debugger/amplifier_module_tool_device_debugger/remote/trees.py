"""What is in the folders that are sent to the Mac."""

import contextlib
import fnmatch
import functools
import hashlib
import itertools
import marshal
import os
import re
import stat
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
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


@contextlib.contextmanager
def opened(folder: str) -> Iterator[int | None]:
    """None if it has gone. Its files are quicker to look up from it than by their whole paths."""
    try:
        descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    except (FileNotFoundError, NotADirectoryError):
        yield None
        return
    try:
        yield descriptor
    finally:
        os.close(descriptor)


@dataclass(frozen=True)
class Tree:
    top: str
    stamps: dict[str, Stamp]  # by absolute path

    @property
    def digest(self) -> str:
        # Version 2 is the last in which equal values always give equal bytes.
        return hashlib.sha256(marshal.dumps(self.stamps, 2)).hexdigest()

    def covers(self, path: str) -> bool:
        inside = f"{path}/"
        return path in self.stamps or any(each.startswith(inside) for each in self.stamps)


@functools.lru_cache(8)
def _exclusions(patterns: tuple[str, ...]) -> tuple[set[str], Callable[..., object] | None]:
    """The plain names, which most are, and a test for the others if there are any."""
    stripped = {pattern.strip("/") for pattern in patterns}
    names = {pattern for pattern in stripped if not set(pattern) & set("*?[/")}
    others = "|".join(map(fnmatch.translate, stripped - names))
    return names, re.compile(others).match if others else None


def scan(scope: Scope, top: Path, excluded: Sequence[str] = (), store: Path | None = None) -> Tree:
    """Files, links and empty folders. A pattern matches a name, or a path from the top."""
    if Path.home().is_relative_to(top):
        raise DebuggerError(
            "invalid_input",
            f"{top} holds your whole home folder, so it is not sent to the Mac.",
            "Work in the project's own folder, or pass it as project.",
        )
    if not top.is_dir():
        return Tree(str(top), {str(top): stamp_of(top.stat())})
    excluded_names, is_excluded = _exclusions(tuple(excluded))
    stamps: dict[str, Stamp] = {}
    pending, size, start = [str(top)], 0, len(str(top)) + 1
    while pending:
        scope.check("listing the project's files")
        folder = pending.pop()
        with opened(folder) as descriptor:
            if descriptor is None:
                continue
            names = sorted(os.listdir(descriptor))  # noqa: PTH208 (it is a descriptor)
            if not names and folder != str(top):
                stamps[folder] = stamp_of(os.fstat(descriptor))
            for name in itertools.filterfalse(excluded_names.__contains__, names):
                path = f"{folder}/{name}"
                if is_excluded and (is_excluded(name) or is_excluded(path, start)):
                    continue
                try:
                    status = os.lstat(name, dir_fd=descriptor)
                except FileNotFoundError:  # an editor's scratch file, say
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
    return Tree(str(top), stamps)
