"""`tap`, `tap_xy`, `swipe`, `key`, `scroll_to`, and turning the device."""

from ..core.call import Call
from ..core.errors import DebuggerError
from ..core.models import Failure
from ..core.text import counted
from ..targets.abilities.screen import Screen
from ..tools.accessibility.element import Element, Point, Rect
from ..tools.ui_drivers.base import BUTTONS, Orientation, parse_keys
from .action import Action, ReachedElement
from .aim import OPPOSITE, Stroke, element_at, open_area, stroke_in, stroke_towards, why_not_visible
from .models import ActionReply, Direction, Key, Press, ScrollTo, Selector, Swipe, Tap, TapXy
from .outline import counterpart, named
from .reader import SceneReader
from .scene import Scene
from .selectors import contenders, no_match, resolve, stable_selector
from .text import shown

_COORDINATES_WARNING = (
    "Coordinates break when the layout changes, and miss in silence: prefer tap with a selector."
)

_TURN_S = 3.0


def tap(call: Call, request: Tap, screen: Screen) -> ActionReply:
    action = Action(call, request, screen)
    reached = action.reach(request.selector, request.wait_s)
    element = reached.element
    action.begin(reached.scene, anew=True)
    did = _press(action, request, reached.point)
    reply = ActionReply(summary=f"{did} {named(element)}")
    if action.scrolls:
        reply.summary += " after scrolling to it"
    if element.type != "switch" or request.count > 1 or request.duration_s:
        return action.report(reply, action.settle(reached.scene), reached)

    def value_in(scene: Scene | None) -> str | None:
        now = scene and counterpart(reached.scene, element, scene)
        return now.value if now else None

    after = action.settle(reached.scene, lambda scene: value_in(scene) != element.value)
    value = value_in(after)
    state = {"0": "off", "1": "on"}.get(value or "", shown(value or ""))
    is_stuck = bool(value) and value == element.value
    if value:
        reply.readback = value
        reply.summary += f", which is {'still' if is_stuck else 'now'} {state}"
    else:
        reply.summary += ", whose value could not be read back"
    action.report(reply, after, reached)
    if is_stuck and not reply.error:
        hint = "The tap was lost, or the app set it back: see logs and diff, then tap again."
        reply.error = Failure(code="mismatch", message=reply.summary, hint=hint)
    return reply


def tap_xy(call: Call, request: TapXy, screen: Screen) -> ActionReply:
    action = Action(call, request, screen)
    scene, bounds = action.scene_or_bounds()
    point = _on_screen(bounds, request.x_points, request.y_points)
    element = element_at(scene, point) if scene else None
    action.warnings.append(_COORDINATES_WARNING)
    action.begin(scene)
    did = _press(action, request, point)
    under = f"on {named(element)}" if element else "where the tree lists nothing"
    reply = ActionReply(summary=f"{did} ({point.x:g}, {point.y:g}) points")
    reply.summary += f", {under}" if scene else ""
    subject = ReachedElement(scene, element, point) if scene and element else None
    return action.report(reply, action.settle(scene), subject)


def swipe(call: Call, request: Swipe, screen: Screen) -> ActionReply:
    action = Action(call, request, screen)
    subject = None
    if request.direction is None:
        scene, bounds = action.scene_or_bounds()
        x, y, to_x, to_y = request.coordinates
        stroke = Stroke(_on_screen(bounds, x, y), _on_screen(bounds, to_x, to_y))
        did = f"Swiped from ({x:g}, {y:g}) to ({to_x:g}, {to_y:g}) points"
    else:
        scene = action.reader.read()
        if request.selector:
            scene = action.reader.hit_tests.clarified(scene, request.selector)
        element = resolve(scene, request.selector) if request.selector else None
        if element and (obstacle := why_not_visible(scene, element)):
            raise action.not_hittable(scene, element, obstacle)
        planned = stroke_in(open_area(scene, element), request.direction)
        if planned is None:
            raise DebuggerError(
                "not_hittable",
                f"There is no room to swipe {request.direction} there; nothing was sent.",
                "Select something larger, or pass coordinates.",
            )
        stroke = planned
        subject = ReachedElement(scene, element, stroke.start) if element else None
        did = f"Swiped {request.direction}" + (f" on {named(element)}" if element else "")
    action.begin(scene)
    action.driver.swipe(*stroke, request.duration_s)
    return action.report(ActionReply(summary=did), action.settle(scene), subject)


def key(call: Call, request: Key, screen: Screen) -> ActionReply:
    name, modifiers = parse_keys(request.key)
    action = Action(call, request, screen)
    scene = action.reader.read()
    action.begin(scene)
    if name in BUTTONS:
        for _ in range(request.count):
            action.driver.press_button(name)
    else:
        action.driver.press_key(name, modifiers, request.count)
    times = f" {request.count} times" if request.count > 1 else ""
    reply = ActionReply(summary=f"Pressed {'+'.join([*modifiers, name])}{times}")
    return action.report(reply, action.settle(scene))


def scroll_to(call: Call, request: ScrollTo, screen: Screen) -> ActionReply:
    action = Action(call, request, screen)
    selector = request.selector
    scene = action.reader.hit_tests.clarified(action.reader.read(), selector)
    if selector.ref:
        selector = Selector.model_validate(stable_selector(scene, resolve(scene, selector)))
    if request.within:
        resolve(scene, request.within)  # a wrong selector fails even if no swipe is needed
    action.begin(scene)
    # Where rows that are not loaded yet may lie.
    ways: list[Direction] = [request.direction] if request.direction else ["down", "up"]
    while True:
        element = resolve(scene, selector) if contenders(scene, selector) else None
        obstacle = why_not_visible(scene, element) if element else None
        if element and not obstacle:
            return _arrived(action, scene, element)
        is_at_limit = action.scrolls >= request.limit
        if element and obstacle:
            can_help = obstacle.is_out_of_view and not is_at_limit
            moved = action.scroll(scene, stroke_towards(scene, element)) if can_help else None
            if moved is None:
                raise action.not_hittable(scene, element, obstacle)
        elif is_at_limit or not ways or scene.overlay("alert") or action.reader.death():
            raise action.reader.explained(_not_found(action, scene, selector, not ways), scene)
        else:
            area = open_area(scene, resolve(scene, request.within) if request.within else None)
            moved = action.scroll(scene, stroke_in(area, OPPOSITE[ways[0]]))
            ways = ways if moved else ways[1:]
        scene = moved or scene
        if contenders(scene, selector):  # scrolling adds nothing to a bar
            scene = action.reader.hit_tests.clarified(scene, selector)


def rotate(screen: Screen, orientation: Orientation) -> None:
    """Turn the device and wait for the app. The tree confirms only portrait or landscape."""
    call = screen.call
    reader = SceneReader(call, screen)
    screen.rotate(orientation)
    for _ in call.scope.within(_TURN_S).polls(0.2):
        bounds = reader.read().bounds
        if (bounds.w > bounds.h) == orientation.startswith("landscape"):
            return
    raise DebuggerError(
        "mismatch",
        f"The device was turned to {orientation}, but the screen is still {bounds.w:g} x "
        f"{bounds.h:g} points.",
        "The app in front may not support that orientation; the iPhone's home screen does not.",
    )


def _press(action: Action, request: Press, point: Point) -> str:
    if request.duration_s:
        action.driver.long_press(point, request.duration_s)
        return "Long-pressed"
    action.driver.tap(point, request.count)
    return {1: "Tapped", 2: "Double-tapped", 3: "Triple-tapped"}[request.count]


def _on_screen(screen: Rect, x: float, y: float) -> Point:
    if screen.holds(Point(x, y)):
        return Point(x, y)
    raise DebuggerError(
        "invalid_input",
        f"({x:g}, {y:g}) is off the screen, which is {screen.w:g} x {screen.h:g} points; "
        "nothing was sent.",
        "Coordinates are points. If these are a screenshot's pixels, divide them by its scale.",
    )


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
