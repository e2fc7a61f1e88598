"""On the Mac: running each call only once, and translating the paths in it and its reply."""

import base64
import contextlib
import os
import re
import shlex
import time
from collections.abc import Callable
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path

from ..core.documents import Json, Place
from ..core.errors import DebuggerError
from ..core.files import read_record, write_record
from ..core.processes import ProcessId
from ..core.roles import Role, map_by_role
from ..core.text import open_quote
from .layout import FOLDER
from .mirror import Mirror

_VERSION = 1
_KEPT_S = 8 * 24 * 3600  # longer than any call may last
_REPLY_KEPT_S = 3600
_POLL_S = 0.05
_CHUNK_BYTES = 4 * 2**20


@dataclass(frozen=True)
class JournalEntry:
    """The Mac's record of one call, which stops it running twice if it is sent again."""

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
        """Do the work and return its result, or wait for that of an earlier connection."""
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


def forget_old_calls() -> None:
    """Delete old records. Replies go first, since they are larger and may hold private text."""
    _folder().mkdir(parents=True, exist_ok=True)
    for file in _folder().iterdir():
        with contextlib.suppress(OSError):
            kept_s = _REPLY_KEPT_S if file.suffix == ".reply" else _KEPT_S
            if file.stat().st_mtime < time.time() - kept_s:
                file.unlink()


def with_prefix(role: Role, text: str, folder: str, prefix: str) -> str:
    """Put `prefix` before each mention of a folder, but not of one whose name only starts so."""
    quoted = shlex.quote(prefix)

    def prefixed(found: re.Match[str]) -> str:
        if Role.SHELL not in role or quoted == prefix:
            return prefix + found[0]
        # A space in the Mac's home must not turn `rm -r PROJECT/x` into two paths.
        quote = open_quote(text[: found.start()])
        return f"{quote}{quoted}{quote}{found[0]}"

    return re.sub(rf"(?<![\w./-]){re.escape(folder)}(?![\w.-])", prefixed, text)


def for_caller(
    reply: Json, annotation: object, mirror: Mirror, root: Path, store: Path, host: str
) -> Json:
    """Translate a reply's paths for the caller, and list the files to bring back.

    A file goes to its `original` place if it has one, and otherwise to the caller's store.
    """
    prefix = str(mirror.folder)
    originals: dict[Path, str | None] = {}

    def change(text: str, role: Role, place: Place) -> str:
        if Role.PATH not in role or "\0" in text:
            return text.replace(prefix, "")
        key, path = place[-1], Path(os.path.normpath(root / text))
        # A log goes on growing, so a copy would mislead; `logs` reads it.
        is_file = os.path.isfile(path) and key != "log_path"  # noqa: PTH113 (never raises)
        wanted = [path] if is_file else []
        if key == "local_path" and not is_file:
            wanted = list(filter(Path.is_file, path.rglob("*")))
        elif key == "markdown_path":
            wanted += path.with_suffix(".images").glob("*")
        if path.is_relative_to(mirror.folder):
            made = mirror.made_here(wanted)
            originals.update({file: str(file).removeprefix(prefix) for file in made})
            return text.replace(prefix, "")
        if is_file and path.is_relative_to(store):
            originals.update(dict.fromkeys(wanted))
            return text
        return f"{host}:{text}" if text.startswith("/") else text

    shown = map_by_role(reply, annotation, change)
    mirror.note_returned([original for original in originals.values() if original])
    files = [
        {"path": str(path), "size": path.stat().st_size, "original": original}
        for path, original in originals.items()
    ]
    return {"reply": shown, "files": files}


def with_starts(files: list[Json]) -> list[Json]:
    """Add the contents of small files to the reply, which saves a round trip for each."""
    sizes = accumulate(file["size"] for file in files)
    return [
        file | {"start": chunk_of(file["path"], 0) if total <= _CHUNK_BYTES else ""}
        for file, total in zip(files, sizes, strict=True)
    ]


def chunk_of(path: str, offset: int) -> str:
    with Path(path).open("rb") as file:
        file.seek(offset)
        return base64.b64encode(file.read(_CHUNK_BYTES)).decode()


def _folder() -> Path:
    return Path.home() / FOLDER / "calls"
