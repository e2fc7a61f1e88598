"""Where to touch an element, or what stands in the way."""

from dataclasses import dataclass

from ..tools.accessibility.element import Element, Point, Rect
from ..tools.accessibility.kinds import CONTROLS
from .furniture import Layer
from .lines import layer_name, named
from .scene import SIDES, Scene

# A switch as wide as a row has its knob this far in from the trailing edge.
_ROW_SWITCH_POINTS = 100
_KNOB_POINTS = 62
_DODGES = 8


@dataclass(frozen=True)
class Obstacle:
    reason: str  # completes "It is ..."
    hint: str
    is_out_of_view: bool = False  # so scrolling might help
    cover: Layer | None = None


def aim(scene: Scene, element: Element) -> Point | Obstacle:
    """A whole-numbered point that is inside the element and the screen, and on nothing else."""
    if not element.is_enabled:
        return Obstacle("disabled", "Do what the app needs first, such as filling in the form.")
    if obstacle := out_of_sight(scene, element):
        return obstacle
    free = scene.uncovered(element)[0]
    if element.type == "switch":
        free = free.overlap(_knob(scene, element))
    for _ in range(_DODGES):
        point = _whole_point(free)
        if point is None:
            return Obstacle("too small or too far out of view to touch", "Try scroll_to.", True)
        other = _control_over(scene, element, point)
        if other is None:
            return point
        free = free.without(other.frame)
        if _whole_point(free) is None and element.holds(other):
            return point  # its own button fills it
        if _whole_point(free) is None:
            break
    assert other
    return Obstacle(f"under {named(other)}", "Tap that instead, or close it first.")


def out_of_sight(scene: Scene, element: Element) -> Obstacle | None:
    place = scene.place(element)
    if place in SIDES:
        hint = "Open the sheet or the page that it is on, or try scroll_to."
        return Obstacle(f"off screen {place}", hint, is_out_of_view=True)
    cover = scene.uncovered(element)[1]
    if place == "covered" and cover:
        hints = {
            "keyboard": "Put the keyboard away (key=return often does), or try scroll_to.",
            "alert": "Answer it with alert first.",
            "sheet": "Close the sheet first.",
        }
        hint = hints.get(cover.kind, "Try scroll_to.")
        can_scroll = cover.kind not in ("alert", "sheet")
        return Obstacle(f"under {layer_name(scene, cover)}", hint, can_scroll, cover)
    if place == "hidden":
        front = None if element.frame.is_empty else element_at(scene, element.frame.center)
        if front and not front.holds(element):
            return Obstacle(f"under {named(front)}", "Close what is in front of it first.")
        return Obstacle("hidden", "Call ui_dump to see what is showing.")
    return None


def element_at(scene: Scene, point: Point) -> Element | None:
    """What a touch there would most likely reach: a key, else a control, else the smallest."""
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


def _is_covered_at(scene: Scene, element: Element, point: Point) -> bool:
    free, cover = scene.uncovered(element)
    return cover is not None and not free.holds(point)


def _knob(scene: Scene, switch: Element) -> Rect:
    """The switch itself: touching its label does nothing."""
    inner = [e for e in scene.tree.below(switch) if e.type == "switch" and not e.frame.is_empty]
    frame = inner[-1].frame if inner else switch.frame
    if frame.w <= _ROW_SWITCH_POINTS:
        return frame
    return Rect(frame.right - _KNOB_POINTS, frame.y, _KNOB_POINTS, frame.h)


def _whole_point(frame: Rect) -> Point | None:
    """idb takes only integers, so rounding is done here, where it can be checked."""
    point = Point(*map(round, frame.center))
    return point if frame.holds(point) else None


def _control_over(scene: Scene, element: Element, point: Point) -> Element | None:
    """Another control that would take a touch there: one that is smaller, or drawn later."""
    if element in scene.system:
        return None
    on_top = next((layer.members for layer in scene.layers if element in layer.members), None)
    for other in scene.items:
        if (
            other.type in CONTROLS
            and other.frame.holds(point)
            and not other.holds(element)
            and (on_top is None or other in on_top)
            and (other.position > element.position or other.frame.area < element.frame.area)
            and scene.is_visible(other)
            and not _is_covered_at(scene, other, point)
        ):
            return other
    return None
