"""An app's own files."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Literal

from .ability import Ability


@dataclass(frozen=True)
class ContainerPath:
    bundle_id: str
    container: str  # data, app, or an app group's id
    path: PurePosixPath  # relative, and with no ".."


@dataclass(frozen=True)
class FileEntry:
    path: str  # from the container's root
    kind: Literal["file", "folder", "link"]
    size: int | None = None


class Containers(Ability, ABC):
    """A place that is not there is `not_found`."""

    does = "reach an app's files"

    @abstractmethod
    def entries(self, place: ContainerPath) -> Iterator[FileEntry]:
        """The file itself, or all that is below the folder, level by level."""

    @abstractmethod
    def pull(self, place: ContainerPath, destination: Path) -> None:
        """Copy a file or folder to `destination`, which does not exist yet."""

    @abstractmethod
    def push(self, source: Path, place: ContainerPath) -> None:
        """Copy a file or folder to exactly this place, over files of the same names."""

    def local_root(self, place: ContainerPath) -> Path | None:
        """The container's folder, if it is on this machine's disk."""
        return None
