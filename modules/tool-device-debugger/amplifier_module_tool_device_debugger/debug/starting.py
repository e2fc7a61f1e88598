"""`debug_start` and `debug_stop`."""

import contextlib
import os

import psutil

from ..capture.finding import all_captures, require_capture
from ..capture.hold import debugger_of, end_debugger
from ..capture.record import Capture
from ..core.call import Call
from ..core.contract import Failure
from ..core.errors import DebuggerError
from ..core.processes import ProcessId
from ..core.text import one_line
from ..launch.launching import await_ready, start_app
from ..targets.choice import find_target
from .briefing import brief_of
from .connecting import Connector, Debugging
from .contract import DebugStart, DebugStop, StopBrief
from .session import Session, describe_state, find_session, live_sessions, needs_control

_WAIT_S = 20.0


def start(call: Call, request: DebugStart) -> StopBrief:
    if request.breakpoints and not request.control:
        raise needs_control("set breakpoints")
    wanted = Debugging(request.control, request.breakpoints)
    wait_s = request.duration_s
    if wait_s is None:
        wait_s = request.timeout_s or _WAIT_S
    is_ready = False
    if request.pid or request.capture:
        session = _attach(call, request, wanted)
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


def stop(call: Call, request: DebugStop) -> StopBrief:
    session = find_session(call, request.job)
    if session.meta.state == "ended" or _has_outlived_its_app(call, session):
        return StopBrief(summary="That debugger had ended already.", job=session.job.id)
    if not request.job and not session.is_borrowed and not call.is_kin(session.meta.owner):
        raise DebuggerError(
            "denied",
            f"The debugger on {session.meta.title} was started by someone else.",
            f"To end it all the same, pass job={session.job.id}.",
        )
    if session.is_borrowed:
        return _give_back(session, request)
    capture = session.capture
    if capture and not request.keep_app:
        capture.tell("expect_end", reason="debug_stop with keep_app=false")
    end_debugger(session.job, kill=not request.keep_app)
    state = Session.of(session.job).state(call.scope)
    if state["state"] == "exited":
        how = "Detached; then " if request.keep_app else ""
        summary = f"{how}{describe_state(state)}."
    elif request.keep_app:
        summary = f"Detached from {state['process']}, which runs on."
    else:
        summary = f"lldb was told to kill {state['process']}, but its end was not seen."
    if capture:
        capture.tell("sync")
    return StopBrief(
        summary=summary,
        job=session.job.id,
        state=state["state"],
        capture=capture.id if capture else None,
        pid=state.get("pid"),
        signal=state.get("signal"),
        exit_code=state.get("exit_code"),
    )


def _has_outlived_its_app(call: Call, session: Session) -> bool:
    """It is then ending by itself, and there is nothing to detach from."""
    with contextlib.suppress(DebuggerError):
        if not session.is_borrowed and session.state(call.scope.within(1))["state"] == "exited":
            return session.job.wait(call.scope).state == "ended"
    return False


def _give_back(session: Session, request: DebugStop) -> StopBrief:
    if not request.keep_app:
        raise DebuggerError(
            "denied",
            "That process is in someone else's lldb, so only they can kill it.",
            "Leave out keep_app.",
        )
    session.job.stop()
    summary = "The process is no longer shared. It stays as it is in its owner's lldb."
    return StopBrief(summary=summary, job=session.job.id)


def _session_on(capture: Capture) -> Session:
    job = debugger_of(capture.job, even_ended=True)
    assert job
    return Session.of(job)


def _attach(call: Call, request: DebugStart, wanted: Debugging) -> Session:
    capture: Capture | None
    if request.capture:
        capture = require_capture(call, request.capture, request.target).synced(call.scope)[0]
        if capture.status == "exited" or not capture.process:
            raise DebuggerError(
                "not_ready",
                f"There is no process to attach to: {capture.describe()}.",
                "restart debug=true runs it again under the debugger.",
            )
        pid, target = capture.process.pid, capture.target
    else:
        assert request.pid
        pid, target = request.pid, find_target(call, request.target or "host")
        capture = _capture_of(call, pid, request.target and target.id)
        target = capture.target if capture else target
    name = capture.app.name if capture else f"process {pid}"
    if target.tier != "device":
        name = _local_name(capture.process if capture and capture.process else ProcessId.of(pid))
    for other in live_sessions(call):
        if (other.meta.facts.get("pid"), other.meta.facts.get("target")) == (pid, target.id):
            raise DebuggerError(
                "busy",
                f"{name} is under debugger {other.job.id} already.",
                "Call debug_inspect; debug_step and breakpoint take control=true themselves.",
                job=other.job.id,
            )
    return Connector(call, target, wanted).attach(name, pid, capture)


def _capture_of(call: Call, pid: int, target_id: str | None) -> Capture | None:
    for capture in all_captures(call):
        is_there = capture.target.id == target_id if target_id else capture.target.tier != "device"
        is_its = capture.process is not None and capture.process.pid == pid
        if is_its and is_there and capture.meta.state != "ended":
            return capture
    return None


def _local_name(process: ProcessId) -> str:
    if not process.is_alive():
        raise DebuggerError(
            "not_found", f"There is no process {process.pid}.", "status shows each app's pid."
        )
    if process.pid in (os.getpid(), *(parent.pid for parent in psutil.Process().parents())):
        raise DebuggerError(
            "denied",
            f"Process {process.pid} is running this call, so stopping it would stop the caller.",
            "Pass the app's pid.",
        )
    return one_line(psutil.Process(process.pid).name(), 60)


def _unmatched(call: Call, session: Session, state: str) -> list[str]:
    if state != "running":
        return ["No breakpoint was hit. Check each file:line, and that the build has -g."]
    rows = session.ask(call.scope.renewed(10), "list_breakpoints")["breakpoints"]
    return [f"Breakpoint {row['id']} matches no loaded code." for row in rows if not row["places"]]
