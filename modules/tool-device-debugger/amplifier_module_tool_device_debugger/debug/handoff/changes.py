"""Which of a project's files changed while an agent worked, whatever it told us."""

import contextlib
import os
import re
from collections import deque
from pathlib import Path

_MAX_ENTRIES = 100_000
# These change when somebody only looks: in Finder, in Xcode, or with `git status`.
_RESTLESS = re.compile(
    r"(?:.*/)?(?:\.DS_Store|xcuserdata|Index\.noindex"
    r"|\.git/(?:.*/)?(?:index|objects|FETCH_HEAD|fsmonitor--daemon.*|[^/]*\.lock))"
)


class Snapshot:
    """The times and sizes of the files under a folder. Git's ignored files count too."""

    def __init__(self, root: Path, store: Path) -> None:
        self._stamps: dict[str, tuple[int, int, int]] = {}
        skipped, pending, count = str(store.resolve()), deque([""]), 0
        # Breadth first, so that the limit falls on deep folders, such as those of dependencies.
        while pending and count < _MAX_ENTRIES:
            prefix = pending.popleft()
            with contextlib.suppress(OSError), os.scandir(root / prefix) as entries:
                for entry in entries:
                    count += 1
                    if entry.path == skipped or _RESTLESS.fullmatch(name := prefix + entry.name):
                        continue
                    if entry.is_dir(follow_symlinks=False):
                        pending.append(f"{name}/")
                        continue
                    with contextlib.suppress(OSError):
                        status = entry.stat(follow_symlinks=False)
                        self._stamps[name] = (status.st_ctime_ns, status.st_ino, status.st_size)
        self.unread = set(pending)  # the folders beyond the limit

    def differences(self, later: "Snapshot") -> list[str]:
        """Name the files that were changed, added or removed, in the folders that both read."""
        unread = self.unread | later.unread
        names = {name for name, _ in self._stamps.items() ^ later._stamps.items()}
        return sorted(
            name
            for name in names
            if not any(f"{folder}/" in unread for folder in Path(name).parents)
        )


def is_in_git_folder(relative: Path) -> bool:
    """Say whether a path is in .git (in any case, for macOS), where hooks run unseen."""
    return ".git" in map(str.casefold, relative.parts)
