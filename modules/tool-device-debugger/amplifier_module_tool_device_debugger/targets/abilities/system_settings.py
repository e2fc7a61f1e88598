"""How a target looks, and where it believes that it is."""

from abc import ABC, abstractmethod
from collections.abc import Mapping

from .ability import Ability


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
