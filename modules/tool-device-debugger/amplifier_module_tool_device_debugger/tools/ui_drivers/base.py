"""What the screen operations need from a driver, and the key codes that drivers send."""

import contextlib
import string
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import ClassVar, Literal

from ...core.errors import DebuggerError, did_you_mean
from ...core.text import one_line
from ..accessibility.element import Element, Point, Rect, Tree

Orientation = Literal["portrait", "portrait_upside_down", "landscape_left", "landscape_right"]

# The USB HID usage codes that AXe and idb send for each key.
KEYS = {
    **dict(zip(string.ascii_lowercase + "1234567890", range(4, 40), strict=True)),
    "return": 40,
    "escape": 41,
    "delete": 42,
    "tab": 43,
    "space": 44,
    "forward_delete": 76,
    "right": 79,
    "left": 80,
    "down": 81,
    "up": 82,
}
MODIFIERS = {"control": 224, "shift": 225, "option": 226, "command": 227}
BUTTONS = ("home", "lock", "side_button", "siri", "apple_pay", "volume_up", "volume_down")
_ALIASES = {
    "enter": "return",
    "esc": "escape",
    "backspace": "delete",
    "cmd": "command",
    "ctrl": "control",
    "alt": "option",
    "opt": "option",
    "power": "lock",
}


class TreeReader(ABC):
    """Reads the screen, which is all that ui_dump, find and wait_for need."""

    name: ClassVar[str]

    @abstractmethod
    def read(self) -> Tree:
        """Read the current tree. Raise `not_ready` for a failure that is worth another try."""

    def caveats(self) -> list[str]:
        """Describe what this version is known to miss or get wrong."""
        return []

    @property
    def can_hit_test(self) -> bool:
        """Whether `hit_test` works on the screen as it was last read."""
        return False

    def hit_test(self, point: Point) -> Element | None:
        """Ask the target which element is in front at a point. None if it names none.

        The element stands alone: it is not one of a tree's. Needs `can_hit_test`.
        """
        return None

    def resume_from(self, tree: Tree) -> bool:
        """Take a tree that the step before has just read as this reader's own last read.

        Return False if the caller must read again.
        """
        return False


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

    def batch(self) -> contextlib.AbstractContextManager[None]:
        """Let the driver hold back the keys and text of a block, and send them at its end.

        They arrive in order. Do nothing else with the driver inside the block.
        """
        return contextlib.nullcontext()

    @abstractmethod
    def tap(self, point: Point, count: int = 1) -> None: ...

    @abstractmethod
    def long_press(self, point: Point, duration_s: float) -> None: ...

    @abstractmethod
    def swipe(self, start: Point, end: Point, duration_s: float) -> None: ...

    @abstractmethod
    def can_type(self, text: str) -> bool:
        """Whether it can type this text. If not, the text has to be pasted."""

    @abstractmethod
    def type_text(self, text: str, slowly: bool = False) -> None: ...

    @abstractmethod
    def clear_text(self, length: int) -> None:
        """Empty the focused field, which holds at most so many characters."""

    @abstractmethod
    def press_key(self, key: str, modifiers: Sequence[str] = (), times: int = 1) -> None:
        """Press one of `KEYS` while holding any of `MODIFIERS`."""

    @abstractmethod
    def press_button(self, button: str) -> None:
        """Press one of `BUTTONS`."""

    def bounds_without_tree(self) -> Rect | None:
        """The app's frame, if input works while the tree cannot be read."""
        return None

    def hurry_reads(self, limit_s: float) -> None:
        """Limit each read, to leave time for input that uses `bounds_without_tree`."""
        return

    def focused_frame(self) -> Rect | None:
        """Return the frame of the element with keyboard focus, if any. Needs `knows_focus`."""
        return None

    def press_alert_button(self, label: str) -> bool:
        """Press an alert's button directly. Return False if the caller must tap it instead."""
        return False

    def rotate(self, orientation: Orientation) -> None:
        raise self.cannot("rotate the device", "idb 1.5 and WebDriverAgent can.")

    def cannot(self, do: str, hint: str) -> DebuggerError:
        return DebuggerError("unsupported", f"{self.name} cannot {do}.", hint)


def cut_at_depth(tree: Tree, reader: str, limit: int) -> str | None:
    """Return a warning if the tree ends at the depth where its reader silently stops."""
    level = tree.elements[:1] if len(tree.elements) >= limit else []
    levels = 0
    while level:
        level, levels = [child for element in level for child in element.children], levels + 1
    # The root may or may not count. A deeper tree shows that the limit was not applied.
    if levels not in (limit, limit + 1):
        return None
    return f"{reader} stops {limit} levels down, so the tree may be cut short"


def parse_keys(spelled: str) -> tuple[str, list[str]]:
    """Split a name such as cmd+shift+z into its key or button and its modifiers."""
    words = ("_".join(word.lower().replace("-", " ").split()) for word in spelled.split("+"))
    *modifiers, key = (_ALIASES.get(word, word) for word in words)
    if key in (KEYS if modifiers else (*KEYS, *BUTTONS)) and MODIFIERS.keys() >= set(modifiers):
        return key, list(dict.fromkeys(modifiers))
    named = [name for name in KEYS if len(name) > 1]
    raise DebuggerError(
        "invalid_input",
        f"There is no key or button {one_line(spelled, 40)!r}.",
        did_you_mean(key, [*named, *BUTTONS])
        + f"Keys: {', '.join(named)}, a letter or a digit, after any of cmd+, shift+, option+ and "
        f"ctrl+. Buttons: {', '.join(BUTTONS)}. type_text types text.",
    )
