"""Whether an element can be seen, is surely gone, or neither."""

from dataclasses import dataclass

from ..tools.accessibility.element import Element
from .captions import doubt_of_absence
from .lines import layer_name, named
from .matching import contenders
from .reading import whereabouts
from .scene import Scene
from .selector import Selector
from .viewing import Viewer
from .words import quoted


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
        return Sighting(detail, is_gone=not any(map(scene.is_on_screen, found)))
    missing = f"nothing in the tree matches {selector}"
    # Not being in the tree is not the same as not being on the screen.
    if (alert := scene.layer("alert")) and alert.element is None:
        return Sighting(f"{missing}, but {layer_name(scene, alert)} hides the app")
    if is_foreign:
        return Sighting(f"{missing}, but the screen belongs to {front}")
    if scene.is_opaque:
        return Sighting(f"{missing}, but the tree leaves out what is drawn, as with a web view")
    if not scene.tree.has_geometry and (doubt := doubt_of_absence(scene.tree, selector)):
        return Sighting(f"{missing}, but {doubt}")
    return Sighting(missing, is_gone=True)
