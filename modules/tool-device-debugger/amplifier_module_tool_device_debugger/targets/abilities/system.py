"""What a tier may be able to do with the target itself: its power, settings and user data."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from ..target import Target
from .base import Ability


class Management(Ability, ABC):
    """Boots, copies and removes the target. Each result is confirmed by listing the targets."""

    does = "be booted, shut down, copied or removed"

    @abstractmethod
    def current(self) -> Target:
        """List the target afresh, since `self.target` may come from an old capture."""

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


@dataclass(frozen=True)
class PhoneState:
    """What a phone has just reported about itself. A field that it left out is None."""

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
        """Read the phone's state. With `may_pair`, an unpaired phone shows its Trust dialog."""

    @abstractmethod
    def enable_developer_mode(self) -> bool:
        """Turn Developer Mode on and wait out the restart. False if there was no need."""

    @abstractmethod
    def mount_disk_image(self) -> bool:
        """Mount the developer disk image. Returns False if one was mounted already."""


class Appearance(Ability, ABC):
    """Reads and changes the options `appearance`, `text_size` and `increase_contrast`."""

    does = "change its appearance, text size or contrast"

    @abstractmethod
    def read(self, option: str) -> str | bool | None:
        """Return the option's value, or None if the system does not report it."""

    @abstractmethod
    def change(self, option: str, value: str | bool) -> None: ...


class StatusBar(Ability, ABC):
    does = "override the status bar"

    @abstractmethod
    def override(self, values: Mapping[str, object]) -> None:
        """Show these values in the status bar. With none, clear every override."""


class Location(Ability, ABC):
    does = "change system settings"
    caveat: str | None = None  # what the caller should know of the last `simulate`

    @abstractmethod
    def simulate(self, place: tuple[float, float] | None) -> None:
        """Simulate this latitude and longitude, in degrees. None stops the simulation."""


class PermissionChange(NamedTuple):
    is_verified: bool  # it was read back
    ended_app: bool


class Pasteboard(Ability, ABC):
    does = "reach the pasteboard"

    @abstractmethod
    def read(self) -> str: ...

    @abstractmethod
    def write(self, text: str) -> None:
        """Put text on the pasteboard, and raise unless it then reads back."""


class MediaLibrary(Ability, ABC):
    does = "add photos, videos or contacts"

    @abstractmethod
    def add(self, files: Sequence[Path]) -> bool:
        """Add the files. Returns True if they were then seen in the library."""


class Permissions(Ability, ABC):
    does = "change an app's permissions"

    @abstractmethod
    def change(self, action: str, service: str, bundle_id: str) -> PermissionChange: ...


class Keychain(Ability, ABC):
    does = "reset the keychain"

    @abstractmethod
    def reset(self) -> bool:
        """Reset the keychain. Returns True if apps' passwords were then seen to be gone."""
