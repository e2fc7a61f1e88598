"""`debug_start`: a launch or an attach, then a wait for the first stop."""

from ..capture.hold import debugger_of
from ..capture.record import Capture
from ..core.call import Call
from ..core.contract import Failure
from ..debug.attaching import attach
from ..debug.briefing import brief_of
from ..debug.connecting import DebugOptions
from ..debug.contract import StopBrief
from ..debug.session import DebugSession, needs_control
from .contract import DebugStart
from .launching import await_ready, start_app

_WAIT_S = 20.0


def start(call: Call, request: DebugStart) -> StopBrief:
    if request.breakpoints and not request.control:
        raise needs_control("set breakpoints")
    wanted = DebugOptions(request.control, request.breakpoints)
    wait_s = request.duration_s
    if wait_s is None:
        wait_s = request.timeout_s or _WAIT_S
    is_ready = False
    if request.pid or request.capture:
        session = attach(call, wanted, request.pid, request.capture, request.target)
    else:
        capture = start_app(call, request, debugging=wanted)
        session = _session_on(capture)
        is_ready = bool(request.ready) and not await_ready(call, request, capture).missed_ready
        wait_s = (request.duration_s or 0) if is_ready else wait_s
    state = session.await_stop(call.scope, wait_s)
    reply = brief_of(call, session, state)
    if request.breakpoints and state["state"] != "stopped":
        reply.warnings += _unmatched(call, session, state["state"])
    is_unready = bool(request.ready) and not is_ready
    if state["state"] == "running" and (wait_s or is_unready):
        reply.summary = f"{state['process']} did not stop within {wait_s:g} s, and is running."
        if is_unready:
            reply.summary = f"{state['process']} is running, but printed no line that fits ready."
        reply.error = Failure(
            code="timeout",
            message=reply.summary,
            hint="The debugger is still on it. Provoke it and call debug_inspect, or see where it "
            "is with debug_step action=pause control=true.",
        )
    return reply


def _session_on(capture: Capture) -> DebugSession:
    job = debugger_of(capture.job, even_ended=True)
    assert job
    return DebugSession.of(job)


def _unmatched(call: Call, session: DebugSession, state: str) -> list[str]:
    if state != "running":
        return ["No breakpoint was hit. Check each file:line, and that the build has -g."]
    rows = session.ask(call.scope.renewed(10), "list_breakpoints")["breakpoints"]
    return [f"Breakpoint {row['id']} matches no loaded code." for row in rows if not row["places"]]
