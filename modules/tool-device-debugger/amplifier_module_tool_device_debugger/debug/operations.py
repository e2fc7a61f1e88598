"""The operations on a running debugger: inspect, command, step, breakpoint and stop."""

import contextlib

from ..capture.hold import describe_place, end_debugger
from ..core.call import Call
from ..core.documents import Json
from ..core.errors import DebuggerError
from ..core.models import Failure
from ..core.shell import require_shell
from ..core.store import save_details
from ..core.text import counted, one_line
from .brief import BRIEF_VARIABLES, brief_of, frame_of, source_at, stale_brief, stopped_reply
from .models import (
    Breakpoint,
    BreakpointReply,
    BreakpointRow,
    CommandReply,
    DebugCommand,
    DebugInspect,
    DebugInspectReply,
    DebugStep,
    DebugStop,
    StopBrief,
    ThreadRow,
)
from .session import DebugSession, describe_state, find_session

_NEEDS_JIT = "without a running target"  # how lldb words it when the JIT is off


def inspect(call: Call, request: DebugInspect) -> DebugInspectReply:
    session = find_session(call, request.job)
    state = session.await_stop(call.scope.renewed(request.duration_s), request.duration_s)
    call = call.with_timeout(call.timeout_s)
    where = {"thread": request.thread, "frame": request.frame}
    if request.subject == "brief":
        if state["state"] != "stopped" and (stale := stale_brief(session, state)):
            return stale
        limit = request.limit or BRIEF_VARIABLES
        return brief_of(call, session, state, **where, depth=request.depth, limit=limit)
    limit = request.limit or 20
    arguments: Json = {} if request.subject == "threads" else dict(where)
    if request.subject == "variables":
        arguments |= {"variable": request.variable, "depth": request.depth}
    answer = session.ask(call.scope, request.subject, **arguments, limit=limit)
    reply = stopped_reply(call, session, answer)
    reply.threads = [
        ThreadRow(**row | {"frames": [frame_of(call, frame) for frame in row["frames"]]})
        for row in answer.get("threads", [])
    ]
    if answer.get("count", 0) > limit:
        reply.warnings.append(f"Only {limit} of {answer['count']} are shown; raise limit.")
    if answer.get("count") == 0:
        reply.warnings.append("lldb knows of no variables in this frame.")
    return reply


def command(call: Call, request: DebugCommand) -> CommandReply:
    if request.unsafe:
        require_shell(call, "unsafe command")
    session = find_session(call, request.job)
    answer = session.ask(
        call.scope,
        "command",
        line=request.lldb_command,
        thread=request.thread,
        frame=request.frame,
        unsafe=request.unsafe,
    )
    output = answer["output"].rstrip()
    lines = counted(len(output.splitlines()), "line")
    then = "" if answer["state"] == "stopped" else f"; {describe_state(answer)}"
    reply = CommandReply(
        summary=f"lldb printed {lines}{then}.",
        job=session.job.id,
        state=answer["state"],
        stop=answer["stop"] if answer["state"] == "stopped" else None,
        output=output,
    )
    if len(output) > (room := call.max_bytes * 3 // 4):
        reply.output, reply.details = output[:room], save_details(call.store, output)
        reply.left_out = {"output": f"{len(output) - room} of {len(output)} characters"}
    if not answer["succeeded"]:
        reply.summary = f"The command failed: {one_line(output.removeprefix('error: '), 160)}"
        hint = "lldb's help describes each command. Without unsafe=true, nothing runs in the app."
        reply.error = Failure(code="tool_failed", message=reply.summary, hint=hint)
        if _NEEDS_JIT in output and not request.unsafe:
            reply.summary = "The debugger is read-only, and that would run code in the app."
            reply.error = Failure(
                code="denied", message=reply.summary, hint="unsafe=true allows it."
            )
    return reply


def step(call: Call, request: DebugStep) -> StopBrief:
    session = find_session(call, request.job)
    session.require_control(request.control, "step, pause or resume")
    after = 0
    if request.move == "pause":
        session.ask(call.scope, "pause")
    else:
        after = session.ask(
            call.scope,
            "resume",
            action=request.move,
            thread=request.thread,
            location=request.location,
        )["stop"]
    scope = call.scope if request.timeout_s else call.scope.renewed(request.duration_s)
    state = session.await_stop(scope, request.duration_s, after)
    reply = brief_of(call, session, state)
    if state["state"] == "running":
        reply.summary = (
            f"{state['process']} is running and has not stopped yet; "
            "debug_inspect duration_s waits for that."
        )
    return reply


def change_breakpoints(call: Call, request: Breakpoint) -> BreakpointReply:
    session = find_session(call, request.job)
    if request.change != "list":
        session.require_control(request.control, "change breakpoints")
    if request.change == "add":
        return _add_breakpoint(call, session, request)
    if request.id:
        session.ask(call.scope, "remove_breakpoint", point_id=request.id)
    rows = session.ask(call.scope, "list_breakpoints")["breakpoints"]
    removed = f"Removed {request.id}; " if request.id else ""
    return BreakpointReply(
        summary=f"{removed}{counted(len(rows), 'breakpoint')} set.",
        job=session.job.id,
        breakpoints=[_row(call, row) for row in rows],
    )


def stop(call: Call, request: DebugStop) -> StopBrief:
    session = find_session(call, request.job)
    if session.meta.state == "ended" or _ends_with_its_app(call, session):
        return StopBrief(summary="That debugger had ended already.", job=session.job.id)
    if session.facts.is_borrowed:
        return _stop_sharing(session, request)
    if not request.job and not call.is_same_session(session.meta.owner):
        raise DebuggerError(
            "denied",
            f"The debugger on {session.meta.title} was started by someone else.",
            f"To end it all the same, pass job={session.job.id}.",
        )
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


def _ends_with_its_app(call: Call, session: DebugSession) -> bool:
    """If the app has exited, wait for the debugger to end by itself. Return whether it did."""
    with contextlib.suppress(DebuggerError):
        is_ours = not session.facts.is_borrowed
        if is_ours and session.state(call.scope.within(1))["state"] == "exited":
            return session.job.wait(call.scope).state == "ended"
    return False


def _stop_sharing(session: DebugSession, request: DebugStop) -> StopBrief:
    if not request.keep_app:
        raise DebuggerError(
            "denied",
            "That process is in someone else's lldb, so only they can kill it.",
            "Leave out keep_app.",
        )
    session.job.stop()
    summary = "The process is no longer shared. It stays as it is in its owner's lldb."
    return StopBrief(summary=summary, job=session.job.id)


def _add_breakpoint(call: Call, session: DebugSession, request: Breakpoint) -> BreakpointReply:
    if request.unsafe:
        require_shell(call, "unsafe condition")
    terms = {"condition": request.condition, "unsafe": request.unsafe}
    if request.variable:
        row = session.ask(call.scope, "add_watchpoint", variable=request.variable, **terms)
        summary = f"Watchpoint {row['id']} stops when {one_line(request.variable, 80)} is changed."
    else:
        row = session.ask(call.scope, "add_breakpoint", location=request.location, **terms)
        summary = (
            f"Breakpoint {row['id']} is {describe_place(row)}."
            if row["places"]
            else f"Breakpoint {row['id']} is pending: no loaded code matches it, so it can only "
            "be hit in a library that loads later."
        )
    reply = BreakpointReply(summary=summary, job=session.job.id, breakpoints=[_row(call, row)])
    reply.source = source_at(call, session, row, reply.warnings)
    return reply


def _row(call: Call, row: Json) -> BreakpointRow:
    file = row.get("file")
    return BreakpointRow(**row | {"file": file and call.project.relative(file)})
