"""Whether an element can be seen, is surely gone, or neither."""

import difflib
from dataclasses import dataclass

from ..tools.accessibility.element import Element, Rect
from ..tools.accessibility.kinds import CONTROLS, TYPES, known_type
from .captions import doubt_of_absence
from .furniture import Layer
from .lines import layer_name, named
from .matching import contenders
from .reading import whereabouts
from .scene import SYSTEM_NAMES, Scene
from .selector import Selector
from .viewing import Viewer
from .words import quoted

_BARS_SHARE, _BARS_POINTS = 0.135, 116  # of the screen's height, at its top and at its bottom


@dataclass(frozen=True)
class Sighting:
    detail: str
    element: Element | None = None  # a match that is visible
    is_gone: bool = False


def sight(viewer: Viewer, scene: Scene, selector: Selector) -> Sighting:
    found = contenders(scene, selector)
    is_foreign = viewer.shows_another_app(scene)
    front = quoted(scene.app, 60) if scene.app else "the system"
    if element := next(filter(scene.is_visible, found), None):
        where = f", on a screen that belongs to {front}" if is_foreign else ""
        return Sighting(f"{named(element)} is visible{where}", element)
    if found:
        detail = f"{named(found[0])} is {whereabouts(scene, found[0])}"
        if is_foreign:
            return Sighting(f"{detail}, but the screen belongs to {front}")
        return Sighting(detail, is_gone=not any(map(scene.is_on_screen, found)))
    missing = f"nothing in the tree matches {selector}"
    # Not being in the tree is not the same as not being on the screen.
    if modal := _hiding_the_app(scene):
        return Sighting(f"{missing}, but {layer_name(scene, modal)} hides the app")
    if is_foreign:
        return Sighting(f"{missing}, but the screen belongs to {front}")
    if scene.is_opaque:
        return Sighting(f"{missing}, but the tree leaves out what is drawn, as with a web view")
    if not scene.tree.has_geometry and (doubt := doubt_of_absence(scene.tree, selector)):
        return Sighting(f"{missing}, but {doubt}")
    if doubt := scene.tree.blind_spot or _misspelt_type(selector):
        return Sighting(f"{missing}, but {doubt}")
    if (scene.is_sparse or _lists_only_bars(scene)) and not _was_listed(viewer, scene, selector):
        return Sighting(
            f"{missing}, but the tree is too sparse to show that it is absent, as with a web view "
            "or a screen that is still loading: expect something that is visible instead"
        )
    return Sighting(missing, is_gone=True)


def _was_listed(viewer: Viewer, scene: Scene, selector: Selector) -> bool:
    """Then the tree can show it, and is sparse because it went, as a list's last row does."""
    return any(
        any(map(old.is_visible, contenders(old, selector))) for old in viewer.earlier_views(scene)
    )


def _lists_only_bars(scene: Scene) -> bool:
    """AXe and idb leave a web view out without a trace, but list the bars around it."""
    if not scene.tree.has_geometry or scene.tree.root.reported_visible is not None:
        return False
    x, y, w, h = scene.bounds
    bar = min(h * _BARS_SHARE, _BARS_POINTS)
    between = Rect(x, y + bar, w, h - 2 * bar)
    return not any(
        (item.type in CONTROLS or ((item.label or item.value) and not item.children))
        and item.type != "scroll_bar"
        and not item.frame.overlap(between).is_empty
        for item in scene.items
    )


def _misspelt_type(selector: Selector) -> str | None:
    """A type that we do not know may be a driver's own, unless it is all but one of ours."""
    if not selector.type or known_type(selector.type):
        return None
    near = difflib.get_close_matches(selector.type.lower(), TYPES, n=1, cutoff=0.85)
    return f"its type may be a misspelling of {near[0]}" if near else None


def _hiding_the_app(scene: Scene) -> Layer | None:
    """Only WebDriverAgent lists what lies behind an alert, and only behind the app's own."""
    if scene.tree.root.reported_visible is not None and scene.app not in SYSTEM_NAMES:
        return None
    return next((la for la in scene.layers if la.kind == "alert" or la.is_modal), None)
