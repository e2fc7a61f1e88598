"""`debug_stop`."""

import contextlib

from ..capture.hold import end_debugger
from ..core.call import Call
from ..core.errors import DebuggerError
from .contract import DebugStop, StopBrief
from .session import DebugSession, describe_state, find_session


def stop(call: Call, request: DebugStop) -> StopBrief:
    session = find_session(call, request.job)
    if session.meta.state == "ended" or _has_outlived_its_app(call, session):
        return StopBrief(summary="That debugger had ended already.", job=session.job.id)
    if not request.job and not session.is_borrowed and not call.is_same_session(session.meta.owner):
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
    state = DebugSession.of(session.job).state(call.scope)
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


def _has_outlived_its_app(call: Call, session: DebugSession) -> bool:
    """It is then ending by itself, and there is nothing to detach from."""
    with contextlib.suppress(DebuggerError):
        if not session.is_borrowed and session.state(call.scope.within(1))["state"] == "exited":
            return session.job.wait(call.scope).state == "ended"
    return False


def _give_back(session: DebugSession, request: DebugStop) -> StopBrief:
    if not request.keep_app:
        raise DebuggerError(
            "denied",
            "That process is in someone else's lldb, so only they can kill it.",
            "Leave out keep_app.",
        )
    session.job.stop()
    summary = "The process is no longer shared. It stays as it is in its owner's lldb."
    return StopBrief(summary=summary, job=session.job.id)
