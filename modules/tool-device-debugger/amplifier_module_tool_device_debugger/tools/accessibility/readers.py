"""Reading a tree from AXe, idb (flat or nested) or WebDriverAgent (JSON or XML)."""

import json
import re
from collections.abc import Callable, Mapping
from typing import Any
from xml.parsers import expat

from ...core.errors import DebuggerError
from ...core.text import one_line
from .element import BARS, MODALS, NO_FRAME, SCROLLERS, Element, Rect, Tree
from .nodes import ax_element, wda_element

_DECODER = json.JSONDecoder(strict=False)
_SEPARATORS = re.compile(r"[\s,:]*")

MAX_ELEMENTS = 200_000
# Warnings, such as idb's about duplicate classes, may come before the tree.
_START = re.compile(r'^[ \t]*(\[\s*(?:[{\]]|\Z)|\{\s*(?:["}]|\Z)|<[?!A-Za-z])', re.MULTILINE)
_AX_KEYS = ("AXLabel", "AXFrame", "AXUniqueId", "AXValue", "role")
_WDA_KEYS = ("rect", "rawIdentifier", "isEnabled", "isVisible")
_HOLDERS = BARS | MODALS | SCROLLERS | {"group", "cell", "window", "keyboard"}
_ALERT_POINTS = 340
_ALERT_GAP_POINTS = 50  # a sheet stands on the lower edge, or just above the home indicator
_SCROLL_BAR_POINTS = 30
_FORMATS = (
    "Pass the whole output of axe describe-ui, idb ui describe-all or WebDriverAgent's /source."
)


def read_tree(text: str) -> Tree:
    """Read a tree in any of the formats. It may still be unusable: see `Tree.is_usable`."""
    start = _START.search(text)
    if start is None:
        raise _unreadable(
            f"It holds no JSON or XML: {one_line(text, 80)}" if text.strip() else "It is empty."
        )
    text = text[start.start(1) :]
    if text.startswith("<"):
        return _tree(_read_xml(text))
    try:
        document = first_document(text)
    except json.JSONDecodeError as error:
        rest = text[error.pos :].strip()
        is_cut = error.msg.startswith("Unterminated") or (
            len(rest) < 6 and rest[-1:] not in ("]", "}")
        )
        raise _broken("JSON", is_cut, error.lineno, error.msg) from None
    except ValueError as error:
        raise _unreadable(f"Its JSON cannot be read: {one_line(str(error), 80)}") from None
    return tree_from_json(document)


def read_hit(text: str) -> Element | None:
    """Read the answer to a hit test by AXe or idb: one node, alone or in a list."""
    start = _START.search(text)
    try:
        node = first_document(text[start.start(1) :]) if start else None
    except ValueError:
        return None
    node = node[0] if isinstance(node, list) and node else node
    if isinstance(node, dict) and any(key in node for key in _AX_KEYS):
        return ax_element(node, None)
    return None


def tree_from_json(document: Any) -> Tree:
    """Read a tree from parsed JSON, with or without WebDriverAgent's envelope."""
    for wrapper in ("value", "tree", "elements"):
        if isinstance(document, dict) and wrapper in document and "type" not in document:
            document = document[wrapper]
    if isinstance(document, str) and document.lstrip().startswith("<"):
        return _tree(_read_xml(document.lstrip()))
    roots = document if isinstance(document, list) else [document]
    if not roots:
        return Tree([])
    first = roots[0] if isinstance(roots[0], dict) else {}
    if "error" in first:
        raise _unreadable(f"It holds an error: {one_line(str(first.get('message', first)), 150)}")
    if any(key in first for key in _AX_KEYS):
        return _tree(_walk(roots, ax_element))
    if any(key in first for key in _WDA_KEYS):
        return _tree(_walk(roots, wda_element))
    if "type" in first and "frame" in first:
        return _tree(_walk(roots, ax_element))
    raise _unreadable("Its JSON is not an accessibility tree.")


def _walk(
    roots: list[Any], build: Callable[[Mapping[str, Any], Element | None], Element]
) -> list[Element]:
    elements: list[Element] = []
    pending: list[tuple[Any, Element | None]] = [(node, None) for node in reversed(roots)]
    while pending:
        node, parent = pending.pop()
        if not isinstance(node, dict):
            continue
        elements.append(element := build(node, parent))
        _check_size(elements)
        if (children := node.get("children")) and isinstance(children, list):
            pending += [(child, element) for child in reversed(children)]
    return elements


def _read_xml(text: str) -> list[Element]:
    elements: list[Element] = []
    open_tags: list[Element | None] = [None]

    def start(tag: str, attributes: dict[str, str]) -> None:
        if tag.startswith(("XCUIElementType", "UIA")):
            elements.append(wda_element({"type": tag, **attributes}, open_tags[-1]))
            _check_size(elements)
            open_tags.append(elements[-1])
        else:  # a wrapper, such as AppiumAUT
            open_tags.append(open_tags[-1])

    def refuse_entities(*_: object) -> None:
        raise _unreadable("Its XML declares entities, which no driver's does.")

    parser = expat.ParserCreate()
    parser.StartElementHandler = start
    parser.EndElementHandler = lambda tag: open_tags.pop()
    parser.EntityDeclHandler = refuse_entities
    try:
        parser.Parse(text.encode(errors="replace").decode(), True)
    except expat.ExpatError as error:
        # Whatever follows a whole tree, such as a shell's prompt, does no harm.
        if len(open_tags) > 1 or not elements:
            reason = expat.ErrorString(error.code)
            is_cut = reason in (
                expat.errors.XML_ERROR_NO_ELEMENTS,
                expat.errors.XML_ERROR_UNCLOSED_TOKEN,
            )
            raise _broken("XML", is_cut, error.lineno, reason) from None
    if not elements:
        raise _unreadable("Its XML is not an accessibility tree.")
    return elements


def _tree(elements: list[Element]) -> Tree:
    """Give the elements one root, and a flat list the nesting that its frames imply."""
    tops = [element for element in elements if element.parent is None]
    if len(tops) > 1 and tops[0].type != "application":
        bounds = max((top.frame for top in tops), key=lambda frame: frame.area)
        elements.insert(0, Element("application", frame=_screen_frame(bounds, tops)))
        tops.insert(0, elements[0])
    root, is_flat = tops[0], len(tops) == len(elements)
    holders = [root]
    for element in tops[1:]:
        while len(holders) > 1 and not holders[-1].frame.encloses(element.frame):
            holders.pop()
        element.parent = holders[-1]
        # A bar as large as the screen would take in everything that is listed after it.
        is_backdrop = element.type in BARS and element.frame.encloses(root.frame)
        if is_flat and element.type in _HOLDERS and not is_backdrop:
            holders.append(element)
    _name_tabs(elements)
    _name_by_shape(elements)
    return Tree(elements)


def _screen_frame(largest: Rect, tops: list[Element]) -> Rect:
    """Estimate the screen's frame, for a list that has no application element."""
    if largest.is_empty:
        return NO_FRAME
    return Rect(0, 0, max(t.frame.right for t in tops), max(t.frame.bottom for t in tops))


def _name_tabs(elements: list[Element]) -> None:
    """Retype the buttons in a tab bar as tabs. A tab whose value is 1 is selected."""
    in_tab_bar: set[Element | None] = set()
    for element in elements:
        if element.type == "tab_bar" or element.parent in in_tab_bar:
            in_tab_bar.add(element)
            if element.type in ("button", "radio_button"):
                element.type = "tab"
        if element.type in ("tab", "radio_button") and element.value == "1":
            element.is_selected = True


def _name_by_shape(elements: list[Element]) -> None:
    """Retype alerts and scroll bars, which AXe and idb report as sheets and sliders."""
    screen = elements[0].frame
    for element in elements:
        if element.type == "slider" and _is_scroll_bar(element):
            element.type = "scroll_bar"
        elif element.type == "sheet" and element.reported_visible is None:
            frame = element.frame
            is_centred = abs(frame.center.x - screen.center.x) <= 2
            is_floating = screen.bottom - frame.bottom > _ALERT_GAP_POINTS
            if is_centred and is_floating and frame.w <= _ALERT_POINTS:
                element.type = "alert"


def _is_scroll_bar(slider: Element) -> bool:
    """Recognise a scroll bar by its shape and the page count in its localized label."""
    frame, view = slider.frame, slider.parent.frame if slider.parent else NO_FRAME
    is_vertical = frame.h > frame.w and min(view.right - frame.right, frame.x - view.x) <= 4
    is_horizontal = (
        frame.w >= view.w - 1 and view.h > frame.h * 1.2 and view.bottom - frame.bottom <= 90
    )
    return (
        round(min(frame.w, frame.h)) == _SCROLL_BAR_POINTS
        and (is_vertical or is_horizontal)
        and any(map(str.isdigit, slider.label))
    )


def _check_size(elements: list[Element]) -> None:
    if len(elements) > MAX_ELEMENTS:
        raise DebuggerError(
            "too_large",
            f"The tree has more than {MAX_ELEMENTS:,} elements.",
            "Show fewer rows at once in the app, or check that this is one tree.",
        )


def _broken(syntax: str, is_cut: bool, line: int, reason: str) -> DebuggerError:
    if is_cut:
        return _unreadable(f"Its {syntax} is truncated: it stops short at line {line}.")
    return _unreadable(f"Its {syntax} is damaged or truncated at line {line}: {reason}.")


def _unreadable(why: str) -> DebuggerError:
    return DebuggerError("invalid_input", f"The tree cannot be read. {why}", _FORMATS)


def first_document(text: str) -> Any:
    """Parse the JSON value that `text` starts with, however deep. Raises JSONDecodeError."""
    try:
        return _DECODER.raw_decode(text)[0]
    except RecursionError:
        return _without_recursion(text)


def _without_recursion(text: str) -> Any:
    # Each open container collects a flat list; an object's holds keys and values in turn.
    open_items: list[list[Any]] = [[]]
    at = 0
    while len(open_items) > 1 or not open_items[0]:
        separators = _SEPARATORS.match(text, at)
        assert separators
        at = separators.end()
        mark = text[at : at + 1]
        if mark in ("[", "{"):
            open_items.append([])
            at += 1
        elif mark in ("]", "}"):
            items = open_items.pop()
            open_items[-1].append(items if mark == "]" else _as_object(items, text, at))
            at += 1
        else:
            scalar, at = _DECODER.raw_decode(text, at)
            open_items[-1].append(scalar)
    return open_items[0][0]


def _as_object(items: list[Any], text: str, at: int) -> dict[str, Any]:
    keys = items[::2]
    if len(items) % 2 or not all(isinstance(key, str) for key in keys):
        raise json.JSONDecodeError("Expecting names and values", text, at)
    return dict(zip(keys, items[1::2], strict=True))
