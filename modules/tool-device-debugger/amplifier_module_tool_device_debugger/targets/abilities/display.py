"""Seeing a target's screen as pixels. This never depends on a UI driver."""

from abc import ABC, abstractmethod

from .ability import Ability


class Display(Ability, ABC):
    does = "take screenshots"

    @abstractmethod
    def screenshot(self) -> bytes:
        """The screen as a PNG or TIFF file's bytes. In landscape it may lie on its side."""

    @abstractmethod
    def scale(self) -> float | None:
        """Pixels per point, as the target itself states it. None when it does not."""
