"""Interprets a tree: what is on screen, what covers what, and which elements act as one."""

import hashlib
import math
from collections import Counter
from collections.abc import Callable
from functools import cached_property
from typing import Any, Literal

from ..tools.accessibility.element import (
    BARS,
    CONTROLS,
    MODALS,
    SCROLLERS,
    Element,
    Point,
    Rect,
    Tree,
)
from .overlays import Overlay, find_overlays
from .text import comparable

_PASSIVE = frozenset({"text", "heading", "image", "other", "group"})
_FOLDABLE = _PASSIVE | CONTROLS

Place = Literal["visible", "covered", "hidden", "above", "below", "left", "right"]
SIDES = ("above", "below", "left", "right")
SYSTEM_NAMES = ("", "SpringBoard")  # of the home screen and of system alerts

_ENOUGH_POINTS = 100  # a very large element is visible if this much of it shows
_TITLE_POINTS = 150
_ROW_POINTS = 16
_SPARSE_ELEMENTS = 3
_REF_DIGITS = b"0123456789bcdfghjkmnpqrstuvwxyza" * 8  # a digit for each value of a byte
_LISTED = CONTROLS | MODALS | BARS | {"web_view"}


class Scene:
    """One tree and what follows from it. Each fact is computed once, on demand, in linear time."""

    def __init__(
        self,
        tree: Tree,
        used_refs: dict[str, Any] | None = None,
        was_typed: Callable[[str], bool] = lambda text: False,
    ) -> None:
        self.tree = tree
        self.was_typed = was_typed
        # Matching adds a selector here for each ref that it resolves, for saved flows.
        self.used_refs = {} if used_refs is None else used_refs
        self.bounds = tree.bounds
        self._bottom = tree.bounds.bottom
        self._places: dict[Element, Place] = {}
        # What hit tests have added. `listed` is the scene without the items found in bars.
        self.listed = self
        self.probed_bars: set[Element | None] = set()
        self.in_front: dict[Element, Point] = {}  # where each was seen to be
        self.beneath: dict[Element, Element] = {}  # what each lies under
        self.unconfirmed: set[Element] = set()  # may be on a covered page, and got no answer

    def forget_hit_tests(self) -> None:
        self.unconfirmed.clear()
        self.in_front.clear()
        self.beneath.clear()

    @property
    def app(self) -> str:
        """The name of the app in front. The home screen and system alerts have none."""
        return self.tree.root.label.strip() or self.tree.root.identifier.strip()

    @cached_property
    def overlays(self) -> list[Overlay]:
        return find_overlays(self.tree) if self.tree.has_geometry else []

    def overlay(self, *kinds: str) -> Overlay | None:
        return next((overlay for overlay in self.overlays if overlay.kind in kinds), None)

    @property
    def modal(self) -> Overlay | None:
        """The topmost alert or other overlay that blocks the app."""
        return next((o for o in self.overlays if o.kind == "alert" or o.is_modal), None)

    @cached_property
    def system(self) -> frozenset[Element]:
        """The keys and the status bar's items, which are not the app's."""
        parts = (overlay for overlay in self.overlays if overlay.kind in ("keyboard", "status_bar"))
        return frozenset().union(*(overlay.members for overlay in parts))

    @cached_property
    def comparable_names(self) -> tuple[list[str], list[str]]:
        """The identifiers and the labels as selectors compare them, by position."""
        elements = self.tree.elements
        return (
            [e.identifier and comparable(e.identifier) for e in elements],
            [e.label and comparable(e.label) for e in elements],
        )

    @cached_property
    def folded(self) -> dict[Element, Element]:
        return _fold(self.tree)

    def principal(self, element: Element) -> Element:
        """Return the control that an element wraps or captions, or else the element itself."""
        return self.folded.get(element, element)

    @cached_property
    def items(self) -> list[Element]:
        """The app's elements that say or do something, each once, in document order."""
        return [
            element
            for element in self.tree.elements[1:]
            if (
                element.label.strip()
                or element.value
                or element.identifier
                or element.type in _LISTED
            )
            and element not in self.folded
            and element not in self.system
        ]

    @cached_property
    def reading_order(self) -> dict[Element, int]:
        """Each element's rank, top to bottom, then left to right. Drivers keep no such order."""
        # A container stands where its first content does: many fill the whole screen.
        keys: dict[Element, tuple[float, float, int]] = {}
        for element in reversed(self.tree.elements):
            x, y = element.frame.center
            is_silent = not (element.label or element.value or element.type in CONTROLS)
            own = (math.inf if is_silent else y // _ROW_POINTS, x, element.position)
            is_container = element.children and element.type not in CONTROLS
            keys[element] = min(map(keys.__getitem__, element.children)) if is_container else own
        order: dict[Element, int] = {}
        pending = [self.tree.root]
        while pending:
            order[element := pending.pop()] = len(order)
            if element.children:
                pending += sorted(element.children, key=keys.__getitem__, reverse=True)
        return order

    @cached_property
    def _surroundings(self) -> dict[Element | None, tuple[Rect, Element | None]]:
        """For each parent: the area its children show in, and a row that is wholly out of it."""
        found: dict[Element | None, tuple[Rect, Element | None]] = {None: (self.bounds, None)}
        for element in self.tree.elements:
            if not element.children:
                continue
            view, absent = found[element.parent]
            if not element.frame.is_empty and (element.type in SCROLLERS or element.type == "cell"):
                if (shared := view.overlap(element.frame)).is_empty:
                    absent = absent or element
                elif element.type != "cell":
                    view = shared
            found[element] = (view, absent)
        return found

    def viewport(self, element: Element) -> Rect:
        """Return the screen, cut down to the scroll views that the element is in."""
        return self._surroundings[element.parent][0]

    def true_frame(self, element: Element) -> Rect:
        """Return the element's frame or, in an off-screen row where that is false, the row's."""
        absent = self._surroundings[element.parent][1]
        is_false = (
            absent and not element.reported_visible and not absent.frame.encloses(element.frame)
        )
        return absent.frame if absent and is_false else element.frame

    def showing(self, element: Element) -> Rect:
        """Return the part of the element that is in its viewport."""
        return self.true_frame(element).overlap(self.viewport(element))

    def uncovered(self, element: Element) -> tuple[Rect, Overlay | None]:
        """Return the part that no overlay covers, and the overlay that covers the most."""
        free, cover, most = self.showing(element), None, 0.0
        for overlay in self.overlays:
            if element in overlay.members:
                break
            if not _can_cover(overlay, element):
                continue
            rest = Rect(free.x, free.y, 0, 0) if overlay.is_modal else free.without(overlay.frame)
            if free.area - rest.area > most:
                cover, most = overlay, free.area - rest.area
            free = rest
        return free, cover

    def place(self, element: Element) -> Place:
        if element in self.beneath:
            return "covered"
        if (place := self._places.get(element)) is None:
            place = self._places[element] = self._place(element)
        return place

    def is_visible(self, element: Element) -> bool:
        return self.place(element) == "visible"

    def is_on_screen(self, element: Element) -> bool:
        """Whether any of it is in view, even a sliver or beneath an overlay."""
        if not self.tree.has_geometry:
            return True
        _, y, _, h = element.frame
        if y >= self._bottom or y + h <= self.bounds.y:  # as most of a long list is
            return False
        if self.showing(element).is_empty:
            return False
        return element.reported_visible is not False or self.place(element) == "covered"

    def _place(self, element: Element) -> Place:
        if not self.tree.has_geometry:
            return "visible"
        frame = self.true_frame(element)
        if frame.is_empty:
            return "hidden"
        view = self.viewport(element)
        showing = frame.overlap(view)
        if showing.h < min(frame.h / 2, _ENOUGH_POINTS, view.h / 2):
            return "above" if frame.center.y < view.center.y else "below"
        if showing.w < min(frame.w / 2, _ENOUGH_POINTS, view.w / 2):
            return "left" if frame.center.x < view.center.x else "right"
        free, cover = self.uncovered(element)
        if cover and free.area < showing.area / 2 and min(free.w, free.h) < _ENOUGH_POINTS:
            return "covered"
        return "hidden" if element.reported_visible is False else "visible"

    @cached_property
    def _content(self) -> list[Element]:
        return [e for e in self.items if e.label or e.value or e.type in CONTROLS]

    @property
    def is_opaque(self) -> bool:
        """Whether something is surely drawn that the tree does not list."""
        return not self._content or any(e.type == "web_view" and not e.children for e in self.items)

    @property
    def is_sparse(self) -> bool:
        """Whether it lists so little that much is probably missing, as with a web view."""
        return self.is_opaque or (
            len(self._content) < _SPARSE_ELEMENTS and not self.overlay("alert")
        )

    @cached_property
    def title(self) -> str:
        """The screen's title, or "" if it has none."""
        for element in self.tree.elements:
            if element.type == "navigation_bar" and (element.identifier or element.label):
                return element.identifier or element.label
            if element.type == "heading" and 0 <= element.frame.y < _TITLE_POINTS:
                return element.label
        return ""

    @cached_property
    def refs(self) -> dict[Element, str]:
        """A ref is a digest of what the element is and which screen it is on, not of where.

        So nothing is stored, and a ref from another screen matches nothing. Look-alikes are told
        apart by their nearest distinct neighbour, so that one cannot inherit another's ref.
        """
        ordered = list(self.reading_order)
        names = [(e.type, e.identifier, e.label) for e in ordered]
        counts = Counter(names)
        seen: Counter[str] = Counter()
        refs: dict[Element, str] = {}
        taken: set[str] = set()
        screen, neighbour = f"{self.app}\0{self.title}\0", ""
        for element, name in zip(ordered, names, strict=True):
            identity = screen + "\0".join(name)
            if counts[name] > 1:
                identity += neighbour
                seen[identity] += 1
                identity += f" {seen[identity]}" + (
                    f"/{counts[name]}" if seen[identity] > 1 else ""
                )
            elif element.label or element.identifier:
                neighbour = f"\0{element.identifier[:100]}\0{element.label[:100]}"
            while (ref := _ref_for(identity)) in taken:
                identity += "'"
            taken.add(ref)
            refs[element] = ref
        return refs

    @cached_property
    def signature(self) -> list[tuple[object, ...]]:
        """A value that is equal for two reads of an unchanged screen, ignoring clock and keys."""
        if self.listed is not self:
            return self.listed.signature
        return [
            (e.type, e.label, e.identifier, e.value, e.is_enabled, e.is_selected, e.frame)
            for e in self.tree.elements
            if e not in self.system
        ] + [(overlay.kind, overlay.frame.y) for overlay in self.overlays]


def _fold(tree: Tree) -> dict[Element, Element]:
    """Map each element that only repeats another to that one, such as a row to its switch."""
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
    """Whether this is the control's own text, which follows it in a flat list."""
    return (
        element.type == "text"
        and element.label == control.label != ""
        and not control.frame.is_empty
        and control.frame.encloses(element.frame)
    )


def _join(into: dict[Element, Element], element: Element, principal: Element) -> None:
    is_control, is_inside = element.type in CONTROLS, principal.holds(element)
    if principal.type in _PASSIVE:
        if is_inside or is_control:
            into[principal] = element
    elif not is_control:
        into[element] = principal
    elif is_inside and principal.type in ("cell", "button") and element.type != principal.type:
        into[principal] = element
    elif is_inside:
        into[element] = principal


def _end_of_chain(into: dict[Element, Element], element: Element) -> Element:
    end = element
    while end in into:
        end = into[end]
    if end is not element:
        into[element] = end  # so that a thousand wrappers are not walked a thousand times
    return end


def _can_cover(overlay: Overlay, element: Element) -> bool:
    node = overlay.element
    if node is None:
        return overlay.kind != "alert" and element.parent is not None
    if element.holds(node):
        return False
    if overlay.is_modal:
        return element.identifier != "PopoverDismissRegion"
    if overlay.kind in ("keyboard", "status_bar") or element.position < node.position:
        return True
    # What comes later is drawn on top, except that content scrolls beneath a navigation bar.
    is_bar_item = node.frame.encloses(element.frame) and element.frame.w < node.frame.w * 0.8
    return overlay.kind == "navigation_bar" and not element.reported_visible and not is_bar_item


def _ref_for(identity: str) -> str:
    digest = hashlib.blake2b(identity.encode(errors="replace"), digest_size=4).digest()
    return "e" + digest.translate(_REF_DIGITS).decode()
