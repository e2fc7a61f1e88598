"""One name for each kind of element, whichever driver reports it."""

import functools
import re

from ...core.text import snake_case

_DRIVERS_NAMES = {
    "alert": "Dialog SystemDialog",
    "application": "",
    "button": "PopUpButton MenuButton MenuItem Icon",
    "cell": "Row TableCell CollectionCell",
    "group": "",
    "heading": "Header",
    "image": "",
    "key": "KeyboardKey",
    "keyboard": "",
    "link": "",
    "list": "Table TableView CollectionView Outline",
    "navigation_bar": "NavBar",
    "other": "GenericElement Element Any Unknown",
    "picker": "PickerWheel DatePicker",
    "radio_button": "",
    "scroll_bar": "",
    "scroll_view": "ScrollArea",
    "search_field": "SearchBar",
    "secure_field": "SecureTextField",
    "segmented_control": "",
    "sheet": "ActionSheet",
    "slider": "",
    "status_bar": "",
    "stepper": "Incrementor",
    "switch": "Toggle CheckBox",
    "tab": "TabButton TabBarButton",
    "tab_bar": "",
    "text": "StaticText",
    "text_field": "",
    "text_view": "TextArea",
    "toolbar": "",
    "web_view": "WebArea",
    "window": "",
}
TYPES = frozenset(_DRIVERS_NAMES)
FIELDS = frozenset({"text_field", "secure_field", "search_field", "text_view"})
CONTROLS = FIELDS | {"button", "cell", "key", "link", "picker", "radio_button"}
CONTROLS |= {"slider", "stepper", "switch", "tab"}
BARS = frozenset({"navigation_bar", "tab_bar", "toolbar"})
MODALS = frozenset({"alert", "sheet"})
SCROLLERS = frozenset({"list", "scroll_view", "web_view"})

_PREFIX = re.compile(r"^(?:XCUIElementType|UIA(?=[A-Z][a-z])|AX(?=[A-Z]))")


@functools.lru_cache(maxsize=512)
def spelling(name: str) -> str:
    """A type's name without prefix, case or separators."""
    return re.sub(r"[\W_]", "", _PREFIX.sub("", name.strip())).lower()


_BY_SPELLING = {
    spelling(name): ours
    for ours, theirs in _DRIVERS_NAMES.items()
    for name in (ours, *theirs.split())
}


@functools.lru_cache(maxsize=512)
def known_type(name: str) -> str | None:
    return _BY_SPELLING.get(spelling(name))


@functools.lru_cache(maxsize=512)
def type_named(name: str) -> str:
    """Our name for a driver's type. One that we do not know keeps its own, made safe to print."""
    own = re.sub(r"[^a-z0-9]+", "_", snake_case(_PREFIX.sub("", name)))[:40].strip("_")
    return known_type(name) or own or "other"
