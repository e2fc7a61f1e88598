"""What a person would have put on the target, or agreed to."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path

from .ability import Ability


class Pasteboard(Ability, ABC):
    does = "reach the pasteboard"

    @abstractmethod
    def read(self) -> str: ...

    @abstractmethod
    def write(self, text: str) -> None:
        """Raises unless the text then reads back."""


class MediaLibrary(Ability, ABC):
    does = "add photos, videos or contacts"

    @abstractmethod
    def add(self, files: Sequence[Path]) -> None: ...


class Permissions(Ability, ABC):
    does = "change an app's permissions"

    @abstractmethod
    def change(self, action: str, service: str, bundle_id: str) -> bool:
        """True if the system ended the app over it."""


class Keychain(Ability, ABC):
    does = "reset the keychain"

    @abstractmethod
    def reset(self) -> None: ...
