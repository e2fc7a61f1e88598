"""Finds the overlays on a screen (keyboard, bars, sheets, alerts) and its unsafe edges.

WebDriverAgent names overlays. AXe and idb mostly do not, so there they are recognised by their
shape. No tree states the safe area, so it is inferred from the shape of the screen.
"""

import functools
import re
from dataclasses import dataclass

from ..tools.accessibility.element import BARS, CONTROLS, FIELDS, MODALS, Element, Rect, Tree

_MIN_EMOJI = 12
_TRAILING_ELEMENTS = 40  # after its delete key: the categories, dictation and the status bar
_HEADER_POINTS = 80  # its search field and its sections' titles, above the first row

_CLOCK = re.compile(r"\d{1,2}[:.]\d\d")
_STATUS_BAR_POINTS = 62
_TITLE_POINTS = 116  # a navigation bar without a large title ends above this
BAR_POINTS = 110
_MIN_CHARACTER_KEYS = 9
_MIN_LETTER_KEYS = 20
_OVERLAY_TYPES = BARS | MODALS | {"keyboard", "status_bar"}
_MAX_OVERLAYS = 16
_MAX_PANELS_TRIED = 100  # each costs a pass over the tree
_ALERT_WIDTHS = (225, 330)

_NOTCHED_ASPECT = 2.0  # every iPhone without a home button is longer than this, and no other
_TABLET_POINTS = 700


@dataclass(frozen=True, eq=False)
class Overlay:
    """Something that lies over the app's content."""

    kind: str  # keyboard, status_bar, alert, sheet, or one of the bars
    frame: Rect
    members: frozenset[Element]
    element: Element | None = None  # None when the tree has no node for it

    @property
    def is_modal(self) -> bool:
        return self.element is not None and self.element.type in MODALS

    @property
    def name(self) -> str:
        return self.kind.replace("_", " ")


def find_overlays(tree: Tree) -> list[Overlay]:
    """List the overlays, topmost first."""
    screen = tree.bounds
    named = [
        element
        for element in tree.elements
        if element.type in _OVERLAY_TYPES
        and element.reported_visible is not False
        and not element.frame.overlap(screen).is_empty
    ]
    overlays = [part for element in named[-_MAX_OVERLAYS:] for part in _parts(tree, element)]
    kinds = {overlay.kind for overlay in overlays}
    if "keyboard" not in kinds:
        overlays += _input_view(tree) or _emoji_keyboard(tree) or _unnamed_keyboard(tree)
    if "status_bar" not in kinds:
        overlays += _unnamed_status_bar(tree)
    if tree.root.reported_visible is None:
        overlays += _unnamed_panels(tree)
        if not kinds & MODALS:
            overlays += _unnamed_alert(tree, overlays)
        if "navigation_bar" not in kinds:
            overlays += _unnamed_navigation_bar(tree)
    rank = {"status_bar": 0, "keyboard": 1, "alert": 2}
    return sorted(
        overlays,
        key=lambda overlay: (
            rank.get(overlay.kind, 3),
            -(overlay.element.position if overlay.element else -1),
        ),
    )


def is_oversized(bar: Element, screen: Rect) -> bool:
    """Whether a bar's frame is more than it draws. On iOS 26 a toolbar's is the whole screen."""
    return bar.type in BARS and bar.frame.overlap(screen).h > screen.h / 3


def status_bar_frame(screen: Rect) -> Rect:
    """Return where the clock and the battery are drawn. Empty on an iPhone in landscape."""
    if min(screen.w, screen.h) >= _TABLET_POINTS:
        return Rect(0, 0, screen.w, 24)
    if screen.w > screen.h:
        return Rect(0, 0, 0, 0)
    return Rect(0, 0, screen.w, 47 if _is_notched(screen) else 20)


def unsafe_areas(screen: Rect) -> dict[str, Rect]:
    """Name the edges that the system keeps, at their smallest on any model of this shape."""
    if not _is_notched(screen):
        return {"the status bar": status_bar_frame(screen)._replace(h=20)}
    indicator = {"the home indicator": Rect(0, screen.h - 20, screen.w, 20)}
    if screen.w < screen.h:
        return indicator | {"the status bar": Rect(0, 0, screen.w, 44)}
    return indicator | {
        "the left inset, where the camera may be": Rect(0, 0, 44, screen.h),
        "the right inset, where the camera may be": Rect(screen.w - 44, 0, 44, screen.h),
    }


def _emoji_keyboard(tree: Tree) -> list[Overlay]:
    """Recognise the emoji keyboard: a grid of emoji and then the system's delete key."""
    elements = tree.elements
    ending = reversed(elements[-_TRAILING_ELEMENTS:])
    delete = next((e for e in ending if e.identifier == "delete" and e.type == "button"), None)
    if delete is None or not tree.bounds.center.y < delete.frame.y < tree.bounds.bottom:
        return []
    first = last = delete.position
    while first > 1 and (_is_emoji(key := elements[first - 1]) or _is_beside(key, delete)):
        first -= 1
    grid = [key for key in elements[first:last] if _is_emoji(key)]
    if len(grid) < _MIN_EMOJI:
        return []
    top = min(key.frame.y for key in grid)
    while first > 1 and _is_header(elements[first - 1], top, tree.bounds):
        first -= 1
    while last + 1 < len(elements) and elements[last + 1].frame.y >= top - _HEADER_POINTS:
        last += 1
    parts = elements[first : last + 1]
    return [_docked_keyboard(tree, parts, min(part.frame.y for part in parts))]


def _is_emoji(key: Element) -> bool:
    return key.type in ("button", "key") and not key.identifier.isascii()


def _is_beside(key: Element, delete: Element) -> bool:
    return key.type == "button" and abs(key.frame.y - delete.frame.y) <= 2


def _is_header(element: Element, top: float, screen: Rect) -> bool:
    # An app's own field above the keyboard leaves room for a button, or has a name.
    is_search = element.type == "text_field" and element.frame.w > screen.w * 0.9
    is_part = element.type in ("heading", "group") or (is_search and not element.identifier)
    return is_part and top - _HEADER_POINTS <= element.frame.y < top


def _parts(tree: Tree, element: Element) -> list[Overlay]:
    """Make a named element's overlay or, for an oversized bar, one for each of its controls."""
    if not is_oversized(element, tree.bounds):
        return [_overlay(tree, element.type, element)]
    controls = [
        inner
        for inner in tree.below(element)
        if inner.type in CONTROLS and inner.reported_visible is not False
    ]
    members = frozenset([element, *tree.below(element)])
    return [Overlay(element.type, c.frame, members, element) for c in controls[:_MAX_OVERLAYS]]


def _overlay(tree: Tree, kind: str, element: Element) -> Overlay:
    frame = element.frame
    if kind == "keyboard":  # the strip below the keys is the keyboard's too
        frame = frame.union(Rect(frame.x, frame.y, frame.w, tree.bounds.bottom - frame.y))
    inside = tree.below(element)
    if kind in MODALS and not inside:  # its text and its buttons are then listed after it
        inside = _drawn_on(tree, element)
    return Overlay(kind, frame, frozenset([element, *inside]), element)


def _drawn_on(tree: Tree, panel: Element) -> list[Element]:
    return [e for e in tree.elements[panel.position + 1 :] if panel.frame.encloses(e.frame, 2)]


def _input_view(tree: Tree) -> list[Overlay]:
    """Recognise a keyboard listed as an empty group, with its keys in a later window."""
    screen = tree.bounds
    view = next((e for e in tree.elements if e.identifier == "inputView"), None)
    if view is None or view.type not in ("group", "other") or view.reported_visible is False:
        return []
    frame = view.frame.overlap(screen)
    if frame.h < BAR_POINTS or frame.w < screen.w * 0.9 or screen.bottom - frame.bottom > 2:
        return []
    return [Overlay("keyboard", frame, frozenset([view, *_drawn_on(tree, view)]))]


def _around(elements: list[Element]) -> Rect:
    return functools.reduce(Rect.union, (element.frame for element in elements))


def _unnamed_keyboard(tree: Tree) -> list[Overlay]:
    """Recognise a keyboard: equally tall keys around a delete key, with suggestions above."""
    screen, elements = tree.bounds, tree.elements
    top, bottom = screen.y + screen.h * 0.35, screen.bottom
    low = [
        element
        for element in reversed(elements)
        if element.type in ("button", "key")
        and top < element.frame.y < bottom
        and not element.frame.is_empty
    ]
    sure = (e for e in low if e.type == "key" or "delete" in (e.identifier, e.label.lower()))
    letters = (e for e in low if len(e.label) == 1 and e.label.isalpha())
    if (anchor := next(sure, None) or next(letters, None)) is None:
        return []
    first = last = anchor.position
    while first > 1 and _is_key_like(elements[first - 1], anchor):
        first -= 1
    top = min(key.frame.y for key in elements[first : last + 1] if not key.frame.is_empty)
    while last + 1 < len(elements) and _is_keyboard_part(elements[last + 1], top):
        last += 1
    keys = elements[first : last + 1]
    characters = {key.label for key in keys if len(key.label) == 1}
    extent = _around([key for key in keys if not key.frame.is_empty])
    is_docked = extent.w > screen.w * 0.7 and screen.bottom - extent.bottom < BAR_POINTS
    # With nothing to type into, a pad of digits is the app's own, as in a calculator.
    has_field = any(element.type in FIELDS for element in elements)
    needed = _MIN_CHARACTER_KEYS if has_field else _MIN_LETTER_KEYS
    if sum(c.isalpha() or has_field for c in characters) < needed or not is_docked:
        return []
    while _is_suggestion(above := elements[first - 1], top):
        first -= 1
        extent = extent.union(above.frame)
    return [_docked_keyboard(tree, elements[first : last + 1], extent.y)]


def _docked_keyboard(tree: Tree, parts: list[Element], top: float) -> Overlay:
    screen = tree.bounds
    return Overlay("keyboard", screen._replace(y=top, h=screen.bottom - top), frozenset(parts))


def _is_suggestion(element: Element, keys_top: float) -> bool:
    """Whether this is a word suggestion above the keys, or the empty strip that holds them."""
    is_strip = element.type == "group" and not element.label and element.frame.h < 60
    return (element.type == "other" or is_strip) and abs(element.frame.bottom - keys_top) < 12


def _is_key_like(element: Element, anchor: Element) -> bool:
    frame, model = element.frame, anchor.frame
    return element.type == "key" or (
        element.type == "button"
        and (abs(frame.h - model.h) <= 2 or frame.is_empty)  # rows are padded with 0x0 buttons
        and model.y - 4.5 * model.h < frame.y <= model.y + 1
    )


def _is_keyboard_part(element: Element, top: float) -> bool:
    return element.type in ("button", "key", "other") and element.frame.y >= top - 12


def _unnamed_status_bar(tree: Tree) -> list[Overlay]:
    """Recognise the status bar: the last items at the top, from another process or with a clock."""
    items: list[Element] = []
    for element in reversed(tree.root.children):
        frame = element.frame
        if element.children or frame.y < 0 or not 0 < frame.bottom <= _STATUS_BAR_POINTS:
            break
        items.append(element)
    if foreign := [item for item in items if item.pid != tree.root.pid]:
        items = foreign
    else:
        items = [item for item in items if item.type not in CONTROLS]
        if len(items) < 2 or not any(_CLOCK.search(item.label) for item in items):
            return []
    frame = Rect(tree.bounds.x, 0, tree.bounds.w, _around(items).bottom)
    return [Overlay("status_bar", frame, frozenset(items))]


def _unnamed_panels(tree: Tree) -> list[Overlay]:
    """Recognise tab bars, toolbars and sheets: full-width groups on the screen's lower edge."""
    screen = tree.bounds
    panels: list[Overlay] = []
    tried = 0
    for element in tree.elements:
        frame = element.frame
        if (
            element.type != "group"
            or frame.w < screen.w * 0.9
            or not screen.y + _STATUS_BAR_POINTS / 2 < frame.y < screen.bottom - 20
            or abs(frame.bottom - screen.bottom) > 12
            or (panels and element in panels[-1].members)
        ):
            continue
        if (tried := tried + 1) > _MAX_PANELS_TRIED or len(panels) == _MAX_OVERLAYS:
            break
        inside = tree.below(element)
        if not element.label and not any(item.label for item in inside):
            continue
        if frame.h > BAR_POINTS:
            if _lies_over_something(tree, element):
                panels.append(_overlay(tree, "sheet", element))
        elif any(item.type == "tab" for item in inside):
            panels.append(_overlay(tree, "tab_bar", element))
        else:
            panels.append(_overlay(tree, "bottom_bar", element))
    return panels


def _lies_over_something(tree: Tree, panel: Element) -> bool:
    return any(
        earlier.label and not earlier.children and panel.frame.holds(earlier.frame.center)
        for earlier in tree.elements[1 : panel.position]
    )


def _unnamed_navigation_bar(tree: Tree) -> list[Overlay]:
    """Recognise a navigation bar: a title at the top with a row scrolled beneath it."""
    screen = tree.bounds
    high = [
        element
        for element in tree.elements
        if element.frame.y < _TITLE_POINTS and not element.children and element.frame.bottom > 0
    ]
    titles = (
        element
        for element in high
        if element.type == "heading"
        and element.frame.bottom < _TITLE_POINTS
        and element.frame.w < screen.w * 0.8
        and abs(element.frame.center.x - screen.center.x) < 12
    )
    if (title := next(titles, None)) is None:
        return []
    bar = Rect(screen.x, screen.y, screen.w, title.frame.center.y + 22 - screen.y)
    rows = [e for e in high if e.frame.w >= screen.w * 0.8 and e.type not in ("group", "other")]
    if all(row.frame.overlap(title.frame).is_empty for row in rows):
        return []
    return [Overlay("navigation_bar", bar, frozenset(high) - frozenset(rows))]


def _unnamed_alert(tree: Tree, overlays: list[Overlay]) -> list[Overlay]:
    """Recognise an alert: the whole tree is text over buttons in a narrow, centred box."""
    system = {
        m
        for overlay in overlays
        if overlay.kind in ("keyboard", "status_bar")
        for m in overlay.members
    }
    content = [
        element
        for element in tree.elements[1:]
        if (element.label or element.type in FIELDS)
        and not element.children
        and element not in system
    ]
    buttons = [element for element in content if element.type == "button"]
    if not buttons or len(buttons) == len(content) or len(content) > 12:
        return []
    row, box, screen = _around(buttons), _around(content), tree.bounds
    # A keyboard pushes an alert up.
    drift = screen.h * (0.3 if any(overlay.kind == "keyboard" for overlay in overlays) else 0.08)
    is_alert = (
        _ALERT_WIDTHS[0] <= row.w <= box.w <= _ALERT_WIDTHS[1]
        and abs(row.center.x - screen.center.x) <= 2
        and abs(box.center.y - screen.center.y) <= drift
        and box.y < row.y
        and all(43 <= button.frame.h <= 70 for button in buttons)
        and all(e in buttons or e.frame.bottom <= row.y + 1 for e in content)
    )
    return [Overlay("alert", box, frozenset(content))] if is_alert else []


def _is_notched(screen: Rect) -> bool:
    return max(screen.w, screen.h) / min(screen.w, screen.h) > _NOTCHED_ASPECT
