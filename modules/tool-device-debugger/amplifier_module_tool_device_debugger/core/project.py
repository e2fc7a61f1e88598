"""Finding the project that a call is about, and resolving paths in it."""

import os
import stat
from dataclasses import dataclass
from pathlib import Path

from .errors import DebuggerError
from .text import one_line

_SETTINGS_FILES = (".device-debugger.json", ".xcodebug.json")
CONTAINER_SUFFIXES = (".xcworkspace", ".xcodeproj")
DISTRIBUTION = "amplifier-module-tool-device-debugger"  # the name that this package installs under


@dataclass(frozen=True)
class Project:
    root: Path
    start: Path  # the caller's working directory, or the folder they named
    container: Path | None = None  # only when the call named one
    settings_file: Path | None = None

    def path(self, text: str) -> Path:
        """Resolve a caller's path against `start`, or against `root` if it exists only there."""
        near = absolute(text, self.start)
        far = absolute(text, self.root)
        return far if not os.path.lexists(near) and os.path.lexists(far) else near

    def relative(self, path: str | Path) -> str:
        """Format a path for a reply: relative if it is inside the project."""
        path = Path(path)
        return str(path.relative_to(self.root) if path.is_relative_to(self.root) else path)


def absolute(text: str, base: Path) -> Path:
    # Symlinks stay: a virtual environment's python is one, and works only by that name.
    return Path(os.path.normpath(base / os.path.expanduser(text)))  # noqa: PTH111 (never raises)


def find_project(working_dir: Path, named: str | None) -> Project:
    start = Path(os.path.realpath(absolute(named or ".", working_dir)))
    if not os.path.isdir(start):  # noqa: PTH112 (never raises)
        raise DebuggerError(
            "not_found",
            f"The project {one_line(str(start))} is not a folder.",
            "Pass project as a folder, an .xcworkspace or an .xcodeproj.",
        )
    container = start if start.suffix in CONTAINER_SUFFIXES else None
    start = start.parent if container else start
    folders = _up_to_repository(start)
    for folder in folders:
        for name in _SETTINGS_FILES:
            if _holds(folder, name) and not _is_untrusted(folder / name):
                return Project(folder, start, container, folder / name)
    if named:
        return Project(start, start, container)
    in_repository = _holds(folders[-1], ".git")
    root = next(filter(_holds_container, folders), folders[-1] if in_repository else start)
    return Project(root, start, container)


def _up_to_repository(start: Path) -> list[Path]:
    folders = []
    for folder in (start, *start.parents):
        folders.append(folder)
        if _holds(folder, ".git"):
            break
    return folders


def _holds(folder: Path, name: str) -> bool:
    return os.access(f"{folder}/{name}", os.F_OK)  # several times quicker than Path.exists


def _holds_container(folder: Path) -> bool:
    try:
        names = os.listdir(folder)  # noqa: PTH208 (every call comes here, for every folder above)
        return any(name.endswith(CONTAINER_SUFFIXES) for name in names)
    except OSError:
        return False


def _is_untrusted(file: Path) -> bool:
    """Detect another user's file in a folder like /tmp. Settings can run commands."""
    return bool(file.parent.stat().st_mode & stat.S_IWOTH) and file.stat().st_uid != os.getuid()
