"""A phone app's files. Only the data container of an app signed for development is open."""

from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from ...core.errors import DebuggerError
from ...tools.phone_files import PhoneFiles
from ..abilities.containers import ContainerPath, Containers, FileEntry
from .choosing import files_on


class DeviceContainers(Containers):
    def entries(self, place: ContainerPath) -> Iterator[FileEntry]:
        for file in self._files(place).walk(_remote(place)):
            yield FileEntry(file.path[1:], file.kind, file.size if file.kind == "file" else None)

    def pull(self, place: ContainerPath, destination: Path) -> None:
        files, root, copies = self._files(place), _remote(place), {}
        found = list(files.walk(root))
        if found and found[0].path == root and found[0].kind == "link":
            raise DebuggerError(
                "unsupported", f"{place.path} is a link.", "Pull the file that it leads to."
            )
        if not found or found[0].path != root:
            destination.mkdir()
        for file in found:
            local = destination / PurePosixPath(file.path).relative_to(root)
            if file.kind == "folder":
                local.mkdir()
            elif file.kind == "file":
                copies[file.path] = local
        files.pull(copies)

    def push(self, source: Path, place: ContainerPath) -> None:
        root = PurePosixPath(_remote(place))
        every = (path for path in (source, *source.rglob("*")) if path.is_dir() or path.is_file())
        self._files(place).push({str(root / path.relative_to(source)): path for path in every})

    def _files(self, place: ContainerPath) -> PhoneFiles:
        if place.container != "data":
            raise DebuggerError(
                "unsupported",
                f"A phone opens only an app's data container, not {place.container}.",
                "Leave out what, or use a simulator.",
            )
        return files_on(self.call, self.target, place.bundle_id)


def _remote(place: ContainerPath) -> str:
    return str("/" / place.path)
