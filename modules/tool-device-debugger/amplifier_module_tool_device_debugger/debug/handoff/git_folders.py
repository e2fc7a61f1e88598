"""Finding the folders that belong to git. What is put there can run unseen, as a hook does."""

import contextlib
import os
from collections.abc import Collection
from pathlib import Path

_MAX_POINTER_BYTES = 8192


def is_git_listing(names: Collection[str]) -> bool:
    """Recognise git's folder by its entries, since a link or a .git file can give it any name."""
    return "HEAD" in names and ("commondir" in names or {"objects", "refs"} <= set(names))


def is_git_name(name: str) -> bool:
    return name.casefold() == ".git"  # macOS ignores case


def belongs_to_git(root: Path, path: Path) -> bool:
    """Say whether a path leads to or through a git folder of the project, following links."""
    for step in (path, *path.parents):
        real = _real(step)
        if is_git_name(step.name) and _real(step.parent).is_relative_to(root):
            return True
        for folder in (real, *real.parents):
            if folder.is_relative_to(root) and _is_git_folder(folder):
                return True
    return False


def holds_git(folder: Path) -> bool:
    for _, folders, files in os.walk(folder):
        if is_git_listing(names := folders + files) or any(map(is_git_name, names)):
            return True
    return False


def outer_git_folders(root: Path) -> set[Path]:
    """Find git's folders outside the project, as a subfolder, worktree or submodule has."""
    marks = (folder / ".git" for folder in (root, *root.parents))
    if not (mark := next(filter(os.path.exists, marks), None)):
        return set()
    own = _follow(mark) or _real(mark)
    shared = _follow(own / "commondir") or own
    return {folder for folder in (own, shared) if not folder.is_relative_to(root)}


def _is_git_folder(folder: Path) -> bool:
    with contextlib.suppress(OSError):
        return is_git_name(folder.name) or is_git_listing([one.name for one in folder.iterdir()])
    return False


def _follow(pointer: Path) -> Path | None:
    """Return the folder that a .git or commondir file names."""
    with contextlib.suppress(OSError, ValueError):
        if pointer.is_file() and pointer.stat().st_size < _MAX_POINTER_BYTES:
            text = os.fsdecode(pointer.read_bytes())
            return _real(pointer.parent / text.removeprefix("gitdir:").strip())
    return None


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))  # unlike Path.resolve, it bears a loop of links
