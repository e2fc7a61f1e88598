"""A project's copy on the Mac. Each file lies at its own absolute path, below a folder of ours."""

import contextlib
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..core.errors import DebuggerError
from ..core.files import read_record, write_record
from ..core.store import short_hash
from ..tools.git import CEILING_VARIABLE
from .layout import FOLDER
from .trees import Stamp, stamp_of

_VERSION = 1
_RETURNED = "returned"  # a record like a tree's, of the files that went the other way


def mirror_folder(name: str) -> str:
    assert re.fullmatch("[0-9a-f]+", name), name
    return f"projects/{name}"


def _files_of(record: Path) -> dict[str, Any]:
    """Each file's stamps, the caller's and the Mac's, by its path on the caller's side."""
    files: dict[str, Any] = (read_record(record, _VERSION) or {}).get("files", {})
    return files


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
        """The digest of this tree as it was sent, unless a file of it has changed here since."""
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
        # Listed before they come, so that a sync that is cut short leaves no file unaccounted for.
        files = {path: sent.get(path) for path in stamps} | dict.fromkeys(needed, (None, None))
        write_record(self._record(top), _VERSION, {"digest": None, "files": files})
        return needed

    def commit(self, top: str, stamps: dict[str, Stamp], digest: str) -> None:
        # A file that was not sent keeps its stamp, so that a change made meanwhile is noticed.
        planned = _files_of(self._record(top))
        files = {
            path: (there, planned.get(path, (None, None))[1] or self._stamp(path))
            for path, there in stamps.items()
        }
        write_record(self._record(top), _VERSION, {"digest": digest, "files": files})

    def made_here(self, files: list[Path]) -> list[Path]:
        """Those that are not simply what was sent."""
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

    def _all_sent(self) -> Iterator[dict[str, Any]]:
        return map(_files_of, self.folder.parent.glob(f"{self.folder.name}-*.json"))

    def _record(self, top: str) -> Path:
        return self.folder.with_name(f"{self.folder.name}-{short_hash(top)}.json")

    def _stamp(self, original: str) -> Stamp | None:
        try:
            return stamp_of(os.lstat(f"{self.folder}{original}"))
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


def hide_outer_repository() -> None:
    """A home folder that is kept in git is not the repository of the projects that are sent."""
    os.environ[CEILING_VARIABLE] = str((Path.home() / FOLDER).resolve())
