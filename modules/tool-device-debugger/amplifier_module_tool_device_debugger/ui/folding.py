"""Which element speaks for several: a cell, its text and its switch are one switch."""

from ..tools.accessibility.element import Element, Tree
from ..tools.accessibility.kinds import CONTROLS

_PASSIVE = frozenset({"text", "heading", "image", "other", "group"})
_FOLDABLE = _PASSIVE | CONTROLS


def fold(tree: Tree) -> dict[Element, Element]:
    """For each element that only repeats another, that other one."""
    into: dict[Element, Element] = {}
    # The nearest element at or above each one that has a label or is a control.
    hosts: dict[Element | None, Element | None] = {None: None}
    previous = None
    for element in tree.elements:
        host = hosts[element.parent]
        if element.type not in _FOLDABLE:
            hosts[element] = None
            continue
        is_host = element.label or element.identifier or element.type in CONTROLS
        hosts[element] = element if is_host and not (host and _is_tagged_wrapper(element)) else host
        if host and _repeats(element, host):
            _join(into, element, _end_of_chain(into, host))
        elif previous and _is_caption(element, previous):
            into[element] = previous
        if element.type in CONTROLS:
            previous = element
    return {element: _end_of_chain(into, element) for element in reversed(into)}


def _is_tagged_wrapper(element: Element) -> bool:
    return not element.label and element.type not in CONTROLS


def _repeats(element: Element, host: Element) -> bool:
    if element.label:
        is_its_value = element.type == "text" and host.type in CONTROLS
        caption = host.label or (host.identifier if host.type in _PASSIVE else "")
        return element.label == caption or (is_its_value and element.label == host.value)
    return element.type == host.type == "switch"


def _is_caption(element: Element, control: Element) -> bool:
    """In a flat list, a button's own text follows it."""
    return (
        element.type == "text"
        and element.label == control.label != ""
        and not control.frame.is_empty
        and control.frame.encloses(element.frame)
    )


def _join(into: dict[Element, Element], element: Element, speaker: Element) -> None:
    is_control, is_inside = element.type in CONTROLS, speaker.holds(element)
    if speaker.type in _PASSIVE:
        if is_inside or is_control:
            into[speaker] = element
    elif not is_control:
        into[element] = speaker
    elif is_inside and speaker.type in ("cell", "button") and element.type != speaker.type:
        into[speaker] = element
    elif is_inside:
        into[element] = speaker


def _end_of_chain(into: dict[Element, Element], element: Element) -> Element:
    end = element
    while end in into:
        end = into[end]
    if end is not element:
        into[element] = end  # so that a thousand wrappers are not walked a thousand times
    return end
