"""WebDriverAgent as a driver, for phones and simulators alike."""

from collections.abc import Sequence
from typing import Any
from urllib.parse import quote

from ...core.documents import dig
from ...core.errors import DebuggerError
from ..accessibility.element import NO_FRAME, Point, Rect, Tree
from ..accessibility.nodes import wda_element
from ..accessibility.readers import tree_from_json
from ..ui_drivers.base import Driver, Orientation, cut_at_depth
from .client import ANSWER_S, WdaClient, WdaError, WdaSession, WdaStatus

_CHARACTERS = {"return": "\n", "delete": "\b", "tab": "\t", "space": " "}
_NAMED_KEYS = {"escape": "Escape", "forward_delete": "ForwardDelete"} | {
    side: f"{side.title()}Arrow" for side in ("left", "right", "up", "down")
}
_MODIFIER_FLAGS = {"shift": 2, "control": 4, "option": 8, "command": 16}
_BUTTONS = {"home": "home", "volume_up": "volumeup", "volume_down": "volumedown"}
_ORIENTATIONS = {
    "portrait": "PORTRAIT",
    "portrait_upside_down": "UIA_DEVICE_ORIENTATION_PORTRAIT_UPSIDEDOWN",
    "landscape_left": "LANDSCAPE",
    "landscape_right": "UIA_DEVICE_ORIENTATION_LANDSCAPERIGHT",
}
_SLOW_KEYS_PER_S = 5
_PAUSE = {"type": "pause", "duration": 60}  # milliseconds
_DOWN, _UP = ({"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp"))
_LANDSCAPE = (
    "In landscape, touches have been seen to miss on real iPads: check that the diff shows what "
    "you meant, and turn to portrait if not."
)


class Wda(Driver):
    name = "WebDriverAgent"
    knows_focus = True

    def __init__(self, client: WdaClient, status: WdaStatus) -> None:
        self.client = client
        self.status = status
        self._session = WdaSession(client, status.session)
        self._app = NO_FRAME
        self._read_s = ANSWER_S
        self._blind_spot: str | None = None

    @property
    def can_paste(self) -> bool:
        return False  # it types any character itself

    def read(self) -> Tree:
        try:
            tree = tree_from_json(self._session.ask("/source?format=json", limit_s=self._read_s))
        except WdaError as refusal:
            if refusal.code == "unsupported":
                raise
            # A snapshot fails while one app gives way to another.
            hint = "Unlock the device and bring the app to the front; screenshot shows it."
            raise DebuggerError("not_ready", refusal.message, hint, is_passing=True) from None
        if tree.is_usable:
            self._app = tree.bounds
        tree.blind_spot = self._blind_spot = cut_at_depth(tree, self.name, self._session.max_depth)
        return tree

    def hurry_reads(self, limit_s: float) -> None:
        self._read_s = min(ANSWER_S, limit_s)

    def bounds_without_tree(self) -> Rect:
        """Ask for the window's size. Requests run in turn, so an answer means none is stuck."""
        size = self._session.ask("/window/size")
        self._app = wda_element({"rect": {"x": 0, "y": 0, "size": size}}, None).frame
        return self._app

    def caveats(self) -> list[str]:
        may_miss = self._app.w > self._app.h and not self.status.is_simulator
        return [_LANDSCAPE] * may_miss + ([f"{self._blind_spot}."] if self._blind_spot else [])

    def tap(self, point: Point, count: int = 1) -> None:
        if count <= 2:
            self._session.act("/wda/tap" if count == 1 else "/wda/doubleTap", self._at(point))
        else:
            touch = [self._move(point, 0), _DOWN, _PAUSE, _UP]
            self._gesture([*touch, _PAUSE] * (count - 1) + touch)

    def long_press(self, point: Point, duration_s: float) -> None:
        hold = self._at(point) | {"duration": duration_s}
        self._session.act("/wda/touchAndHold", hold, duration_s)

    def swipe(self, start: Point, end: Point, duration_s: float) -> None:
        self._gesture([self._move(start, 0), _DOWN, self._move(end, duration_s), _UP], duration_s)

    def can_type(self, text: str) -> bool:
        return True

    def type_text(self, text: str, slowly: bool = False) -> None:
        pace = {"frequency": _SLOW_KEYS_PER_S} if slowly else {}
        self._session.act("/wda/keys", {"value": [text], **pace}, len(text) / _SLOW_KEYS_PER_S)

    def clear_text(self, length: int) -> None:
        if field := self._focused():
            self._session.act(f"{field}/clear", {}, length / _SLOW_KEYS_PER_S)

    def press_key(self, key: str, modifiers: Sequence[str] = (), times: int = 1) -> None:
        character = _CHARACTERS.get(key, key)
        if key in _NAMED_KEYS and modifiers:
            raise self.cannot(f"hold a modifier with {key}", "AXe can, on a simulator.")
        if key in _NAMED_KEYS or modifiers:
            flags = sum(_MODIFIER_FLAGS[modifier] for modifier in modifiers)
            held = {"key": character, "modifierFlags": flags}
            stroke = held if modifiers else f"XCUIKeyboardKey{_NAMED_KEYS[key]}"
            self._session.act("/wda/element/0/keyboardInput", {"keys": [stroke] * times}, times)
        else:
            self.type_text(character * times)

    def press_button(self, button: str) -> None:
        if button in ("lock", "side_button"):
            self._session.act("/wda/lock", {})
        elif button == "home" or (button in _BUTTONS and not self.status.is_simulator):
            self._session.act("/wda/pressButton", {"name": _BUTTONS[button]})
        else:
            hint = "It has home and lock, and on a phone volume_up and volume_down."
            raise self.cannot(f"press {button} here", hint)

    def focused_frame(self) -> Rect | None:
        """Return the active element's frame. A node's isFocused is not the keyboard's focus."""
        if field := self._focused():
            return wda_element({"rect": self._session.ask(f"{field}/rect")}, None).frame
        return None

    def press_alert_button(self, label: str) -> bool:
        """Press the button by name; given no name, WebDriverAgent would choose by position."""
        try:
            buttons = self._session.ask("/wda/alert/buttons")
        except WdaError:  # a dialog that the app drew itself
            return False
        if not isinstance(buttons, list) or label not in buttons:
            return False
        self._session.act("/alert/accept", {"name": label})
        return True

    def rotate(self, orientation: Orientation) -> None:
        try:
            self._session.ask("/orientation", {"orientation": _ORIENTATIONS[orientation]})
        except WdaError as refusal:
            hint = "The app in front may not support it, or the rotation lock is on."
            raise DebuggerError("mismatch", refusal.message, hint) from None

    def open_url(self, url: str) -> None:
        self._session.act("/url", {"url": url})

    def bring_forward(self, bundle_id: str) -> bool:
        """Activate an app only if it is in the background, so as never to launch it."""
        app = {"bundleId": bundle_id}
        if self._session.ask("/wda/apps/state", app) in (2, 3):
            self._session.act("/wda/apps/activate", app)
        return bool(self._session.ask("/wda/apps/state", app) == 4)

    def _focused(self) -> str | None:
        try:
            element = dig(self._session.ask("/element/active"), "ELEMENT")
        except WdaError as refusal:
            if refusal.kind != "no such element":
                raise
            return None
        return f"/element/{quote(str(element), safe='', errors='replace')}" if element else None

    def _at(self, point: Point) -> dict[str, float]:
        """Make a point relative to the app's corner. WebDriverAgent handles rotation itself."""
        return {"x": point.x - self._app.x, "y": point.y - self._app.y}

    def _move(self, point: Point, duration_s: float) -> dict[str, Any]:
        return {"type": "pointerMove", "duration": round(duration_s * 1000), **self._at(point)}

    def _gesture(self, steps: list[dict[str, Any]], lasts_s: float = 0) -> None:
        finger = {"type": "pointer", "id": "finger", "parameters": {"pointerType": "touch"}}
        self._session.act("/actions", {"actions": [finger | {"actions": steps}]}, lasts_s)
