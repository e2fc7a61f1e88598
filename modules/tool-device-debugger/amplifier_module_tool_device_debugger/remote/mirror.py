"""A project's copy on the Mac. Each file lies at its own absolute path, under one root."""

import contextlib
import hashlib
import marshal
import os
import re
import shutil
import stat
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from ..build.sources import is_binary
from ..core.errors import DebuggerError
from ..core.files import read_record, write_record
from ..core.scope import Scope
from ..core.store import short_hash
from ..tools.git import CEILING_VARIABLE
from .layout import FOLDER

_MAX_FILES = 200_000
_MAX_BYTES = 10 * 2**30
Stamp = list[int]
_VERSION = 1
_ORDERED_PROGRAMS = 10
_ORDER_STEP_NS = 2 * 10**7
_RETURNED = "returned"  # names the record of the files that were sent back to the caller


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

    def inward_links(self) -> dict[str, str]:
        """Return where each absolute link leads, for those that lead into this tree."""
        links = {}
        for path in (path for path, stamp in self.stamps.items() if stat.S_ISLNK(stamp[0])):
            with contextlib.suppress(OSError):
                target = Path(path).readlink()
                # It may spell the project's folder another way, as /tmp for /private/tmp.
                real = Path(os.path.realpath(target.parent), target.name)
                inside = [
                    p for p in (real, Path(os.path.realpath(real))) if p.is_relative_to(self.top)
                ]
                if target.is_absolute() and inside:
                    links[path] = str(inside[0])
        return links


def scan(
    scope: Scope, top: Path, excluded: Sequence[str] = (), store: Path | None = None
) -> FileTree:
    """List files, links and empty folders. `excluded` matches a name, or a path from `top`."""
    if Path.home().is_relative_to(top):
        raise DebuggerError(
            "invalid_input",
            f"{top} holds your whole home folder, so it is not sent to the Mac.",
            "Work in the project's own folder, or pass it as project.",
        )
    if not top.is_dir():
        return FileTree(str(top), {str(top): _callers_stamp(top.stat())})
    patterns = [pattern.strip("/") for pattern in excluded]
    stamps: dict[str, Stamp] = {}
    pending, size, start = [str(top)], 0, len(str(top)) + 1
    while pending:
        scope.check("listing the project's files")
        folder = pending.pop()
        try:
            names = sorted(each.name for each in Path(folder).iterdir())
            if not names and folder != str(top):
                stamps[folder] = _stamp_of(os.lstat(folder))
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
                stamps[path], size = _callers_stamp(status), size + status.st_size
            elif stat.S_ISDIR(status.st_mode) and path != str(store):
                pending.append(path)
        if len(stamps) > _MAX_FILES or size > _MAX_BYTES:
            raise DebuggerError(
                "too_large",
                f"{top} has over {_MAX_FILES:,} files or {_MAX_BYTES // 2**30} GB to send.",
                "Add what the Mac does not need to the ssh_exclude setting.",
            )
    return FileTree(str(top), stamps)


@dataclass(frozen=True)
class Mirror:
    folder: Path

    @classmethod
    def named(cls, name: str) -> "Mirror":
        folder = (Path.home() / FOLDER).resolve() / mirror_folder(name)
        if folder.resolve() != folder:
            raise DebuggerError(
                "denied",
                f"{folder} on the Mac is a link, so it may not be ours to change.",
                "Remove the link.",
            )
        folder.mkdir(parents=True, exist_ok=True)
        return cls(folder)

    def place(self, original: str) -> Path:
        return Path(f"{self.folder}{os.path.normpath(original)}")

    def intact_digest(self, top: str) -> str | None:
        """Return a tree's digest as it was sent, or None if a file of it has changed here since."""
        try:
            record = read_record(self._record(top), _VERSION) or {}
        except OSError:
            return None
        files = record.get("files", {})
        is_intact = all(here and self._stamp(path) == here for path, (_, here) in files.items())
        return record.get("digest") if is_intact else None

    def plan(self, top: str, stamps: dict[str, Stamp]) -> list[str]:
        """Remove what we once sent and is now gone, and list what must be sent.

        What the Mac made itself, such as Pods or a build folder, is left alone.
        """
        sent = _files_of(self._record(top))
        for path in sorted(sent.keys() - stamps.keys(), reverse=True):
            self._remove(self.place(path), self.place(top))
        needed = [p for p, there in stamps.items() if sent.get(p) != [there, self._stamp(p)]]
        for path in needed:
            self._make_room(self.place(path), stamps[path])
        # Listed before they come, so that a sync that is cut short leaves no file unaccounted for.
        files = {path: sent.get(path) for path in stamps} | dict.fromkeys(needed, (None, None))
        write_record(self._record(top), _VERSION, {"digest": None, "files": files})
        return needed

    def commit(
        self, top: str, stamps: dict[str, Stamp], digest: str, links: dict[str, str]
    ) -> None:
        """Finish the files that have just come, and record them. `links` are `inward_links`."""
        planned = _files_of(self._record(top))
        arrived = {p: s for p, s in stamps.items() if not planned.get(p, (None, None))[1]}
        for path, stamp in arrived.items():
            self._check_kind(path, stamp)
            if path in links and (link := self.place(path)).is_symlink():
                link.unlink()
                link.symlink_to(self.place(links[path]))
        self._keep_order(arrived)
        # A file that was not sent keeps its stamp, so that a change made meanwhile is noticed.
        files = {
            path: (there, planned.get(path, (None, None))[1] or self._stamp(path))
            for path, there in stamps.items()
        }
        write_record(self._record(top), _VERSION, {"digest": digest, "files": files})

    def made_here(self, files: list[Path]) -> list[Path]:
        """Return the files that were created or changed on the Mac."""
        stamps = {str(file).removeprefix(str(self.folder)): file for file in files}
        for sent in self._all_sent() if files else ():
            stamps = {
                path: file
                for path, file in stamps.items()
                if path not in sent or sent[path][1] != self._stamp(path)
            }
        return list(stamps.values())

    def note_returned(self, paths: list[str]) -> None:
        if paths:
            record = self._record(_RETURNED)
            files = {p: s for p, s in _files_of(record).items() if s[1] == self._stamp(p)}
            files |= {path: (None, self._stamp(path)) for path in paths}
            write_record(record, _VERSION, {"files": files})

    def forget(self, absent: list[str]) -> None:
        """Remove our untouched copies of what a call names and the caller no longer has."""
        for top in (top for top in absent if self._stamp(top)):
            for sent in self._all_sent():
                for path in sorted(sent, reverse=True):
                    if f"{path}/".startswith(f"{top}/") and sent[path][1] == self._stamp(path):
                        self._remove(self.place(path), self.place(top).parent)

    def _make_room(self, place: Path, stamp: Stamp) -> None:
        """Remove a folder that a file or a link replaces. rsync leaves one that is not empty."""
        is_folder = not stat.S_ISDIR(stamp[0]) and place.is_dir()
        if is_folder and place.resolve() == place:
            shutil.rmtree(place, ignore_errors=True)  # `_check_kind` reports a failure

    def _check_kind(self, path: str, stamp: Stamp) -> None:
        here = self._stamp(path)
        if here and stat.S_IFMT(here[0]) != stat.S_IFMT(stamp[0]):
            raise DebuggerError(
                "tool_failed",
                f"{path} could not replace what the Mac has in its place, so nothing was run.",
                f"Remove {self.place(path)} on the Mac, and try again.",
            )

    def _keep_order(self, arrived: dict[str, Stamp]) -> None:
        """Date new files so that each is newer than a program only if it is so for the caller."""
        times = {path: stamp[2] for path, stamp in arrived.items() if stat.S_ISREG(stamp[0])}
        executables = (path for path in times if arrived[path][0] & stat.S_IXUSR)
        programs = sorted(times[path] for path in executables if is_binary(self.place(path)))
        programs, now = programs[-_ORDERED_PROGRAMS:], time.time_ns()
        for path, modified in times.items() if programs else ():
            at = now + _ORDER_STEP_NS * sum(modified > built for built in programs)
            with contextlib.suppress(OSError):
                os.utime(self.place(path), ns=(at, at))

    def _all_sent(self) -> Iterator[dict[str, Any]]:
        return map(_files_of, self.folder.parent.glob(f"{self.folder.name}-*.json"))

    def _record(self, top: str) -> Path:
        return self.folder.with_name(f"{self.folder.name}-{short_hash(top)}.json")

    def _stamp(self, original: str) -> Stamp | None:
        try:
            return _stamp_of(os.lstat(f"{self.folder}{original}"))
        except OSError:
            return None

    def _remove(self, path: Path, top: Path) -> None:
        if path.parent.resolve() != path.parent:  # a link now leads somewhere else
            return
        with contextlib.suppress(OSError):  # it has gone, or its folder is not empty
            if path.is_dir() and not path.is_symlink():
                path.rmdir()
            else:
                path.unlink()
            while (path := path.parent).is_relative_to(top) and path != top:
                path.rmdir()


def mirror_folder(name: str) -> str:
    assert re.fullmatch("[0-9a-f]+", name), name
    return f"projects/{name}"


def hide_outer_repository() -> None:
    """Stop git from taking a repository in the Mac's home folder for the project's own."""
    os.environ[CEILING_VARIABLE] = str((Path.home() / FOLDER).resolve())


def _stamp_of(status: os.stat_result) -> Stamp:
    if stat.S_ISDIR(status.st_mode):
        return [status.st_mode]
    return [status.st_mode, status.st_size, status.st_mtime_ns]


def _callers_stamp(status: os.stat_result) -> Stamp:
    """Add the change time, which shows an edit that kept the size and the modification time."""
    return [*_stamp_of(status), status.st_ctime_ns]


def _files_of(record: Path) -> dict[str, Any]:
    """Read each file's two stamps, the caller's and the Mac's, by its path on the caller's side."""
    files: dict[str, Any] = (read_record(record, _VERSION) or {}).get("files", {})
    return files
