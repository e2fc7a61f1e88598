"""Asks the target what the tree leaves open: which element is in front, and what a bar holds.

A tree is not in drawing order, it keeps pages that are covered, and it may omit a bar's items.
"""

import itertools
import math
from collections.abc import Iterator
from dataclasses import replace

from ..core.errors import DebuggerError
from ..tools.accessibility.element import BARS, CONTROLS, FIELDS, Element, Point, Rect, Tree
from ..tools.ui_drivers.base import TreeReader
from .models import Selector
from .outline import named
from .overlays import BAR_POINTS, is_oversized
from .scene import Scene
from .selectors import contenders

_MAX_KEPT = 4  # matches that turn out not to be covered: each question costs a process
_MAX_POINTS = 2  # of one element
_MAX_COMPARED = 200
_MAX_PAIRS_NAMED = 3
_SAME_POINTS = 2

_MIN_BAR_POINTS = 44
_TAB_BAR_POINTS = 83
_TOP_BAR_POINTS = 62  # a navigation bar starts no lower than this
_ROW_POINTS = 24  # from a bar's edge to the middle of its items
_SPACING_POINTS = 81  # a fifth of an iPhone, which has at most five tabs
_GAP_POINTS = 60  # no tab is narrower


class HitTester:
    """Puts one call's questions to a driver."""

    def __init__(self, trees: TreeReader) -> None:
        self._trees = trees
        # The signature of the scene whose bars were last probed, and what each bar held.
        self._probed: tuple[object, dict[Rect, list[Element] | None]] = (None, {})

    def clarified(self, scene: Scene, selector: Selector) -> Scene:
        """Return the scene with what the tree leaves open about a selector's matches settled."""
        if not contenders(scene, selector):
            scene = self.with_bar_items(scene)
        kept: list[Element] = []
        for element in list(filter(scene.is_visible, contenders(scene, selector))):
            if len(kept) < _MAX_KEPT:
                self.ask_about(scene, element)
                kept += [] if element in scene.beneath else [element]
            elif scene.unconfirmed.issuperset(kept):
                scene.unconfirmed.add(element)
        return scene

    def ask_about(self, scene: Scene, element: Element) -> None:
        """If something may lie over an element, ask, and record the answer in the scene."""
        if element in scene.in_front or not self._trees.can_hit_test:
            return
        content = _content(scene)
        has_covered_page = _has_covered_page(scene, content)
        if not has_covered_page and not any(_lies_on(scene, other, element) for other in content):
            return
        free = scene.uncovered(element)[0]
        half = free.area / 2
        for _ in range(_MAX_POINTS):
            point = whole_point(free)
            answer = self._hit(point) if point else None
            listed = _listed_as(scene, answer) if answer else None
            if answer and listed is None and _hides(answer, element):
                scene.beneath[element] = answer
                return
            if point is None or listed is None:
                break
            front = scene.principal(listed)
            if element.holds(front) or _is_part_of(element, front):
                scene.in_front[element] = point
                return
            if _is_backdrop(scene, front):
                break
            if front.holds(element):
                return
            if free.overlap(front.frame).area >= half or front.frame.encloses(free):
                scene.beneath[element] = front
                return
            free = free.without(front.frame)  # a badge, say, which leaves the rest in view
        if has_covered_page:
            scene.unconfirmed.add(element)

    def with_bar_items(self, scene: Scene) -> Scene:
        """Return the scene with the items that hit tests find in its childless bars."""
        if scene.listed is not scene or not (bars := childless_bars(scene)):
            return scene
        if self._probed[0] != scene.signature:
            self._probed = (scene.signature, {})
        known = self._probed[1]
        for bar in bars:
            if known.get(bar.frame) is None:
                known[bar.frame] = self._items_of(scene, bar)
        found = {bar: items for bar in bars if (items := known[bar.frame]) is not None}
        return _with_items(scene, found) if found else scene

    def _items_of(self, scene: Scene, bar: Element) -> list[Element] | None:
        """Probe along a bar. None if the driver never answered, so that nothing was learned."""
        strip = _strip_of(bar, scene.bounds)
        is_at_top = strip.center.y < scene.bounds.center.y
        y = strip.bottom - _ROW_POINTS if is_at_top and strip.y <= 0 else strip.y + _ROW_POINTS
        count = math.ceil(strip.w / _SPACING_POINTS)
        seeds = [strip.x + strip.w * (n + 0.5) / count for n in range(count)]
        seen = [(strip.x, strip.x), (strip.right, strip.right)]
        items: list[Element] = []
        was_answered = False
        while (x := seeds.pop(0) if seeds else _middle_of_gap(seen)) is not None:
            if any(left <= x <= right for left, right in seen):
                continue
            seen.append((x, x))
            if (answer := self._hit(Point(int(x), int(y)))) is None:
                continue
            was_answered = True
            is_item = answer.type in CONTROLS or (answer.label and answer.frame.w < strip.w)
            if is_item and strip.encloses(answer.frame, _SAME_POINTS):
                seen.append((answer.frame.x, answer.frame.right))
                items += [] if _listed_as(scene, answer) else [answer]
        return sorted(items, key=lambda item: item.frame.x) if was_answered else None

    def _hit(self, point: Point) -> Element | None:
        if not self._trees.can_hit_test:
            return None
        try:
            answer = self._trees.hit_test(point)
        except DebuggerError as error:
            if error.code == "cancelled":
                raise
            return None
        # An answer from somewhere else means that the screen has moved, or is turned.
        return answer if answer and answer.frame.encloses(Rect(*point, 0, 0)) else None


def childless_bars(scene: Scene) -> list[Element]:
    """List the bars in view whose items AXe or idb may have left out, and that no probe saw."""
    if not scene.tree.has_geometry or scene.tree.root.reported_visible is not None:
        return []
    return [
        element
        for element in scene.tree.elements[1:]
        if not element.children
        and _is_bar(element, scene.bounds)
        and element not in scene.probed_bars
        and scene.is_visible(element)
        and not scene.modal
        and not _is_behind_its_items(scene, element)
    ]


def overlap_warnings(scene: Scene) -> list[str]:
    """Name the elements of a saved tree that lie on one another."""
    pairs = list(_overlapping(scene, _content(scene)))
    if not pairs:
        return []
    names = "; ".join(f"{named(one)} and {named(other)}" for one, other in pairs[:_MAX_PAIRS_NAMED])
    more = f"; and {len(pairs) - _MAX_PAIRS_NAMED} more" if pairs[_MAX_PAIRS_NAMED:] else ""
    return [f"A saved tree cannot say which is in front, and these overlap: {names}{more}."]


def whole_point(frame: Rect) -> Point | None:
    """Round the frame's centre, as idb takes only integers. None if that leaves the frame."""
    point = Point(*map(round, frame.center))
    return point if frame.holds(point) else None


def _content(scene: Scene) -> list[Element]:
    """List the controls and the texts in view. Where the driver marks what is hidden, none."""
    if not scene.tree.has_geometry or scene.tree.root.reported_visible is not None:
        return []
    shown = (
        element
        for element in scene.items
        if (element.type in CONTROLS or (element.type in ("text", "heading") and element.label))
        and scene.is_on_screen(element)
        and scene.is_visible(element)
    )
    return list(itertools.islice(shown, _MAX_COMPARED))


def _is_backdrop(scene: Scene, element: Element) -> bool:
    """Whether an answer names no content. AXe gives such a group while it is not ready."""
    is_named = element.label or element.identifier or element.type in CONTROLS
    return not is_named or element.parent is None or is_oversized(element, scene.bounds)


def _hides(unlisted: Element, element: Element) -> bool:
    """Whether a control that the tree omits covers the element, and is not just it, renamed."""
    is_alike = math.dist(unlisted.frame, element.frame) <= _SAME_POINTS
    return (
        unlisted.type in CONTROLS
        and unlisted.frame.encloses(element.frame)
        and not is_alike
        and not _is_part_of(element, unlisted)
        and (not unlisted.label or unlisted.label != element.label)
    )


def _has_covered_page(scene: Scene, content: list[Element]) -> bool:
    """Whether two controls are in one place, which suggests one page on top of another."""
    controls = [other for other in content if other.type in CONTROLS]
    return any(
        _lies_on(scene, one, other) and _lies_on(scene, other, one)
        for one, other in itertools.combinations(controls, 2)
    )


def _overlapping(scene: Scene, elements: list[Element]) -> Iterator[tuple[Element, Element]]:
    for one, other in itertools.combinations(elements, 2):
        if _lies_on(scene, one, other) or _lies_on(scene, other, one):
            yield one, other


def _lies_on(scene: Scene, other: Element, element: Element) -> bool:
    """Whether `other` is a stranger at the middle of `element`, in no overlay of its own."""
    return (
        other.frame.holds(element.frame.center)
        and not (element.holds(other) or other.holds(element))
        and not (_is_part_of(element, other) or _is_part_of(other, element))
        and all((element in each.members) == (other in each.members) for each in scene.overlays)
    )


def _is_part_of(element: Element, control: Element) -> bool:
    """Whether this is a control's own text, or a field's icon or button, listed beside it."""
    if control.type not in CONTROLS or not control.frame.encloses(element.frame):
        return False
    is_small = element.frame.w < control.frame.w / 4
    if control.type in FIELDS and is_small and element.type in ("image", "button"):
        return True
    is_said = element.label in control.label.split(", ") or element.label == control.value
    return element.type not in CONTROLS and (is_said or not control.label)


def _listed_as(scene: Scene, answer: Element) -> Element | None:
    """Find the tree's own element for the answer to a hit test. Of twins, take the last."""
    alike = [
        element
        for element in scene.tree.elements
        if (element.label, element.identifier) == (answer.label, answer.identifier)
        and element.raw_type == answer.raw_type
        and math.dist(element.frame, answer.frame) <= _SAME_POINTS
    ]
    return max(alike, key=lambda e: (e.value == answer.value, e.position), default=None)


def _is_bar(element: Element, screen: Rect) -> bool:
    frame = element.frame
    if element.type in BARS:
        return not frame.overlap(screen).is_empty
    if element.type != "group" or frame.w < screen.w * 0.9:
        return False
    # An unnamed group at the top is usually the backdrop of a header whose items are listed.
    is_at_top = 0 <= frame.y <= _TOP_BAR_POINTS and bool(element.label or element.identifier)
    is_at_bottom = abs(frame.bottom - screen.bottom) <= 12
    return _MIN_BAR_POINTS <= frame.h <= BAR_POINTS and (is_at_top or is_at_bottom)


def _is_behind_its_items(scene: Scene, bar: Element) -> bool:
    """Whether this is an app's own bar, whose items are listed beside it, as in React Native."""
    if bar.type != "group" or bar.label or bar.frame.y <= _TOP_BAR_POINTS:
        return False
    return any(item.type in CONTROLS and bar.frame.encloses(item.frame) for item in scene.items)


def _strip_of(bar: Element, screen: Rect) -> Rect:
    """Return where a bar's items are. One as large as the screen keeps them along the bottom."""
    frame = bar.frame.overlap(screen)
    if is_oversized(bar, screen):
        return frame._replace(y=frame.bottom - _TAB_BAR_POINTS, h=_TAB_BAR_POINTS)
    return frame


def _middle_of_gap(seen: list[tuple[float, float]]) -> float | None:
    """Find a stretch that no probe has touched and that is wide enough for an item."""
    reached = math.inf
    for left, right in sorted(seen):
        if left - reached > _GAP_POINTS:
            return (left + reached) / 2
        reached = right if reached == math.inf else max(reached, right)
    return None


def _with_items(scene: Scene, found: dict[Element, list[Element]]) -> Scene:
    copies: dict[Element | None, Element | None] = {None: None}
    elements = []
    for element in scene.tree.elements:
        copies[element] = copy = replace(element, parent=copies[element.parent], children=[])
        elements.append(copy)
        for item in found.get(element, ()):
            is_selected = item.is_selected or (item.type == "tab" and item.value == "1")
            elements.append(replace(item, parent=copy, children=[], is_selected=is_selected))
    tree = Tree(elements, blind_spot=scene.tree.blind_spot)
    fuller = Scene(tree, scene.used_refs, scene.was_typed)
    fuller.listed = scene
    fuller.probed_bars = {copies[bar] for bar in found}
    return fuller
