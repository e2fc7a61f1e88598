"""Keys by name, and the USB HID usage codes that AXe and idb send for them."""

import string

from ..core.errors import DebuggerError, did_you_mean
from ..core.text import one_line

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


def parse_keys(spelled: str) -> tuple[str, list[str]]:
    """The key or the button, and the modifiers, of a name such as cmd+shift+z."""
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


def is_typable(text: str) -> bool:
    """Whether a US keyboard has a key for every character."""
    return text.isascii() and text.replace("\n", "").isprintable()
