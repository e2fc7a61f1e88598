"""Files on a phone, by whichever route: an app's container, or the crash reports."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Literal, NamedTuple


class RemoteFile(NamedTuple):
    path: str  # from /
    kind: Literal["file", "folder", "link"]
    size: int
    modified: float


class PhoneFiles(ABC):
    @abstractmethod
    def level(self, paths: list[str]) -> list[RemoteFile]:
        """What is in each of these folders. A file stands for itself."""

    @abstractmethod
    def pull(self, copies: Mapping[str, Path]) -> None: ...

    @abstractmethod
    def push(self, copies: Mapping[str, Path]) -> None: ...

    def walk(self, path: str) -> Iterator[RemoteFile]:
        folders = [path]
        while folders:
            found = self.level(folders)
            yield from found
            folders = [file.path for file in found if file.kind == "folder"]
