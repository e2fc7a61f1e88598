"""What the system can make happen to an app."""

from abc import ABC, abstractmethod

from .ability import Ability


class UrlOpener(Ability, ABC):
    does = "open URLs"

    @abstractmethod
    def open_url(self, url: str) -> None: ...


class Notifier(Ability, ABC):
    does = "deliver a made-up push notification"

    @abstractmethod
    def push(self, bundle_id: str, payload: bytes) -> None: ...


class MemoryPressure(Ability, ABC):
    does = "send a memory warning"

    @abstractmethod
    def warn(self) -> None:
        """Send one to the app in front."""
