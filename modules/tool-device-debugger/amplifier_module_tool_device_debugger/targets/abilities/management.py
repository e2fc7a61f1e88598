"""Starting, stopping and removing the target itself. Every result has been seen in a listing."""

from abc import ABC, abstractmethod

from ..target import Target
from .ability import Ability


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
