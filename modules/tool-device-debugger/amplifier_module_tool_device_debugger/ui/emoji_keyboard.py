"""The emoji keyboard in a tree from AXe or idb, whose keys have no letters to know them by."""

from ..tools.accessibility.element import Element, Rect, Tree

_MIN_EMOJI = 12
_TRAILING_ELEMENTS = 40  # after its delete key: the categories, dictation and the status bar
_HEADER_POINTS = 80  # its search field and its sections' titles, above the first row


def emoji_keyboard(tree: Tree) -> list[Element]:
    """Its parts, if it is up: a grid of emoji and then the system's delete key."""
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
    return elements[first : last + 1]


def _is_emoji(key: Element) -> bool:
    return key.type in ("button", "key") and not key.identifier.isascii()


def _is_beside(key: Element, delete: Element) -> bool:
    return key.type == "button" and abs(key.frame.y - delete.frame.y) <= 2


def _is_header(element: Element, top: float, screen: Rect) -> bool:
    # An app's own field above the keyboard leaves room for a button, or has a name.
    is_search = element.type == "text_field" and element.frame.w > screen.w * 0.9
    is_part = element.type in ("heading", "group") or (is_search and not element.identifier)
    return is_part and top - _HEADER_POINTS <= element.frame.y < top
