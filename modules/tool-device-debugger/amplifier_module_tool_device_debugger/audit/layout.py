"""Frames that are cut off, lie on each other or under the system's edges, or show nothing."""

from collections.abc import Iterator

from ..tools.accessibility.element import Element, Rect
from ..tools.accessibility.kinds import CONTROLS, SCROLLERS
from ..ui.images.shot import Shot
from ..ui.insets import unsafe_areas
from ..ui.lines import named
from ..ui.scene import Scene
from .contract import Finding
from .elements import about

MAX_ELEMENTS = 600
_TEXTS = frozenset({"text", "heading"})
_SLACK_POINTS = 2
_OVERLAP_SHARE = 0.2
_UNSAFE_SHARE = 0.25
_FAINT = 6  # of 255: a difference that nobody could read


def content_of(scene: Scene) -> list[Element]:
    """The texts and controls that are at least partly on screen."""
    return [
        element
        for element in scene.items
        if (element.type in CONTROLS or (element.type in _TEXTS and element.label.strip()))
        and scene.is_on_screen(element)
    ]


def check_frames(scene: Scene, content: list[Element]) -> Iterator[Finding]:
    scrolling = _scrolling(scene)
    for element in content:
        if problem := _clipping(scene, element, element in scrolling):
            yield about(scene, "clipped", "warning", f"The {named(element)} {problem}.", element)
        elif element not in scrolling and (area := _unsafe_area(scene, element)):
            message = f"The {named(element)} is outside the safe area, under {area}."
            yield about(scene, "safe_area", "warning", message, element)
    yield from _overlaps(scene, [element for element in content if scene.is_visible(element)])


def _scrolling(scene: Scene) -> set[Element]:
    """Content that passes the screen's edges by design.

    AXe and idb list few scroll views, so rows that run on past the top or the bottom count too.
    """
    screen = scene.bounds
    overflowing = {
        element.parent
        for element in scene.tree.elements
        if element.frame.y < -_SLACK_POINTS or element.frame.bottom > screen.h + _SLACK_POINTS
    }
    found: set[Element] = set()
    for element in scene.tree.elements[1:]:
        parent = element.parent
        assert parent
        is_unnamed = element.reported_visible is None and parent in overflowing
        if is_unnamed or parent in found or parent.type in SCROLLERS:
            found.add(element)
    return found


def _clipping(scene: Scene, element: Element, scrolls: bool) -> str | None:
    frame, screen, parent = element.frame, scene.bounds, element.parent
    cuts = {"left": -frame.x, "right": frame.right - screen.w}
    if not scrolls:
        cuts |= {"top": -frame.y, "bottom": frame.bottom - screen.h}
    side = max(cuts, key=cuts.__getitem__)
    # A carousel shows a piece of its next card on purpose.
    is_card = element.type == "cell" or (
        parent and not screen.encloses(parent.frame._replace(y=0, h=1))
    )
    if cuts[side] > _SLACK_POINTS and not (scrolls and is_card):
        return f"runs {cuts[side]:.0f} pt past the {side} edge of the screen"
    is_boxed = parent and parent.type in ("cell", "button") and not parent.frame.is_empty
    if (
        parent
        and is_boxed
        and element.type in _TEXTS
        and not parent.frame.encloses(frame, _SLACK_POINTS)
    ):
        return f"does not fit in its {parent.type}" if scene.is_visible(element) else None
    return None


def _unsafe_area(scene: Scene, element: Element) -> str | None:
    frame = element.frame
    for name, area in unsafe_areas(scene.bounds).items():
        if frame.overlap(area).area > _UNSAFE_SHARE * frame.area:
            return name
    return None


def _overlaps(scene: Scene, visible: list[Element]) -> Iterator[Finding]:
    # A bar or a sheet lies over the content by design.
    layers = {e: next((la for la in scene.layers if e in la.members), None) for e in visible}
    frames = {element: scene.showing(element) for element in visible}
    ordered = sorted(visible, key=lambda element: frames[element].y)
    for index, one in enumerate(ordered):
        for other in ordered[index + 1 :]:
            if frames[other].y >= frames[one].bottom:
                break
            is_related = layers[one] is not layers[other] or one.holds(other) or other.holds(one)
            if not is_related and _collide(one, frames[one], other, frames[other]):
                shared = frames[one].overlap(frames[other])
                message = (
                    f"The {named(one)} and the {named(other)} overlap by "
                    f"{shared.w:.0f}x{shared.h:.0f} pt."
                )
                yield about(scene, "overlap", "warning", message, one, other)
                break


def _collide(one: Element, first: Rect, other: Element, second: Rect) -> bool:
    shared = first.overlap(second)
    if min(shared.w, shared.h) <= _SLACK_POINTS:
        return False
    is_nested = first.encloses(second) != second.encloses(first)
    # A flat list shows a field's clear button as its sibling.
    if is_nested and not {one.type, other.type} <= _TEXTS:
        return False
    return one.label != other.label and shared.area > _OVERLAP_SHARE * min(first.area, second.area)


def check_pixels(shot: Shot, content: list[Element]) -> Iterator[Finding]:
    scene = shot.scene
    assert scene
    for element in content:
        if not element.label.strip() or not scene.is_visible(element):
            continue
        free = scene.uncovered(element)[0]
        if free.area < element.frame.area * 0.9:  # its text may be in the part that is out of view
            continue
        # Without the rim, where a neighbour's border may lie.
        box = shot.pixels(Rect(free.x + 1, free.y + 1, free.w - 2, free.h - 2))
        bands = shot.image.crop(box).split()[:3] if any(box) else ()
        if bands and all(_spread(band.histogram()) <= _FAINT for band in bands):
            message = f"The tree lists the {named(element)}, but the image is blank there."
            yield about(scene, "blank", "error", message, element)


def _spread(histogram: list[int]) -> int:
    levels = [level for level, count in enumerate(histogram) if count]
    return levels[-1] - levels[0]
