"""Which of a project's files changed while an agent worked, whatever it told us."""

import contextlib
import os
import re
from collections import deque
from pathlib import Path

from .git_folders import is_git_listing, is_git_name, outer_git_folders

_MAX_ENTRIES = 100_000
# These change when somebody only looks: in Finder, in Xcode, or with `git status`.
_RESTLESS = (".DS_Store", "Index.noindex")
_RESTLESS_IN_GIT = re.compile(r"index|sharedindex\..*|objects|lfs|FETCH_HEAD|fsmonitor--daemon.*")
# All that is watched in a git folder outside the project, which may hold other worktrees.
_OUTER_GIT = ("HEAD", "config", "config.worktree", "hooks", "info", "refs", "packed-refs")


class Snapshot:
    """The times and sizes of the files under a folder. Git's ignored files count too."""

    def __init__(self, root: Path, store: Path) -> None:
        self._root, self._store = root, str(store.resolve())
        self._stamps: dict[str, tuple[int, ...]] = {}
        self._in_git: set[str] = set()
        self._outer = {f"{os.path.relpath(one, root)}/" for one in outer_git_folders(root)}
        # Breadth first, so that the limit falls on deep folders, such as those of dependencies.
        self._pending = deque([("", False), *((prefix, True) for prefix in self._outer)])
        count = 0
        while self._pending and count < _MAX_ENTRIES:
            with contextlib.suppress(OSError):
                count += self._read(*self._pending.popleft())
        self.unread = {prefix for prefix, _ in self._pending}  # the folders beyond the limit

    def differences(self, later: "Snapshot", only_git: bool = False) -> list[str]:
        """Name the files that were changed, added or removed, in the folders that both read."""
        unread = self.unread | later.unread
        names = {name for name, _ in self._stamps.items() ^ later._stamps.items()}
        if only_git:
            names &= self._in_git | later._in_git
        return sorted(
            name
            for name in names
            if not any(f"{folder}/" in unread for folder in Path(name).parents)
        )

    def _read(self, prefix: str, is_in_git: bool) -> int:
        """Stamp one folder's files and queue its folders. Return how many entries it has."""
        with os.scandir(self._root / prefix) as listing:
            entries = {entry.name: entry for entry in listing}
        is_git_top = is_git_name(Path(prefix).name) or is_git_listing(entries)
        for name, entry in entries.items():
            is_gits = is_in_git or is_git_top or is_git_name(name)
            if (
                entry.path == self._store
                or name in _RESTLESS
                or (is_gits and name.endswith(".lock"))
                or (is_git_top and _RESTLESS_IN_GIT.fullmatch(name))
                or (prefix in self._outer and name not in _OUTER_GIT)
            ):
                continue
            if entry.is_dir(follow_symlinks=False):
                self._pending.append((f"{prefix}{name}/", is_gits))
            elif "/xcuserdata/" not in f"/{prefix}" or name.endswith(".xcscheme"):
                with contextlib.suppress(OSError):
                    self._stamps[prefix + name] = self._stamp(entry)
                    if is_gits:
                        self._in_git.add(prefix + name)
        return len(entries)

    def _stamp(self, entry: os.DirEntry[str]) -> tuple[int, ...]:
        """A link to a file outside the project is stamped with that file, which is not scanned."""
        is_far = (
            entry.is_symlink()
            and os.path.isfile(entry)  # noqa: PTH113 (never raises)
            and not Path(entry).resolve().is_relative_to(self._root)
        )
        status = entry.stat(follow_symlinks=is_far)
        return status.st_ctime_ns, status.st_mtime_ns, status.st_ino, status.st_size
