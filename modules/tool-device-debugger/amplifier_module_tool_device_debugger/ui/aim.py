"""Works out where to touch an element or to swipe, and what stands in the way."""

from dataclasses import dataclass
from typing import NamedTuple

from ..tools.accessibility.element import CONTROLS, SCROLLERS, Element, Point, Rect
from .hit_tests import whole_point
from .models import Direction
from .outline import named, overlay_name
from .overlays import Overlay
from .scene import SIDES, Scene

# A switch as wide as a row has its knob this far in from the trailing edge.
_ROW_SWITCH_POINTS = 100
_KNOB_POINTS = 62
_MAX_POINTS_TRIED = 8

# Margins that keep a swipe clear of the system's edge gestures and of bars that the tree omits.
_TOP_POINTS, _BOTTOM_POINTS, _SIDE_POINTS = 110, 50, 24
_MIN_POINTS = 30  # anything shorter may be taken for a tap
_MAX_SWIPE_SHARE = 0.6
_VECTORS = {"up": (0, -1), "down": (0, 1), "left": (-1, 0), "right": (1, 0)}
OPPOSITE: dict[Direction, Direction] = {
    "up": "down",
    "down": "up",
    "left": "right",
    "right": "left",
}


@dataclass(frozen=True)
class Obstacle:
    reason: str  # completes "It is ..."
    hint: str
    is_out_of_view: bool = False  # so scrolling might help
    cover: Overlay | None = None


class Stroke(NamedTuple):
    start: Point
    end: Point


def aim(scene: Scene, element: Element) -> Point | Obstacle:
    """Find a point that touches only this element, or else the obstacle that prevents it."""
    if not element.is_enabled:
        return Obstacle("disabled", "Do what the app needs first, such as filling in the form.")
    if obstacle := why_not_visible(scene, element):
        return obstacle
    free = scene.uncovered(element)[0]
    if element.type == "switch":
        free = free.overlap(_knob(scene, element))
    for _ in range(_MAX_POINTS_TRIED):
        point = whole_point(free)
        if point is None:
            return Obstacle("too small or too far out of view to touch", "Try scroll_to.", True)
        other = _control_over(scene, element, point)
        if other is None:
            return point
        free = free.without(other.frame)
        if whole_point(free) is None:
            if element.holds(other):
                return point  # its own button fills it
            break
    assert other
    return Obstacle(f"under {named(other)}", "Tap that instead, or close it first.")


def why_not_visible(scene: Scene, element: Element) -> Obstacle | None:
    place = scene.place(element)
    if place in SIDES:
        hint = "Open the sheet or the page that it is on, or try scroll_to."
        return Obstacle(f"off screen {place}", hint, is_out_of_view=True)
    if over := scene.beneath.get(element):
        return Obstacle(f"under {named(over)}", "Tap that instead, or close it first.")
    cover = scene.uncovered(element)[1]
    if place == "covered" and cover:
        hints = {
            "keyboard": "Put the keyboard away (key=return often does), or try scroll_to.",
            "alert": "Answer it with alert first.",
            "sheet": "Close the sheet first.",
        }
        hint = hints.get(cover.kind, "Try scroll_to.")
        can_scroll = cover.kind not in ("alert", "sheet")
        return Obstacle(f"under {overlay_name(scene, cover)}", hint, can_scroll, cover)
    if place == "hidden":
        front = None if element.frame.is_empty else element_at(scene, element.frame.center)
        if front and not front.holds(element):
            return Obstacle(f"under {named(front)}", "Close what is in front of it first.")
        return Obstacle("hidden", "Call ui_dump to see what is showing.")
    return None


def element_at(scene: Scene, point: Point) -> Element | None:
    """Guess what a touch there would reach: a key, else a control, else the smallest element."""
    under = [
        element
        for element in (*scene.items, *scene.system)
        if element.frame.holds(point)
        and scene.is_on_screen(element)
        and not _is_covered_at(scene, element, point)
    ]
    return min(
        under, key=lambda e: (e.type not in CONTROLS, e.frame.area, -e.position), default=None
    )


def open_area(scene: Scene, holder: Element | None = None) -> Rect:
    """Return the area in which a swipe moves `holder`, or else whatever is in front."""
    screen = scene.bounds
    top = min(_TOP_POINTS, screen.h * 0.15)
    inner = Rect(_SIDE_POINTS, top, screen.w - 2 * _SIDE_POINTS, screen.h - top - _BOTTOM_POINTS)
    if holder and holder.parent:
        free = scene.uncovered(holder)[0]
        return free if (trimmed := free.overlap(inner)).area < free.area / 2 else trimmed
    for overlay in scene.overlays:
        if overlay.kind == "sheet":
            return inner.overlap(overlay.frame)
        if overlay.kind != "alert":
            inner = inner.without(overlay.frame)
    return inner


def stroke_in(area: Rect, finger: Direction, points: float | None = None) -> Stroke | None:
    """Plan a swipe through the middle of the area. None if there is no room."""
    dx, dy = _VECTORS[finger]
    room = area.w if dx else area.h
    if area.is_empty or room <= _MIN_POINTS:
        return None
    half = max(_MIN_POINTS, min(points or room, room * _MAX_SWIPE_SHARE)) / 2
    x, y = area.center
    return Stroke(
        Point(round(x - dx * half), round(y - dy * half)),
        Point(round(x + dx * half), round(y + dy * half)),
    )


def stroke_towards(scene: Scene, element: Element) -> Stroke | None:
    """Plan the swipe that brings an element closer to the middle of its scroll view."""
    frame = scene.true_frame(element)
    area = open_area(scene, _scroller_of(element, scene.tree.root.frame))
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
    """Whether scrolling is likely to reach the element. A needless swipe may delete a row."""
    is_fixed = any(
        element in overlay.members and overlay.kind != "sheet" for overlay in scene.overlays
    )
    if not obstacle.is_out_of_view or is_fixed or scene.overlay("alert"):
        return False
    if _scroller_of(element, scene.tree.root.frame):
        return True
    if element.reported_visible is not None:
        return False  # this driver would have named the scroll view
    if scene.place(element) in ("left", "right"):
        return _has_row_in_view(scene, element)
    if obstacle.cover and obstacle.cover.kind == "keyboard":
        return "Scrollable" in element.traits or _overflows(scene)
    return not _is_detached(scene, element)


def _is_covered_at(scene: Scene, element: Element, point: Point) -> bool:
    free, cover = scene.uncovered(element)
    return cover is not None and not free.holds(point)


def _knob(scene: Scene, switch: Element) -> Rect:
    """Return the frame of the switch itself, since touching its label does nothing."""
    inner = [e for e in scene.tree.below(switch) if e.type == "switch" and not e.frame.is_empty]
    frame = inner[-1].frame if inner else switch.frame
    if frame.w <= _ROW_SWITCH_POINTS:
        return frame
    return Rect(frame.right - _KNOB_POINTS, frame.y, _KNOB_POINTS, frame.h)


def _control_over(scene: Scene, element: Element, point: Point) -> Element | None:
    """Find another control that would take a touch there: one smaller, or drawn later."""
    if element in scene.system:
        return None
    on_top = next(
        (overlay.members for overlay in scene.overlays if element in overlay.members), None
    )
    for other in scene.items:
        if (
            other.type in CONTROLS
            and other.frame.holds(point)
            and not other.holds(element)
            and not _is_behind(scene, other, element)
            and (on_top is None or other in on_top)
            and (other.position > element.position or other.frame.area < element.frame.area)
            and scene.is_visible(other)
            and not _is_covered_at(scene, other, point)
        ):
            return other
    return None


def _is_behind(scene: Scene, other: Element, element: Element) -> bool:
    """Whether a hit test found the element in front at a point that the other shares."""
    point = scene.in_front.get(element)
    return point is not None and other.frame.holds(point) and not element.holds(other)


def _scroller_of(element: Element, screen: Rect) -> Element | None:
    """Find the nearest scroll view around the element that is on screen."""
    holder = element.parent
    while holder and (holder.type not in SCROLLERS or holder.frame.overlap(screen).is_empty):
        holder = holder.parent
    return holder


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
    return nearest is not None and not _is_detached(scene, nearest)


def _is_detached(scene: Scene, element: Element) -> bool:
    """Whether a long empty gap parts the element from the screen, as with a closed sheet."""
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
