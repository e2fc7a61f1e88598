"""A project's copy on the Mac. Each file lies at its own absolute path, below a folder of ours."""

import contextlib
import os
import re
from dataclasses import dataclass
from pathlib import Path

from ..core.errors import DebuggerError
from ..core.files import read_record, write_record
from ..core.store import short_hash
from .layout import FOLDER
from .trees import Stamp, stamp_of

_VERSION = 1


def mirror_folder(name: str) -> str:
    assert re.fullmatch("[0-9a-f]+", name), name
    return f"projects/{name}"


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

    def is_current(self, top: str, digest: str) -> bool:
        """Whether neither side has changed a file of this tree since it was sent."""
        record = read_record(self._record(top), _VERSION) or {}
        return record.get("digest") == digest and all(
            self._stamp(path) == here for path, (_, here) in record["files"].items()
        )

    def plan(self, top: str, stamps: dict[str, Stamp]) -> list[str]:
        """Remove what we once sent and is now gone, and list what must be sent.

        What the Mac made itself, such as Pods or a build folder, is left alone.
        """
        sent = (read_record(self._record(top), _VERSION) or {}).get("files", {})
        for path in sorted(sent.keys() - stamps.keys(), reverse=True):
            self._remove(self.place(path), self.place(top))
        needed = [p for p, there in stamps.items() if sent.get(p) != [there, self._stamp(p)]]
        # Listed before they come, so that a sync that is cut short leaves no file unaccounted for.
        files = {path: sent.get(path) for path in stamps} | dict.fromkeys(needed, (None, None))
        write_record(self._record(top), _VERSION, {"digest": None, "files": files})
        return needed

    def commit(self, top: str, stamps: dict[str, Stamp], digest: str) -> None:
        files = {path: (there, self._stamp(path)) for path, there in stamps.items()}
        write_record(self._record(top), _VERSION, {"digest": digest, "files": files})

    def made_here(self, files: list[Path]) -> list[Path]:
        """Those that are not simply what was sent."""
        stamps = {str(file).removeprefix(str(self.folder)): file for file in files}
        for record in self.folder.parent.glob(f"{self.folder.name}-*.json") if files else ():
            sent = (read_record(record, _VERSION) or {}).get("files", {})
            stamps = {
                path: file
                for path, file in stamps.items()
                if path not in sent or sent[path][1] != self._stamp(path)
            }
        return list(stamps.values())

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
