"""A simulator app's files, which are on this Mac's disk."""

import functools
import shutil
from collections import deque
from collections.abc import Iterator
from pathlib import Path

from ...core.errors import DebuggerError
from ...tools.simctl.apps import container_of, list_apps
from ...tools.simctl.runner import Simctl
from ..abilities.apps import ContainerPath, Containers, FileEntry
from .listing import require_bundle


class SimulatorContainers(Containers):
    @functools.cached_property
    def _roots(self) -> dict[tuple[str, str], Path]:
        return {}  # for this one call: a reinstall moves them

    def local_root(self, place: ContainerPath) -> Path:
        key = (place.bundle_id, place.container)
        if key not in self._roots:
            root = container_of(Simctl.of(self.call), self.target.id, *key)
            if root is None:
                raise self._no_container(place)
            self._roots[key] = root.resolve()
        return self._roots[key]

    def entries(self, place: ContainerPath) -> Iterator[FileEntry]:
        root, start = self.local_root(place), self._existing(place)
        waiting = deque(sorted(start.iterdir()) if start.is_dir() else [start])
        while waiting:
            self.call.scope.check("listing the container")
            path = waiting.popleft()
            name = str(path.relative_to(root))
            try:
                if path.is_symlink():
                    yield FileEntry(name, "link")
                elif path.is_dir():
                    waiting += sorted(path.iterdir())
                    yield FileEntry(name, "folder")
                else:
                    yield FileEntry(name, "file", path.stat().st_size)
            except FileNotFoundError:  # the app is running, and removed it
                continue

    def pull(self, place: ContainerPath, destination: Path) -> None:
        source = self._existing(place)
        if source.is_dir():
            shutil.copytree(source, destination, symlinks=True, ignore=self._special_files)
        else:
            shutil.copy2(source, destination)

    def push(self, source: Path, place: ContainerPath) -> None:
        destination = self._inside(place)
        if source.is_dir():
            destination.mkdir(parents=True, exist_ok=True)
            for child in source.iterdir():
                self.call.scope.check("copying into the container")
                self.push(
                    child, ContainerPath(place.bundle_id, place.container, place.path / child.name)
                )
        else:
            destination.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, destination)

    def _special_files(self, folder: str, names: list[str]) -> list[str]:
        """Name the sockets and pipes, which cannot be copied."""
        self.call.scope.check("copying from the container")
        return [n for n in names if Path(folder, n).is_socket() or Path(folder, n).is_fifo()]

    def _inside(self, place: ContainerPath) -> Path:
        root = self.local_root(place)
        path = (root / place.path).resolve()
        if not path.is_relative_to(root):
            raise DebuggerError(
                "denied",
                f"{place.path} is a link that leads out of the container.",
                "Name a path inside it.",
            )
        return path

    def _existing(self, place: ContainerPath) -> Path:
        path = self._inside(place)
        if not path.exists():
            raise DebuggerError(
                "not_found",
                f"There is no {place.path} in the {place.container} container of "
                f"{place.bundle_id}.",
                "action=list shows what is there.",
            )
        return path

    def _no_container(self, place: ContainerPath) -> DebuggerError:
        require_bundle(self.call, self.target, place.bundle_id)
        listed = list_apps(Simctl.of(self.call), self.target.id)
        groups = [group for b in listed if b.bundle_id == place.bundle_id for group in b.groups]
        others = [name for name in ("data", "app", *groups) if name != place.container]
        return DebuggerError(
            "not_found",
            f"{place.bundle_id} has no container {place.container}.",
            f"Pass what as one of: {', '.join(others)}.",
        )
