"""wait_for."""

from ..core.call import Call
from ..core.contract import Failure
from ..core.errors import Code, DebuggerError
from ..targets.abilities.screen import Screen
from ..watch.brief import brief_for
from .contract import WaitFor, WaitForReply
from .lines import named
from .matching import stable_selector
from .outline import outline
from .reading import match_for
from .scene import Scene
from .sighting import Sighting, sight
from .viewing import Viewer
from .words import shown

_POLL_S = 0.2
_LAST_READ_S = 30.0


def wait_for(call: Call, request: WaitFor, screen: Screen) -> WaitForReply:
    # A read that starts just before the deadline is allowed to finish.
    screen.call = call.with_scope(call.scope.renewed(call.timeout_s + _LAST_READ_S))
    viewer = Viewer(screen.call, screen)
    scene: Scene | None = None
    seen: Sighting | None = None
    unreadable = None
    for _ in call.scope.polls(_POLL_S):
        try:
            scene, unreadable = viewer.glance(), None
        except DebuggerError as error:
            if not error.evidence.pop("is_passing", False) and not viewer.death():
                raise
            scene, unreadable = None, error
        # An app that has died shows nothing, which must not pass for an element that has gone.
        if dead := viewer.death(scene):
            reply = _failed(
                viewer, scene, "not_found", f"{dead.describe()}", f"{call.retry.capitalize()}."
            )
            reply.crash = brief_for(call, dead)
            return reply
        if scene:
            seen = sight(viewer, scene, request.selector)
            if seen.is_gone if request.gone else seen.element:
                return _met(viewer, scene, request, seen)
    if unreadable:
        raise unreadable
    assert seen
    hint = "outline shows the screen as it stood. Raise timeout_s if it just needs longer."
    return _failed(viewer, scene, "timeout", f"{call.timeout_s:g} s passed: {seen.detail}", hint)


def _met(viewer: Viewer, scene: Scene, request: WaitFor, seen: Sighting) -> WaitForReply:
    reply = _reply(viewer, scene, f"{request.selector} is not on the screen.")
    if seen.element:
        reply.summary = f"The {named(seen.element)} is visible."
        reply.element = match_for(scene, seen.element)
        reply.selector = stable_selector(scene, seen.element)
    return reply


def _failed(viewer: Viewer, scene: Scene | None, code: Code, why: str, hint: str) -> WaitForReply:
    reply = _reply(viewer, scene, f"The wait ended because {why}.")
    reply.outline = outline(scene) if scene else None
    reply.error = Failure(code=code, message=reply.summary, hint=hint)
    return reply


def _reply(viewer: Viewer, scene: Scene | None, summary: str) -> WaitForReply:
    return WaitForReply(
        summary=summary,
        target=viewer.screen.target.id,
        app=shown(scene.app[:100]) if scene else None,
        warnings=viewer.warnings(scene) if scene else [],
    )
