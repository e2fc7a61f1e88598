"""What VoiceOver would say of each element, as a flat tree with no geometry."""

from collections.abc import Iterable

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


def caption_tree(captions: Iterable[tuple[str, str]]) -> Tree:
    """From pairs of caption and identifier. A value stays in its label: nothing marks it off."""
    root = Element("application")
    return Tree([root, *(_element(*pair, root) for pair in captions)], has_geometry=False)


def _element(caption: str, identifier: str, root: Element) -> Element:
    parts, traits = caption.split(", "), []
    while len(parts) > 1 and parts[-1].lower() in _TRAITS:
        traits.append(parts.pop().lower())
    types = sorted((_TYPES[t] for t in traits if t in _TYPES), key=lambda name: name == "button")
    return Element(
        type=types[0] if types else "text",
        label=", ".join(parts),
        identifier=identifier,
        is_enabled=not any(trait in _DISABLED for trait in traits),
        is_selected="selected" in traits,
        parent=root,
    )
