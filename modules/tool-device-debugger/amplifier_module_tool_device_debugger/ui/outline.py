"""Describes a screen as text, one element to a line, and the difference between two screens."""

import math
import re
from collections import defaultdict, deque
from typing import Literal

from ..core.text import counted
from ..tools.accessibility.element import CONTROLS, FIELDS, Element
from .overlays import Overlay
from .scene import SIDES, Scene
from .text import quoted

_PLAIN_IDENTIFIER = re.compile(r"[A-Za-z0-9_.:/-]{1,100}")
_LABEL_CHARS = 200

_Detail = Literal["compact", "full"]
_MAX_INDENT = 6
_NAMED_OFF_SCREEN = 4
_FULL_LABEL_CHARS = 5000

_MAX_LINES = 40
_MAX_GONE = 8


def named(element: Element) -> str:
    """Name an element for a sentence, such as `button "Save"`."""
    if element.label.strip():
        return f"{element.type} {quoted(element.label, 60)}"
    if element.identifier:
        return f"{element.type} {_tag(element.identifier)}"
    return element.type + (f" {quoted(element.placeholder, 60)}" if element.placeholder else "")


def app_name(scene: Scene) -> str:
    """Name the app in front, for a sentence."""
    return quoted(scene.app, 60) if scene.app else "the system"


def overlay_name(scene: Scene, overlay: Overlay) -> str:
    """Name an overlay for a sentence, such as `the alert "Delete?"`."""
    title = (
        next(iter(overlay_texts(scene, overlay)), "") if overlay.kind in ("alert", "sheet") else ""
    )
    is_guess = overlay.kind == "alert" and overlay.element is None
    article = "what looks like an" if is_guess else "the"
    return f"{article} {overlay.name}" + (f" {quoted(title, 80)}" if title else "")


def overlay_texts(scene: Scene, overlay: Overlay) -> list[str]:
    """List an overlay's texts from the top, without its buttons."""
    members = sorted(overlay.members, key=scene.reading_order.__getitem__)
    said = (e.label for e in members if e is overlay.element or e.type in ("text", "heading"))
    return list(dict.fromkeys(filter(str.strip, said)))


def line_for(scene: Scene, element: Element, limit: int = _LABEL_CHARS) -> str:
    """Write an element's outline line: ref, type, label, identifier, value and states."""
    words = [scene.refs[element], element.type]
    if element.label:
        words.append(quoted(element.label, limit))
    if element.identifier and element.identifier != element.label:
        words.append(_tag(element.identifier))
    return " ".join([*words, *_content_of(element, limit), *_whereabouts(scene, element)])


def outline(scene: Scene, detail: _Detail = "compact") -> str:
    if detail == "full":
        listed = [*scene.items, *(e for e in scene.system if e.label or e.value)]
        return "\n".join(_indented(scene, listed, _FULL_LABEL_CHARS))
    lines = _indented(scene, on_screen(scene))
    if (alert := scene.overlay("alert")) and alert.element is None:
        lines.insert(0, f"in front: {overlay_name(scene, alert)}")
    return "\n".join(lines + _summary_lines(scene))


def on_screen(scene: Scene) -> list[Element]:
    """The elements that the compact outline lists."""
    return [element for element in scene.items if scene.is_on_screen(element)]


def diff(before: Scene, after: Scene) -> str:
    """Write a line for each element that appeared (+), disappeared (-) or changed (~)."""
    before, after = before.listed, after.listed
    unmatched: dict[tuple[str, str], deque[Element]] = defaultdict(deque)
    for element in on_screen(before):
        unmatched[_identity(element)].append(element)
    changes: list[tuple[Element, Element | None]] = []
    moved = 0
    for element in on_screen(after):
        alike = unmatched.get(_identity(element))
        old = alike.popleft() if alike else None
        if old is None or _state(old) != _state(element):
            changes.append((element, old))
        elif old.frame != element.frame:
            moved += 1
    gone = [element for rest in unmatched.values() for element in rest]
    changes.sort(key=lambda pair: after.reading_order[pair[0]])
    lines = _overlay_lines(before, after)
    lines += [_change_line(after, element, old) for element, old in changes[:_MAX_LINES]]
    if len(changes) > _MAX_LINES:
        lines.append(f"+ {len(changes) - _MAX_LINES} more; ui_dump lists them")
    if len(gone) > _MAX_GONE:
        lines.append(f"- {len(gone)} elements, such as {named(gone[0])}")
    else:
        lines += [f"- {named(element)}" for element in gone]
    if moved:
        lines.append(f"~ {counted(moved, 'element')} moved")
    return "\n".join(lines)


def counterpart(before: Scene, element: Element, after: Scene) -> Element | None:
    """Find the same control in another scene, though its value or place may have changed."""
    if after is before:
        return element
    family = FIELDS if element.type in FIELDS else {element.type}
    old, new = ([e for e in scene.items if e.type in family] for scene in (before, after))
    name = _identity(element)[1]
    old_alike, new_alike = ([e for e in items if _identity(e)[1] == name] for items in (old, new))
    if len(old_alike) == len(new_alike) and element in old_alike:
        return new_alike[old_alike.index(element)]
    if new_alike:
        return min(new_alike, key=lambda e: math.dist(e.frame.center, element.frame.center))
    # Its label may have changed with its value: accept one new name in place of one lost name.
    old_names, new_names = ({_identity(e)[1] for e in items} for items in (old, new))
    newcomers = [e for e in new if _identity(e)[1] not in old_names]
    is_alone = len(newcomers) == 1 and len(old_names - new_names) == 1
    is_same_place = is_alone and (family is FIELDS or newcomers[0].frame == element.frame)
    return newcomers[0] if is_same_place else None


def _content_of(element: Element, limit: int = _LABEL_CHARS) -> list[str]:
    """List the words for an element's value and states."""
    value, words = element.value, []
    if element.type == "switch" and value in ("0", "1"):
        words.append("on" if value == "1" else "off")
    elif element.type == "secure_field" and value:
        words.append(f"length={len(value)}")
    elif element.type in ("tab", "radio_button") and value in ("0", "1"):
        pass
    elif value and not (element.type in ("text", "heading") and value == element.label):
        words.append(f"value={quoted(value, limit)}")
    if element.placeholder and not value:
        words.append(f"placeholder={quoted(element.placeholder, limit)}")
    words += ["selected"] if element.is_selected else []
    return words + ([] if element.is_enabled else ["disabled"])


def _whereabouts(scene: Scene, element: Element) -> list[str]:
    place = scene.place(element)
    if place in SIDES:
        return [f"({'mostly ' if scene.is_on_screen(element) else ''}off screen {place})"]
    if front := scene.beneath.get(element):
        return [f"(under {named(front)})"]
    if place == "covered" and (cover := scene.uncovered(element)[1]):
        return [f"(under {cover.name})"]
    return ["(hidden)"] if place == "hidden" else []


def _tag(identifier: str) -> str:
    return "#" + (identifier if _PLAIN_IDENTIFIER.fullmatch(identifier) else quoted(identifier))


def _indented(scene: Scene, elements: list[Element], limit: int = _LABEL_CHARS) -> list[str]:
    lines = []
    holders: list[Element] = []
    for element in sorted(elements, key=scene.reading_order.__getitem__):
        while holders and not holders[-1].holds(element):
            holders.pop()
        lines.append(" " * min(len(holders), _MAX_INDENT) + line_for(scene, element, limit))
        holders.append(element)
    return lines


def _summary_lines(scene: Scene) -> list[str]:
    lines = []
    if keyboard := scene.overlay("keyboard"):
        keys = sum(member.type in ("button", "key") for member in keyboard.members)
        lines.append(f"keyboard: shown, {counted(keys, 'key')}")
    if scene.overlay("status_bar"):
        lines.append("status bar: shown")
    away: dict[str, list[Element]] = {}
    for element in scene.items:
        if (element.label.strip() or element.type in CONTROLS) and not scene.is_on_screen(element):
            away.setdefault(scene.place(element), []).append(element)
    for side in SIDES:
        if elements := away.get(side):
            lines.append(f"off screen {side}: {_some_of(scene, elements, side)}")
    # A row's chevron is always reported as hidden, so it is not counted.
    hidden = [
        e
        for e in away.get("hidden", [])
        if not (e.parent and e.parent.type == "cell" and scene.is_visible(e.parent))
    ]
    if hidden:
        lines.append(f"hidden or covered: {counted(len(hidden), 'element')}")
    return lines


def _some_of(scene: Scene, elements: list[Element], side: str) -> str:
    """Count the elements, and name those nearest to the screen."""
    elements.sort(key=scene.reading_order.__getitem__, reverse=side in ("above", "left"))
    labels = list(dict.fromkeys(element.label for element in elements if element.label.strip()))
    some = [quoted(label, 30) for label in labels[:_NAMED_OFF_SCREEN]]
    some += ["..."] if len(labels) > _NAMED_OFF_SCREEN else []
    return counted(len(elements), "element") + (f" ({', '.join(some)})" if some else "")


def _identity(element: Element) -> tuple[str, str]:
    return element.type, element.identifier or element.label


def _state(element: Element) -> tuple[str, str, bool, bool]:
    return element.label, element.value, element.is_enabled, element.is_selected


def _change_line(scene: Scene, element: Element, old: Element | None) -> str:
    if old is None:
        return f"+ {line_for(scene, element)}"
    was = [quoted(old.label, 60)] if old.label != element.label else []
    was += [word for word in _content_of(old, 60) if word not in _content_of(element, 60)]
    return f"~ {line_for(scene, element)}" + (f" (was {' '.join(was)})" if was else "")


def _overlay_lines(before: Scene, after: Scene) -> list[str]:
    lines = []
    if before.app != after.app:
        lines.append(f"~ in front: {app_name(after)}")
    for kind in ("alert", "sheet", "keyboard"):
        old, new = before.overlay(kind), after.overlay(kind)
        if new and not old:
            lines.append(f"+ {overlay_name(after, new)}")
        elif old and not new:
            lines.append(f"- {overlay_name(before, old)}")
    return lines
