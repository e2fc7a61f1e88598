"""What the screen operations need from a driver. A new driver is one subclass."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import ClassVar, Literal

from ..core.errors import DebuggerError
from .accessibility.element import Point, Rect, Tree

Orientation = Literal["portrait", "portrait_upside_down", "landscape_left", "landscape_right"]


def cut_at_depth(tree: Tree, reader: str, limit: int) -> str | None:
    """The blind spot of a reader that stops at some depth without saying so."""
    level = tree.elements[:1] if len(tree.elements) >= limit else []
    levels = 0
    while level:
        level, levels = [child for element in level for child in element.children], levels + 1
    # The root may or may not count. A deeper tree shows that the limit was not applied.
    if levels not in (limit, limit + 1):
        return None
    return f"{reader} stops {limit} levels down, so the tree may be cut short"


class TreeReader(ABC):
    """Enough for ui_dump, find and wait_for."""

    name: ClassVar[str]

    @abstractmethod
    def read(self) -> Tree:
        """The tree as it is now. Raise `not_ready` for whatever is worth another try."""

    def caveats(self) -> list[str]:
        """Sentences on what this version is known to miss or get wrong."""
        return []


class Driver(TreeReader):
    """Sends input, in the tree's own coordinates. Returning means sent, not that it worked."""

    # Whether typed text stays out of every argv.
    keeps_secrets: ClassVar[bool] = True
    knows_focus: ClassVar[bool] = False

    @property
    def can_paste(self) -> bool:
        """Whether it can press Cmd-V."""
        return True

    def check_input(self) -> None:
        """Refuse if this installation is known to drop input."""
        return

    @abstractmethod
    def tap(self, point: Point, count: int = 1) -> None: ...

    @abstractmethod
    def long_press(self, point: Point, duration_s: float) -> None: ...

    @abstractmethod
    def swipe(self, start: Point, end: Point, duration_s: float) -> None: ...

    @abstractmethod
    def can_type(self, text: str) -> bool:
        """False for text that has to be pasted."""

    @abstractmethod
    def type_text(self, text: str, slowly: bool = False) -> None: ...

    @abstractmethod
    def clear_text(self, length: int) -> None:
        """Empty the focused field, which holds at most so many characters."""

    @abstractmethod
    def press_key(self, key: str, modifiers: Sequence[str] = (), times: int = 1) -> None:
        """A key of `hid.KEYS`, held with any of `hid.MODIFIERS`."""

    @abstractmethod
    def press_button(self, button: str) -> None:
        """One of `hid.BUTTONS`."""

    def bounds_without_tree(self) -> Rect | None:
        """The app's frame, if input works while the tree cannot be read."""
        return None

    def hurry_reads(self, limit_s: float) -> None:
        """With `bounds_without_tree`: give up on a tree this soon, to leave time for the input."""
        return

    def focused_frame(self) -> Rect | None:
        """With `knows_focus`: the frame of the element that has the keyboard, if any has."""
        return None

    def press_alert_button(self, label: str) -> bool:
        """False when the driver has no way of its own, and the button is to be tapped."""
        return False

    def rotate(self, orientation: Orientation) -> None:
        raise self.cannot("rotate the device", "idb 1.5 and WebDriverAgent can.")

    def cannot(self, do: str, hint: str) -> DebuggerError:
        return DebuggerError("unsupported", f"{self.name} cannot {do}.", hint)
