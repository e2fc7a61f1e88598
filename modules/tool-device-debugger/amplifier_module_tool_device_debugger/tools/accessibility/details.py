"""Adding to the usual tree what only idb's in-app reader sees: the parts of rows, and web content.

That reader's tree cannot stand alone. It does not say what is disabled, selected or being edited,
and it keeps the pages that an alert or a sheet covers. So the usual tree decides what is on the
screen, and the fuller one only fills in elements that are listed there as one piece.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from .element import BARS, CONTROLS, FIELDS, Element, Rect, Tree

# Hit tests find a bar's items along with their states. The others have no parts worth naming.
_LEFT_WHOLE = BARS | FIELDS | {"keyboard", "key", "status_bar", "switch", "slider", "scroll_bar"}


def with_details(usual: Tree, fuller: Tree) -> Tree:
    """Return a copy of `usual` with the details that `fuller` has of the same screen."""
    pids = {tree.root.pid for tree in (usual, fuller) if tree.elements} - {None}
    details = _details(usual, fuller) if len(pids) < 2 else {}
    copies: dict[Element | None, Element | None] = {None: None}
    elements = []
    for element in usual.elements:
        copies[element] = copy = replace(element, parent=copies[element.parent], children=[])
        elements.append(copy)
        holder = copy
        for part in details.get(element, ()):
            is_page = part.type == "web_view"  # it holds the parts that follow it
            parent = copy if is_page else holder
            elements.append(
                replace(
                    part, parent=parent, children=[], is_enabled=copy.is_enabled, is_detail=True
                )
            )
            holder = elements[-1] if is_page else holder
    return Tree(elements, blind_spot=usual.blind_spot)


def _details(usual: Tree, fuller: Tree) -> dict[Element, list[Element]]:
    leaves = [element for element in usual.elements[1:] if not element.children]
    by_place = defaultdict(list)
    for leaf in leaves:
        by_place[_place(leaf.frame)].append(leaf)
    # Each detail is added once, and only if the usual tree does not have it already.
    known = {(e.label, _place(e.frame)) for e in usual.elements}
    found: dict[Element, list[Element]] = defaultdict(list)
    for whole in _without_small_parts(fuller.elements[1:]):
        alike = (e for e in by_place[_place(whole.frame)] if _is_same(e, whole, fuller))
        owner = next(alike, None)
        if owner is None and whole.type == "web_view" and _is_uncovered(whole.frame, leaves):
            owner = usual.root
        if owner is None or owner.type in _LEFT_WHOLE:
            continue
        itself = [whole] if whole.type == "web_view" and owner.type != "web_view" else []
        for part in _without_small_parts([*itself, *fuller.below(whole)]):
            key = (part.label, _place(part.frame))
            if key not in known and _adds_to(owner, part):
                known.add(key)
                found[owner].append(part)
    return found


def _without_small_parts(elements: list[Element]) -> Iterator[Element]:
    """Leave out bars and keyboards, and the insides of fields and switches."""
    skipped_to = -1
    for element in elements:
        if element.position <= skipped_to:
            continue
        if element.type in _LEFT_WHOLE:
            skipped_to = element.end
        if element.type not in _LEFT_WHOLE - CONTROLS:
            yield element


def _is_same(leaf: Element, whole: Element, fuller: Tree) -> bool:
    """Whether two elements in one place are one, and not rows of two different pages."""
    if whole.label:
        return whole.label == leaf.label
    if whole.identifier and leaf.identifier:
        return whole.identifier == leaf.identifier
    # A cell has no label of its own, and is read out as its texts.
    texts = [part.label for part in fuller.below(whole) if part.type == "text" and part.label]
    return bool(texts) and texts[0] in leaf.label


def _is_uncovered(view: Rect, leaves: list[Element]) -> bool:
    """Whether the usual tree has nothing in a web view's middle, where an alert or a page would."""
    middle = Rect(view.x, view.y + view.h / 5, view.w, view.h * 3 / 5)
    named = (leaf for leaf in leaves if leaf.label and leaf.type != "scroll_bar")
    return not view.is_empty and not any(middle.holds(leaf.frame.center) for leaf in named)


def _adds_to(owner: Element, part: Element) -> bool:
    if part.frame.is_empty or (owner.parent and not owner.frame.encloses(part.frame)):
        return False
    if owner.type in CONTROLS and (part.type == "image" or part.label == "chevron"):
        return False  # a row's icon, or its disclosure indicator
    has_own_identifier = part.identifier not in ("", owner.identifier, part.label)
    has_own_label = part.label not in ("", owner.label) and part.label != _label_above(part)
    return has_own_identifier or has_own_label or part.type in FIELDS | {"web_view"}


def _label_above(part: Element) -> str:
    """Return the label that a text repeats, as the title of a button or a link does."""
    return part.parent.label if part.parent and part.type == "text" else ""


def _place(frame: Rect) -> tuple[int, ...]:
    return tuple(map(round, frame))
