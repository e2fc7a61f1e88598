"""scroll_to."""

from ..core.call import Call
from ..core.errors import DebuggerError
from ..core.text import counted
from ..targets.abilities.screen import Screen
from ..tools.accessibility.element import Element
from .acting import Action, ReachedElement
from .aiming import out_of_sight
from .contract import ActionReply, Direction, ScrollTo
from .lines import named
from .matching import contenders, no_match, resolve, stable_selector
from .scene import Scene
from .selector import Selector
from .strokes import OPPOSITE, open_area, stroke_in, stroke_towards


def scroll_to(call: Call, request: ScrollTo, screen: Screen) -> ActionReply:
    action = Action(call, request, screen)
    scene, selector = action.viewer.look(), request.selector
    if selector.ref:
        selector = Selector.model_validate(stable_selector(scene, resolve(scene, selector)))
    if request.within:
        resolve(scene, request.within)  # a wrong one is an error even if no swipe is needed
    action.begin(scene)
    # Where rows that are not loaded yet may lie.
    ways: list[Direction] = [request.direction] if request.direction else ["down", "up"]
    while True:
        element = _candidate(scene, selector)
        obstacle = out_of_sight(scene, element) if element else None
        if element and not obstacle:
            return _arrived(action, scene, element)
        is_spent = action.scrolls >= request.limit
        if element and obstacle:
            can_help = obstacle.is_out_of_view and not is_spent
            moved = action.scroll(scene, stroke_towards(scene, element)) if can_help else None
            if moved is None:
                raise action.not_hittable(scene, element, obstacle)
        elif is_spent or not ways or scene.layer("alert") or action.viewer.death():
            raise action.viewer.explained(_not_found(action, scene, selector, not ways), scene)
        else:
            area = open_area(scene, resolve(scene, request.within) if request.within else None)
            moved = action.scroll(scene, stroke_in(area, OPPOSITE[ways[0]]))
            ways = ways if moved else ways[1:]
        scene = moved or scene


def _candidate(scene: Scene, selector: Selector) -> Element | None:
    return resolve(scene, selector) if contenders(scene, selector) else None


def _arrived(action: Action, scene: Scene, element: Element) -> ActionReply:
    if action.scrolls:
        did = f"Scrolled to {named(element)} in {counted(action.scrolls, 'swipe')}"
    else:
        did = f"The {named(element)} was already visible"
    subject = ReachedElement(scene, element, element.frame.center)
    return action.report(ActionReply(summary=did), scene, subject)


def _not_found(action: Action, scene: Scene, selector: Selector, is_at_end: bool) -> DebuggerError:
    error = no_match(scene, selector)
    if not action.scrolls:
        return error
    swipes = counted(action.scrolls, "swipe")
    if is_at_end:
        stop, hint = f"The list stopped moving after {swipes}.", "Check it against closest."
    else:
        stop, hint = f"The list had not ended after {swipes}.", "Call again, or raise limit."
    return DebuggerError(error.code, f"{error.message} {stop}", hint, **error.evidence)
