"""Whether a phone is ready for development, and making it so."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

from .ability import Ability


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
