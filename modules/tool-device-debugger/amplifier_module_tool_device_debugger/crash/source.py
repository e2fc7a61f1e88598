"""The source around a frame. A report can name any path, so only the project's files are read."""

import os
from pathlib import Path, PurePosixPath

from ..core.errors import DebuggerError
from ..core.files import read_user_file
from ..core.project import Project
from ..core.text import clean, cut, decode_saved
from .contract import Source

_MAX_FILE_BYTES = 8 * 2**20
_LINE_CHARS = 140
_MAX_FOLDERS = 20_000
_SKIPPED = frozenset({"node_modules", "DerivedData", "__pycache__"})


def source_around(
    project: Project, file: str | None, line: int | None, context: int = 2
) -> Source | None:
    """None when the file is not in the project, or has no such line."""
    if not file or not line or line < 1 or not (path := locate(project, file)):
        return None
    try:
        rows = decode_saved(read_user_file(path, _MAX_FILE_BYTES)).removesuffix("\n").split("\n")
    except (DebuggerError, OSError):
        return None
    if line > len(rows):
        return None
    numbers = range(max(1, line - context), min(len(rows), line + context) + 1)
    return Source(
        file=project.relative(path),
        line=line,
        lines=[(number, cut(clean(rows[number - 1]).rstrip(), _LINE_CHARS)) for number in numbers],
    )


def locate(project: Project, file: str) -> Path | None:
    """The project's file that debug information or a report means, when exactly one fits.

    Reports often give a bare name, and a build from another checkout gives that checkout's path.
    """
    if clean(file) != file:  # a NUL or half of a surrogate pair can be in no path
        return None
    exact = Path(os.path.realpath(project.root / file))
    if os.path.isfile(exact):  # noqa: PTH113 (never raises)
        return exact if exact.is_relative_to(project.root) else None
    wanted = PurePosixPath(file).parts
    fitting = [
        path
        for path in _named(project.root, wanted[-1] if wanted else "")
        if _ends_alike(path.relative_to(project.root).parts, wanted)
        and path.resolve().is_relative_to(project.root)
    ]
    return fitting[0] if len(fitting) == 1 else None


def _ends_alike(ours: tuple[str, ...], theirs: tuple[str, ...]) -> bool:
    shared = min(len(ours), len(theirs))
    return ours[-shared:] == theirs[-shared:]


def _named(root: Path, name: str) -> list[Path]:
    found = []
    for count, (folder, folders, files) in enumerate(os.walk(root)):
        if count > _MAX_FOLDERS:
            return []  # a namesake could be in what was not searched
        folders[:] = [each for each in folders if each[0] != "." and each not in _SKIPPED]
        if name in files:
            found.append(Path(folder, name))
    return found
