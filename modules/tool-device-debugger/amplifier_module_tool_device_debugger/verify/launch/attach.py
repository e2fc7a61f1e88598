"""`attach` and `debug_start`: capturing or debugging an app, which may already be running."""

from ...capture.capture import start_capture
from ...capture.hold import debugger_of
from ...capture.lookup import running_captures, target_for
from ...core.call import Call
from ...core.errors import DebuggerError
from ...core.models import Failure
from ...core.redaction import Redactor
from ...core.text import one_line
from ...debug.brief import brief_of
from ...debug.models import StopBrief
from ...debug.session import DebugSession, needs_control
from ...debug.start import DebugOptions, attach_debugger
from ...targets.abilities.apps import LogAttacher
from ...targets.tiers import ability_of
from .models import Attach, DebugStart, LaunchReply
from .start import await_ready, describe_capture, start_app

_WAIT_S = 20.0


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


def start(call: Call, request: DebugStart) -> StopBrief:
    """Launch or attach under the debugger, then wait for the app's first stop."""
    if request.breakpoints and not request.control:
        raise needs_control("set breakpoints")
    wanted = DebugOptions(request.control, request.breakpoints)
    wait_s = request.duration_s
    if wait_s is None:
        wait_s = request.timeout_s or _WAIT_S
    is_ready = False
    if request.pid or request.capture:
        session = attach_debugger(call, wanted, request.pid, request.capture, request.target)
    else:
        capture = start_app(call, request, debugging=wanted)
        job = debugger_of(capture.job, even_ended=True)
        assert job
        session = DebugSession.of(job)
        is_ready = (
            bool(request.ready or request.ready_port)
            and not await_ready(call, request, capture).missed_ready
        )
        wait_s = (request.duration_s or 0) if is_ready else wait_s
    state = session.await_stop(call.scope, wait_s)
    reply = brief_of(call, session, state)
    if request.breakpoints and state["state"] not in ("stopped", "running"):
        reply.warnings.append(
            "No breakpoint was hit. Check each file:line, and that the build has -g."
        )
    reply.warnings += [
        f"Breakpoint {number} matches no loaded code: {one_line(location, 80)}."
        for number, location in state.get("unmatched", [])
    ]
    is_unready = bool(request.ready or request.ready_port) and not is_ready
    if state["state"] == "running" and (wait_s or is_unready):
        reply.summary = f"{state['process']} did not stop within {wait_s:g} s, and is running."
        if is_unready:
            lack = "printed no line that fits ready" if request.ready else "is not on ready_port"
            reply.summary = f"{state['process']} is running, but {lack}."
        reply.error = Failure(
            code="timeout",
            message=reply.summary,
            hint="The debugger is still on it. Trigger the app and call debug_inspect, or see "
            "where it is with debug_step action=pause control=true.",
        )
    return reply
