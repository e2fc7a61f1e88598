"""An app's own files."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Literal

from .ability import Ability


@dataclass(frozen=True)
class Place:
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
    def entries(self, place: Place) -> Iterator[FileEntry]:
        """The file itself, or all that is below the folder, level by level."""

    @abstractmethod
    def pull(self, place: Place, destination: Path) -> None:
        """Copy a file or folder to `destination`, which does not exist yet."""

    @abstractmethod
    def push(self, source: Path, place: Place) -> None:
        """Copy a file or folder to exactly this place, over files of the same names."""

    def local_root(self, place: Place) -> Path | None:
        """The container's folder, if it is on this machine's disk."""
        return None
