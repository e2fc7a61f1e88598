"""An element, or a layer, in a few words."""

import re

from ..tools.accessibility.element import Element
from .furniture import Layer
from .scene import SIDES, Scene
from .words import quoted

_PLAIN_IDENTIFIER = re.compile(r"[A-Za-z0-9_.:/-]{1,100}")
_LABEL_CHARS = 200


def named(element: Element) -> str:
    """Such as `button "Save"`, for a sentence."""
    if element.label.strip():
        return f"{element.type} {quoted(element.label, 60)}"
    if element.identifier:
        return f"{element.type} {_tag(element.identifier)}"
    return element.type + (f" {quoted(element.placeholder, 60)}" if element.placeholder else "")


def layer_name(scene: Scene, layer: Layer) -> str:
    """Such as `the alert "Delete?"`."""
    title = next(iter(layer_texts(scene, layer)), "") if layer.kind in ("alert", "sheet") else ""
    is_guess = layer.kind == "alert" and layer.element is None
    article = "what looks like an" if is_guess else "the"
    return f"{article} {layer.name}" + (f" {quoted(title, 80)}" if title else "")


def layer_texts(scene: Scene, layer: Layer) -> list[str]:
    """What it says, from the top, without its buttons."""
    members = sorted(layer.members, key=scene.reading_order.__getitem__)
    said = (e.label for e in members if e is layer.element or e.type in ("text", "heading"))
    return list(dict.fromkeys(filter(str.strip, said)))


def line_for(scene: Scene, element: Element, limit: int = _LABEL_CHARS) -> str:
    """Its line in an outline: ref, type, label, identifier, value, and then its states."""
    words = [scene.refs[element], element.type]
    if element.label:
        words.append(quoted(element.label, limit))
    if element.identifier and element.identifier != element.label:
        words.append(_tag(element.identifier))
    return " ".join([*words, *content_of(element, limit), *_whereabouts(scene, element)])


def content_of(element: Element, limit: int = _LABEL_CHARS) -> list[str]:
    """Its value and its own states."""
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
    if place == "covered" and (cover := scene.uncovered(element)[1]):
        return [f"(under {cover.name})"]
    return ["(hidden)"] if place == "hidden" else []


def _tag(identifier: str) -> str:
    return "#" + (identifier if _PLAIN_IDENTIFIER.fullmatch(identifier) else quoted(identifier))
