"""What a tier may be able to do with the target itself: its power, settings and user data."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from ..target import Target
from .base import Ability

# Starting, stopping and removing the target itself. Every result has been seen in a listing.


class Management(Ability, ABC):
    does = "be booted, shut down, copied or removed"

    @abstractmethod
    def current(self) -> Target:
        """The target as it is now; `self.target` may be as a capture remembered it."""

    @abstractmethod
    def boot(self) -> Target: ...

    @abstractmethod
    def show(self) -> bool:
        """Open its window. False if that did not work."""

    @abstractmethod
    def shut_down(self) -> Target: ...

    @abstractmethod
    def clone(self, name: str) -> Target: ...

    @abstractmethod
    def rename(self, name: str) -> Target: ...

    @abstractmethod
    def erase(self) -> Target: ...

    @abstractmethod
    def delete(self) -> None: ...


# Whether a phone is ready for development, and making it so.


@dataclass(frozen=True)
class PhoneState:
    """As the phone has just said. None is what it did not say."""

    os_build: str | None
    is_locked: bool | None
    has_developer_mode: bool | None  # None before iOS 16 too, which has no such mode
    has_disk_image: bool | None
    battery_percent: int | None = None
    free_bytes: int | None = None


class PhoneSetup(Ability, ABC):
    does = "report or change a phone's set-up"

    @abstractmethod
    def state(self, may_pair: bool = True) -> PhoneState:
        """With `may_pair`, a phone that is not paired shows its Trust dialog."""

    @abstractmethod
    def enable_developer_mode(self) -> bool:
        """Turn it on, through the restart that this takes. False if there was no need."""

    @abstractmethod
    def mount_disk_image(self) -> bool:
        """False if one was mounted already."""


# How a target looks, and where it believes that it is.


class Appearance(Ability, ABC):
    """The options are `appearance`, `text_size` and `increase_contrast`."""

    does = "change its appearance, text size or contrast"

    @abstractmethod
    def read(self, option: str) -> str | bool | None:
        """None when the system does not say."""

    @abstractmethod
    def change(self, option: str, value: str | bool) -> None: ...


class StatusBar(Ability, ABC):
    does = "override the status bar"

    @abstractmethod
    def override(self, values: Mapping[str, object]) -> None:
        """With no values, clear every override."""


class Location(Ability, ABC):
    does = "change system settings"
    caveat: str | None = None  # what the caller should know of the last `simulate`

    @abstractmethod
    def simulate(self, place: tuple[float, float] | None) -> None:
        """Latitude and longitude in degrees, or None to stop simulating."""


# What a person would have put on the target, or agreed to.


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
