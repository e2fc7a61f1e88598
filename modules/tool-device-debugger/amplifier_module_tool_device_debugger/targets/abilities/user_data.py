"""What a person would have put on the target, or agreed to."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from .ability import Ability


class PermissionChange(NamedTuple):
    is_verified: bool  # it was read back
    ended_app: bool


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
    def add(self, files: Sequence[Path]) -> bool:
        """True if they were then seen there."""


class Permissions(Ability, ABC):
    does = "change an app's permissions"

    @abstractmethod
    def change(self, action: str, service: str, bundle_id: str) -> PermissionChange: ...


class Keychain(Ability, ABC):
    does = "reset the keychain"

    @abstractmethod
    def reset(self) -> bool:
        """True if apps' passwords were then seen to be gone."""
