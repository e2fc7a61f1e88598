"""The private folder that holds everything we keep."""

import contextlib
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from .errors import DebuggerError
from .log.writer import LogWriter
from .scope import Scope
from .text import one_line

_ID = re.compile(r"[a-z][0-9a-f]{3,16}")
_MAX_SOCKET_PATH_BYTES = 99
FETCHED_AREA = "fetched"  # files brought back from a remote Mac
VERDICTS = "verdicts"  # in the folder of each project that has had one
# Where `save_details` stores text, and the first letter of its ids.
AREA = "details"
PREFIX = "d"
_BATCH_LINES = 2000


def short_hash(text: str) -> str:
    import hashlib

    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:12]


@dataclass(frozen=True)
class Store:
    root: Path

    @classmethod
    def at(cls, home: str | None) -> Self:
        if not home:
            import platformdirs

            home = platformdirs.user_state_dir("device-debugger")
        return cls(Path(os.path.expanduser(home)).absolute())  # noqa: PTH111 (never raises)

    def area(self, name: str) -> Path:
        """A top-level folder, made on first use."""
        folder = self.root / name
        if not folder.is_dir():
            self.root.mkdir(mode=0o700, parents=True, exist_ok=True)
            # A folder that holds the user's other files keeps the mode they gave it.
            if not any(self.root.iterdir()):
                self.root.chmod(0o700)
            folder.mkdir(mode=0o700, exist_ok=True)
        return folder

    def without_spaces(self) -> "Store":
        """Return this store or, if its path has a space, a companion whose path has none.

        Builds go there, since projects' scripts often leave $BUILD_DIR unquoted.
        """
        if not _has_space(self.root):
            return self
        import platformdirs

        cache = platformdirs.user_cache_path("device-debugger")
        # Not /tmp, from which macOS deletes single files after three days.
        parent = _private_temp_folder("/var/tmp") if _has_space(cache) else cache
        return Store(parent / short_hash(str(self.root)))

    def project_folder(self, project_root: Path) -> Path:
        """Return the folder for what is stored about one checkout."""
        self.area("projects")
        folder = self.project_path(project_root)
        folder.mkdir(mode=0o700, exist_ok=True)
        return folder

    def project_path(self, project_root: Path) -> Path:
        """Return where `project_folder` is, without making it."""
        return self.root / "projects" / short_hash(str(project_root))

    def has_verdicts(self, project_root: Path) -> bool:
        return (self.project_path(project_root) / VERDICTS).is_dir()

    def new_entry(self, area: str, prefix: str) -> Path:
        """A new folder whose name is a short id: one letter for its kind, then hex digits."""
        digits = 4
        while True:
            folder = self.area(area) / (prefix + os.urandom(8).hex()[:digits])
            try:
                folder.mkdir(mode=0o700)
            except FileExistsError:
                digits = min(digits + 1, 16)
            else:
                return folder

    def entry(self, area: str, entry_id: str) -> Path:
        """Return the path for an id from a caller. No id can lead outside the store."""
        if not _ID.fullmatch(entry_id):
            raise DebuggerError(
                "invalid_input",
                f"{one_line(entry_id, 60)!r} is not an id.",
                "Pass an id as a reply gave it, such as c7f3a.",
            )
        return self.root / area / entry_id

    def entries(self, area: str, prefix: str = "") -> list[Path]:
        folder = self.root / area
        names = os.listdir(folder) if folder.is_dir() else []  # noqa: PTH208 (a hot path)
        return [folder / name for name in names if name.startswith(prefix) and _ID.fullmatch(name)]

    def socket_path(self, name: str) -> Path:
        """A path for an owner-only unix socket, short enough for macOS."""
        path = self.area("sockets") / name
        if len(os.fsencode(path)) <= _MAX_SOCKET_PATH_BYTES:
            return path
        return _private_temp_folder() / f"{short_hash(str(self.root))}-{name}"

    @contextlib.contextmanager
    def lock(self, name: str, scope: Scope, doing: str) -> Iterator[None]:
        """Exclude other calls, in any process, that lock the same name."""
        import filelock

        lock = filelock.FileLock(self.area("locks") / short_hash(name), mode=0o600)
        for _ in scope.polls():
            with contextlib.suppress(filelock.Timeout):
                lock.acquire(timeout=0)
                break
        else:
            raise busy(doing)
        try:
            yield
        finally:
            lock.release()


def busy(doing: str) -> DebuggerError:
    return DebuggerError(
        "busy", f"Another call is still {doing}.", "Try again, or raise timeout_s to wait longer."
    )


def save_details(store: Store, text: str) -> str:
    """Store the full text behind a summary as a log that `details` can page. Returns its id."""
    folder = store.new_entry(AREA, PREFIX)
    lines = text.removesuffix("\n").encode(errors="replace").split(b"\n")
    writer = LogWriter(folder)
    try:
        for start in range(0, len(lines), _BATCH_LINES):
            writer.append(b"\n".join(lines[start : start + _BATCH_LINES]) + b"\n")
    finally:
        writer.close()
    return folder.name


def _has_space(path: Path) -> bool:
    return bool(re.search(r"\s", f"{path}{path.resolve()}"))


def _private_temp_folder(parent: str = "/tmp") -> Path:
    # Not $TMPDIR, which on macOS is itself half of the limit.
    folder = Path(parent, f"device-debugger-{os.getuid()}")
    folder.mkdir(mode=0o700, exist_ok=True)
    status = folder.lstat()
    if status.st_uid != os.getuid() or status.st_mode & 0o077:
        raise DebuggerError(
            "denied",
            f"{folder} is not private to you, and the store's own path cannot be used.",
            "Remove that folder, or set DEVICE_DEBUGGER_HOME to a short path with no space.",
        )
    return folder
