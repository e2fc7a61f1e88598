"""Capturing an app that is already up."""

from ..capture.finding import running_captures, target_for
from ..capture.record import start_capture
from ..core.call import Call
from ..core.errors import DebuggerError
from ..core.redaction import Redactor
from ..targets.abilities.attaching import LogAttacher
from ..targets.tiers import ability_of
from .contract import Attach, LaunchReply
from .launching import describe_capture


def attach(call: Call, request: Attach) -> LaunchReply:
    target = target_for(call, LogAttacher, request.target)
    attacher = ability_of(call, target, LogAttacher)
    if request.predicate:
        app, plan = attacher.to_predicate(request.predicate)
    elif request.process:
        app, plan = attacher.to_process(request.process)
    elif bundle_id := request.bundle_id or call.settings.bundle_id:
        app, plan = attacher.to_app(bundle_id)
    else:
        raise DebuggerError(
            "invalid_input",
            "attach needs something to attach to.",
            "Pass bundle_id (apps lists them), process or predicate.",
        )
    with call.turn(target.id):
        # A second capture would make every later call ambiguous, and would see less.
        same = (c for c in running_captures(call, target.id) if c.app.key == app.key)
        existing = next((c for c in same if call.is_same_session(c.meta.owner)), None)
        capture = existing or start_capture(
            call,
            target,
            app,
            plan,
            redact=Redactor(call.settings.env),
            goal=request.goal,
            push=request.push or call.settings.push,
            match=call.settings.match if request.match is None else request.match,
        )
    capture, cursor = capture.synced(call.scope)
    reply = describe_capture(call, request, capture)
    reply.cursor = cursor if existing else 0
    reply.summary = f"Attached to {app.name} on {target.label}."
    if existing:
        reply.summary = f"Capture {capture.id} already records {app.name} on {target.label}."
        if request.push or request.match:
            reply.warnings.append("It keeps its push and match; to change them, stop it first.")
    if capture.status != "running":
        raise DebuggerError(
            "tool_failed", f"{capture.describe()}.", "launch starts it again.", capture=capture.id
        )
    return reply
