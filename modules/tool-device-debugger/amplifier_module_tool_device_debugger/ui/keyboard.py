"""Entering text on a simulator that has no hardware keyboard, and so drops Shift and Cmd."""

from ..tools.accessibility.element import Element
from .aim import Obstacle, aim
from .field import Field
from .scene import Scene

NO_KEYBOARD_HINT = (
    "Shift was dropped, as on a simulator with no hardware keyboard, unless the app itself lowers "
    "the case. In Simulator, tick I/O > Keyboard > Connect Hardware Keyboard; or call start_wda."
)
_SHIFTED = str.maketrans('~!@#$%^&*()_+{}|:"<>?', "`1234567890-=[]\\;',./")
_MENU_PRESS_S = 0.8


def needs_shift(text: str) -> bool:
    return text.isascii() and text != _unshifted(text)


def lost_shift(value: str, text: str) -> bool:
    """Whether a field's value ends with the text's keys, pressed without Shift."""
    arrived = value[-len(text) :]
    # A field may capitalize by itself, so a capital is no proof that Shift arrived.
    return needs_shift(text) and arrived != text and arrived.lower() == _unshifted(text)


def paste_from_menu(field: Field, text: str) -> bool:
    """Paste through the edit menu, which needs no keyboard. False if it offered no Paste."""
    action = field.action
    if isinstance(point := aim(field.scene, field.element), Obstacle):
        return False
    if _paste_item(field.scene):  # the app's own, which the menu's could be taken for
        return False
    with action.reader.screen.pasteboard_holding(text):
        action.driver.long_press(point, _MENU_PRESS_S)
        menu = action.settle(field.scene, lambda scene: _paste_item(scene) is not None)
        item = _paste_item(menu) if menu else None
        if not menu or not item or isinstance(point := aim(menu, item), Obstacle):
            return False
        action.driver.tap(point)
        field.refresh(lambda element: element.value == text)
    return True


def _paste_item(scene: Scene) -> Element | None:
    return next((element for element in scene.items if element.label == "Paste"), None)


def _unshifted(text: str) -> str:
    return text.lower().translate(_SHIFTED)
