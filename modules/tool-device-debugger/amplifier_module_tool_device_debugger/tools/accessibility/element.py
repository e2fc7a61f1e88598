"""The elements that every driver's tree is read into. All geometry is in points."""

import functools
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from ...core.text import snake_case

# Our name for each type of element, and the other names that drivers give it.
_DRIVER_NAMES = {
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
TYPES = frozenset(_DRIVER_NAMES)
FIELDS = frozenset({"text_field", "secure_field", "search_field", "text_view"})
CONTROLS = FIELDS | {"button", "cell", "key", "link", "picker", "radio_button"}
CONTROLS |= {"slider", "stepper", "switch", "tab"}
BARS = frozenset({"navigation_bar", "tab_bar", "toolbar"})
MODALS = frozenset({"alert", "sheet"})
SCROLLERS = frozenset({"list", "scroll_view", "web_view"})
_PREFIX = re.compile(r"^(?:XCUIElementType|UIA(?=[A-Z][a-z])|AX(?=[A-Z]))")

# The words that end a caption such as "Save, Dimmed, Button". Only English ones are known.
_CAPTION_TYPES = {
    "button": "button",
    "link": "link",
    "image": "image",
    "heading": "heading",
    "header": "heading",
    "search field": "search_field",
    "text field": "text_field",
    "secure text field": "secure_field",
    "switch button": "switch",
    "toggle": "switch",
    "adjustable": "slider",
    "tab": "tab",
    "static text": "text",
}
_DISABLED = ("dimmed", "not enabled")
_TRAITS = {*_CAPTION_TYPES, *_DISABLED, "selected"}


class Point(NamedTuple):
    x: float
    y: float


class Rect(NamedTuple):
    x: float
    y: float
    w: float
    h: float

    @property
    def right(self) -> float:
        return self.x + self.w

    @property
    def bottom(self) -> float:
        return self.y + self.h

    @property
    def center(self) -> Point:
        return Point(self.x + self.w / 2, self.y + self.h / 2)

    @property
    def is_empty(self) -> bool:
        return self.w <= 0 or self.h <= 0

    @property
    def area(self) -> float:
        return 0.0 if self.is_empty else self.w * self.h

    def holds(self, point: Point) -> bool:
        return self.x <= point.x < self.x + self.w and self.y <= point.y < self.y + self.h

    def encloses(self, other: "Rect", slack: float = 1.0) -> bool:
        return (
            self.x - slack <= other.x
            and self.y - slack <= other.y
            and other.x + other.w <= self.x + self.w + slack
            and other.y + other.h <= self.y + self.h + slack
        )

    def overlap(self, other: "Rect") -> "Rect":
        """The part that both share, which may be empty."""
        # Spelled out, since it runs several times for every element.
        (x, y, w, h), (left, top, width, height) = self, other
        right = x + w if x + w < left + width else left + width
        bottom = y + h if y + h < top + height else top + height
        x, y = x if x > left else left, y if y > top else top
        return Rect(x, y, right - x if right > x else 0.0, bottom - y if bottom > y else 0.0)

    def union(self, other: "Rect") -> "Rect":
        x, y = min(self.x, other.x), min(self.y, other.y)
        return Rect(x, y, max(self.right, other.right) - x, max(self.bottom, other.bottom) - y)

    def without(self, other: "Rect") -> "Rect":
        """The largest rectangle that is left when `other` is taken away."""
        if self.overlap(other).is_empty:
            return self
        sides = (
            Rect(self.x, self.y, self.w, other.y - self.y),
            Rect(self.x, other.bottom, self.w, self.bottom - other.bottom),
            Rect(self.x, self.y, other.x - self.x, self.h),
            Rect(other.right, self.y, self.right - other.right, self.h),
        )
        return max(sides, key=lambda side: side.area)


NO_FRAME = Rect(0, 0, 0, 0)


@dataclass(eq=False, slots=True)
class Element:
    """One element on the screen. A text attribute that it lacks is ""."""

    type: str  # one of TYPES, or the driver's own name in snake case
    raw_type: str = ""
    label: str = ""
    identifier: str = ""
    value: str = ""
    placeholder: str = ""
    frame: Rect = NO_FRAME
    is_enabled: bool = True
    is_selected: bool = False
    reported_visible: bool | None = None  # only WebDriverAgent says
    is_detail: bool = False  # only idb's in-app reader sees it, and VoiceOver does not
    pid: int | None = None
    traits: tuple[str, ...] = ()
    parent: "Element | None" = field(default=None, repr=False)
    children: list["Element"] = field(default_factory=list, repr=False)
    # Where it and its last descendant are in `Tree.elements`.
    position: int = 0
    end: int = 0

    def holds(self, other: "Element") -> bool:
        """Whether `other` is this element or lies below it in the tree."""
        return self.position <= other.position <= self.end


@dataclass(eq=False)
class Tree:
    """A screen's elements in document order. Pass them with `parent` set; children are derived."""

    elements: list[Element]
    has_geometry: bool = True  # False for a list of captions
    is_partial: bool = False  # the reader stopped before the end
    blind_spot: str | None = None  # a clause on what its driver is known to leave out

    def __post_init__(self) -> None:
        for position, element in enumerate(self.elements):
            element.position = element.end = position
            if element.parent:
                element.parent.children.append(element)
        for element in reversed(self.elements):
            if element.children:
                element.end = element.children[-1].end

    @property
    def root(self) -> Element:
        return self.elements[0]

    @property
    def bounds(self) -> Rect:
        """The screen's frame, in the orientation of the app in front."""
        return self.root.frame

    @property
    def is_usable(self) -> bool:
        """Whether this is a real tree. Until accessibility is up, drivers print an empty one."""
        if len(self.elements) < 2:
            return False
        return not self.has_geometry or not self.bounds.is_empty

    def below(self, element: Element) -> list[Element]:
        return self.elements[element.position + 1 : element.end + 1]


@functools.lru_cache(maxsize=512)
def spelling(name: str) -> str:
    """Strip a type's name of its prefix, case and separators."""
    return re.sub(r"[\W_]", "", _PREFIX.sub("", name.strip())).lower()


_BY_SPELLING = {
    spelling(name): ours
    for ours, theirs in _DRIVER_NAMES.items()
    for name in (ours, *theirs.split())
}


@functools.lru_cache(maxsize=512)
def known_type(name: str) -> str | None:
    return _BY_SPELLING.get(spelling(name))


@functools.lru_cache(maxsize=512)
def type_named(name: str) -> str:
    """Return our name for a driver's type. An unknown type keeps its own, made safe to print."""
    own = re.sub(r"[^a-z0-9]+", "_", snake_case(_PREFIX.sub("", name)))[:40].strip("_")
    return known_type(name) or own or "other"


class Caption(NamedTuple):
    text: str
    identifier: str
    pid: int


def caption_tree(captions: Iterable[Caption], is_partial: bool) -> Tree:
    """Build a flat tree, with no geometry, from what VoiceOver would say of each element.

    A value stays in its label, since a caption does not separate the two.
    """
    root = Element("application")
    return Tree([root, *(_caption_element(one, root) for one in captions)], False, is_partial)


def _caption_element(caption: Caption, root: Element) -> Element:
    parts, traits = caption.text.split(", "), []
    while len(parts) > 1 and parts[-1].lower() in _TRAITS:
        traits.append(parts.pop().lower())
    types = sorted(
        (_CAPTION_TYPES[t] for t in traits if t in _CAPTION_TYPES),
        key=lambda name: name == "button",
    )
    return Element(
        type=types[0] if types else "text",
        label=", ".join(parts),
        identifier=caption.identifier,
        pid=caption.pid,
        is_enabled=not any(trait in _DISABLED for trait in traits),
        is_selected="selected" in traits,
        parent=root,
    )
