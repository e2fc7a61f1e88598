"""What VoiceOver would say of each element, as a flat tree with no geometry."""

from collections.abc import Iterable
from typing import NamedTuple

from .element import Element, Tree

# The words that end a caption such as "Save, Dimmed, Button". Only English ones are known.
_TYPES = {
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
_TRAITS = {*_TYPES, *_DISABLED, "selected"}


class Caption(NamedTuple):
    text: str
    identifier: str
    pid: int


def caption_tree(captions: Iterable[Caption], is_partial: bool) -> Tree:
    """A value stays in its label, since nothing marks it off."""
    root = Element("application")
    return Tree([root, *(_element(one, root) for one in captions)], False, is_partial)


def _element(caption: Caption, root: Element) -> Element:
    parts, traits = caption.text.split(", "), []
    while len(parts) > 1 and parts[-1].lower() in _TRAITS:
        traits.append(parts.pop().lower())
    types = sorted((_TYPES[t] for t in traits if t in _TYPES), key=lambda name: name == "button")
    return Element(
        type=types[0] if types else "text",
        label=", ".join(parts),
        identifier=caption.identifier,
        pid=caption.pid,
        is_enabled=not any(trait in _DISABLED for trait in traits),
        is_selected="selected" in traits,
        parent=root,
    )
