"""Reading the accessibility tree, and sending input."""

from abc import ABC, abstractmethod
from contextlib import AbstractContextManager

from ...core.errors import DebuggerError
from ...tools.driver import Driver, Orientation, TreeReader
from .ability import Ability


class Screen(Ability, ABC):
    does = "read or drive a screen"
    has_pasteboard = False

    @abstractmethod
    def reader(self) -> TreeReader:
        """The best that this target has: a `Driver` if it takes input. It uses `self.call`."""

    def driver(self) -> Driver:
        """The reader, once it is known to deliver input."""
        reader = self.reader()
        if not isinstance(reader, Driver):
            raise DebuggerError(
                "unsupported",
                f"{self.target.label} reports captions without positions, so it takes no input.",
                "ui_dump, find and wait_for work here. Input needs a simulator, or "
                "WebDriverAgent on the phone, which start_wda starts.",
            )
        reader.check_input()
        return reader

    def rotate(self, orientation: Orientation) -> None:
        self.driver().rotate(orientation)

    def pasteboard_holding(self, text: str) -> AbstractContextManager[None]:
        """With `has_pasteboard`: keeps `text` on it for a while, then puts back what was there."""
        raise NotImplementedError
