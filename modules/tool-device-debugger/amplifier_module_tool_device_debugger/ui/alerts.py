"""alert: read the alert in front, or answer it."""

from ..core.call import Call
from ..core.errors import DebuggerError
from ..core.models import Failure
from ..targets.abilities.screen import Screen
from ..tools.accessibility.element import Element
from .action import Action, ReachedElement
from .models import Alert, AlertReply, Selector
from .outline import named, outline, overlay_name, overlay_texts
from .overlays import Overlay
from .reader import SceneReader
from .scene import Scene
from .selectors import stable_selector
from .text import comparable, quoted, shown

_ACCEPTING = {"ok", "allow", "yes", "open", "continue", "allow while using app", "allow paste"}
_DISMISSING = {"cancel", "no", "not now", "close", "dismiss", "later", "ask app not to track"}


def alert(call: Call, request: Alert, screen: Screen) -> AlertReply:
    if not request.action and not request.button:
        return _described(*_await_alert(SceneReader(call, screen), request.wait_s))
    action = Action(call, request, screen)
    scene, overlay = _await_alert(action.reader, request.wait_s)
    reply = _described(scene, overlay)
    button = _chosen(_buttons(scene, overlay), request, reply)
    reached = ReachedElement(scene, button, button.frame.center)
    action.begin(scene)
    if not action.driver.press_alert_button(button.label):
        selector = Selector.model_validate(stable_selector(scene, button))
        action.driver.tap(action.reach(selector, request.wait_s).point)

    def is_answered(now: Scene) -> bool:
        return not now.modal or overlay_texts(now, now.modal) != overlay_texts(scene, overlay)

    after = action.settle(scene, is_answered)
    is_stuck = after is not None and not is_answered(after)
    reply.summary = f"Pressed {named(button)} in {overlay_name(scene, overlay)}"
    reply.summary += ", which is still there" if is_stuck else ""
    action.report(reply, after, reached)
    if is_stuck and not reply.error:
        hint = "The tap was lost, or the app showed it again: call alert once more."
        reply.error = Failure(code="mismatch", message=reply.summary, hint=hint)
    return reply


def alert_in_front(scene: Scene) -> AlertReply | None:
    overlay = scene.overlay("alert")
    return _described(scene, overlay) if overlay else None


def _await_alert(reader: SceneReader, wait_s: float) -> tuple[Scene, Overlay]:
    scope = reader.call.scope
    for _ in scope.within(min(wait_s, scope.remaining_s * 0.6)).polls(0.25):
        scene = reader.read()
        if scene.modal:
            return scene, scene.modal
    hint = "If the outline shows a dialog of the app's own, tap its button."
    error = DebuggerError("not_found", "No alert was recognised on the screen.", hint)
    raise reader.explained(error.with_evidence(outline=outline(scene)), scene)


def _buttons(scene: Scene, overlay: Overlay) -> list[Element]:
    found = [e for e in scene.items if e in overlay.members and e.type == "button"]
    return sorted(found, key=scene.reading_order.__getitem__)


def _described(scene: Scene, overlay: Overlay) -> AlertReply:
    return AlertReply(
        summary=f"In front is {overlay_name(scene, overlay)}.",
        text=shown("\n".join(overlay_texts(scene, overlay))),
        buttons=[shown(button.label) for button in _buttons(scene, overlay)],
    )


def _chosen(buttons: list[Element], request: Alert, seen: AlertReply) -> Element:
    """Choose the button by its label, never by position: the safe button's side varies."""
    words = {button: comparable(button.label).casefold() for button in buttons}
    no = [b for b in buttons if words[b] in _DISMISSING or words[b].startswith("don't ")]
    if request.button:
        wanted = comparable(request.button).casefold()
        found = [b for b in buttons if wanted in (words[b], b.identifier.casefold())]
    elif len(buttons) == 1 and (request.action == "dismiss" or not no):
        found = buttons
    elif request.action == "dismiss":
        found = no
    else:
        found = [b for b in buttons if words[b] in _ACCEPTING]
        found = found or [b for b in buttons if no and b not in no]
    if len(found) == 1:
        return found[0]
    is_missing = bool(request.button) and not found
    raise DebuggerError(
        "not_found" if is_missing else "ambiguous",
        f"The alert has no button {quoted(request.button or '', 60)}."
        if is_missing
        else "It is not clear which of the alert's buttons is meant; none was pressed.",
        "Pass button as one of buttons.",
        text=seen.text,
        buttons=seen.buttons,
    )
