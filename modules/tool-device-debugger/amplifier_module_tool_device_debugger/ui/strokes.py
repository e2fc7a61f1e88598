"""Planning swipes: where a finger can move, and whether moving it can help."""

from typing import NamedTuple

from ..tools.accessibility.element import Element, Point, Rect
from ..tools.accessibility.kinds import SCROLLERS
from .aiming import Obstacle
from .contract import Direction
from .scene import Scene

# Clear of the edges, where a swipe is the system's, and of bars that the tree does not name.
_TOP_POINTS, _BOTTOM_POINTS, _SIDE_POINTS = 110, 50, 24
_MIN_POINTS = 30  # anything shorter may be taken for a tap
_SHARE = 0.6
_STEPS: dict[str, tuple[int, int]] = {
    "up": (0, -1),
    "down": (0, 1),
    "left": (-1, 0),
    "right": (1, 0),
}
OPPOSITE: dict[Direction, Direction] = {
    "up": "down",
    "down": "up",
    "left": "right",
    "right": "left",
}


class Stroke(NamedTuple):
    start: Point
    end: Point


def open_area(scene: Scene, holder: Element | None = None) -> Rect:
    """Where a finger moves the content of `holder`, or of whatever is in front."""
    screen = scene.bounds
    top = min(_TOP_POINTS, screen.h * 0.15)
    inner = Rect(_SIDE_POINTS, top, screen.w - 2 * _SIDE_POINTS, screen.h - top - _BOTTOM_POINTS)
    if holder and holder.parent:
        free = scene.uncovered(holder)[0]
        return free if (trimmed := free.overlap(inner)).area < free.area / 2 else trimmed
    for layer in scene.layers:
        if layer.kind == "sheet":
            return inner.overlap(layer.frame)
        if layer.kind != "alert":
            inner = inner.without(layer.frame)
    return inner


def stroke_in(area: Rect, finger: Direction, points: float | None = None) -> Stroke | None:
    """Through the middle of the area, and no longer than fits. None if there is no room."""
    dx, dy = _STEPS[finger]
    room = area.w if dx else area.h
    if area.is_empty or room <= _MIN_POINTS:
        return None
    half = max(_MIN_POINTS, min(points or room, room * _SHARE)) / 2
    x, y = area.center
    return Stroke(
        Point(round(x - dx * half), round(y - dy * half)),
        Point(round(x + dx * half), round(y + dy * half)),
    )


def stroke_towards(scene: Scene, element: Element) -> Stroke | None:
    """The swipe that brings an element closer to the middle of its scroll view."""
    frame, area = scene.true_frame(element), open_area(scene, _scroller_of(element))
    if scene.place(element) in ("left", "right"):
        row = area.overlap(Rect(area.x, frame.y, area.w, frame.h))
        if not row.is_empty:
            offset = frame.center.x - area.center.x
            return stroke_in(row, "left" if offset > 0 else "right", abs(offset))
    column = area.overlap(Rect(frame.x, area.y, frame.w, area.h))
    offset = frame.center.y - area.center.y
    finger: Direction = "up" if offset > 0 else "down"
    return stroke_in(area if column.is_empty else column, finger, abs(offset))


def can_scroll_to(scene: Scene, element: Element, obstacle: Obstacle) -> bool:
    """Whether the tree gives reason to expect it. A swipe in vain may delete a row."""
    is_fixed = any(element in layer.members and layer.kind != "sheet" for layer in scene.layers)
    if not obstacle.is_out_of_view or is_fixed or scene.layer("alert"):
        return False
    if _scroller_of(element):
        return True
    if element.reported_visible is not None:
        return False  # this driver would have named the scroll view
    if scene.place(element) in ("left", "right"):
        return _has_row_in_view(scene, element)
    if obstacle.cover and obstacle.cover.kind == "keyboard":
        return "Scrollable" in element.traits or _overflows(scene)
    return not _is_parked(scene, element)


def _scroller_of(element: Element) -> Element | None:
    """The nearest one that is in view."""
    holder, found = element.parent, []
    while holder:
        found += [holder] if holder.type in SCROLLERS else []
        screen, holder = holder.frame, holder.parent
    return next((e for e in found if not e.frame.overlap(screen).is_empty), None)


def _has_row_in_view(scene: Scene, element: Element) -> bool:
    frame = element.frame
    return any(
        other.type == element.type
        and abs(other.frame.y - frame.y) < 2
        and other.frame.w < scene.bounds.w * 0.9
        and scene.is_visible(other)
        for other in scene.items
    )


def _overflows(scene: Scene) -> bool:
    beyond = (e for e in scene.items if scene.place(e) in ("above", "below"))
    nearest = min(beyond, key=lambda e: abs(e.frame.center.y - scene.bounds.center.y), default=None)
    return nearest is not None and not _is_parked(scene, nearest)


def _is_parked(scene: Scene, element: Element) -> bool:
    """Scrolled content runs on from the screen. A closed sheet lies far off, after a void."""
    screen = scene.bounds
    sign = 1 if element.frame.center.y > screen.center.y else -1
    spans = sorted(
        sorted((sign * (e.frame.y - screen.center.y), sign * (e.frame.bottom - screen.center.y)))
        for e in (*scene.items, element)
        if not e.children or e is element
    )
    goal = abs(element.frame.center.y - screen.center.y)
    reached = screen.h / 2
    for near, far in spans:
        if reached >= goal:
            break
        if near - reached > 2 * screen.h:
            return True
        reached = max(reached, far)
    return False
