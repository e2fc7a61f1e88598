"""open_url, with a look at the screen: a confirmation can hold a link up in silence."""

from ..core.call import Call
from ..core.errors import DebuggerError
from ..targets.abilities.app_events import UrlOpener
from ..targets.abilities.screen import Screen
from ..targets.tiers import ability_of
from ..ui.alerts import alert_in_front
from ..ui.viewing import Viewer
from . import events
from .contract import LinkReply, OpenUrl

_LOOK_S = 10.0


def open_url(call: Call, request: OpenUrl, opener: UrlOpener) -> LinkReply:
    reply = LinkReply(**dict(events.open_url(call, request, opener)))
    if reply.error:
        return reply
    call = call.with_scope(call.scope.renewed(request.settle_s + _LOOK_S))
    try:
        viewer = Viewer(call, ability_of(call, opener.target, Screen))
        if not reply.capture:  # with one, that time has already passed
            call.scope.pause(request.settle_s)
        scene = viewer.look()
    except DebuggerError as error:
        call.scope.check_cancelled()
        reply.warnings.append(
            f"The screen was not read, so a confirmation may be waiting. {error.message}"
        )
        return reply
    if alert := alert_in_front(scene):
        reply.alert = {"text": alert.text, "buttons": alert.buttons}
        reply.summary += f" {alert.summary}"
        reply.warnings.append("The link may not reach the app until alert answers it.")
    else:
        reply.warnings += viewer.warnings(scene)
    return reply
