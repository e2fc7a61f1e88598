"""Short texts that change when a file or a folder does."""

import hashlib
import os
import stat
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

ABSENT = "absent"
_HASHED_BYTES = 16 * 2**20


def metadata_of(path: str | Path) -> str:
    """The change time is in it because, unlike the modification time, no tool can set it back."""
    try:
        status = os.stat(path)  # noqa: PTH116 (a hot path)
    except OSError:
        return ABSENT
    return f"{status.st_ctime_ns}-{status.st_mtime_ns}-{status.st_size}"


def contents_of(path: Path) -> str:
    """The same for a file that a generator has rewritten unchanged."""
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            return "not a file"
        if status.st_size > _HASHED_BYTES:
            return metadata_of(path)
        return hashlib.sha256(path.read_bytes()).hexdigest()[:20] + f"-{status.st_mode & 0o111}"
    except OSError:
        return metadata_of(path)


def digest_of(files: Iterable[str]) -> str:
    text = "\n".join(f"{file} {metadata_of(file)}" for file in sorted(files))
    return hashlib.sha256(os.fsencode(text)).hexdigest()[:20]


def files_under(
    folder: str | Path, skips: Callable[[str], bool] = lambda _: False
) -> Iterator[str]:
    """`skips` is asked about each name. Links to folders are not followed."""
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not skips(name)]
        yield from (f"{parent}/{name}" for name in names if not skips(name))
