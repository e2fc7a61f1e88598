"""What both ends agree on: where our files lie on the Mac, and which version this is."""

import functools
import hashlib
import os
from pathlib import Path

FOLDER = ".device-debugger-remote"  # in the Mac user's home. Nothing outside it is ever deleted.
MARK = "@device-debugger"  # starts our lines, among whatever a login shell prints
PACKAGE_FOLDER = Path(__file__).parents[1]


def package_files() -> list[str]:
    """List the package's files, relative to its parent folder."""
    found = []
    for folder, folders, files in os.walk(PACKAGE_FOLDER):
        folders[:] = [name for name in folders if name != "__pycache__"]
        inside = os.path.relpath(folder, PACKAGE_FOLDER.parent)
        found += [f"{inside}/{name}" for name in files if not name.startswith(".")]
    return sorted(found)


def code_version() -> str:
    """Hash the code, since two checkouts can differ and share a version number."""
    digest = hashlib.sha256()
    for name in package_files():
        digest.update(f"{name}\0".encode() + (PACKAGE_FOLDER.parent / name).read_bytes())
    return digest.hexdigest()[:12]


@functools.cache
def code_stamp() -> int:
    """Return a number that changes with the code, and is cheap enough for every process."""
    parent = PACKAGE_FOLDER.parent
    return sum(os.stat(f"{parent}/{name}").st_mtime_ns for name in package_files())  # noqa: PTH116
