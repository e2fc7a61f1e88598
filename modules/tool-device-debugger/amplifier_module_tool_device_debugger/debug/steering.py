"""`debug_step` and `breakpoint`."""

from ..capture.hold import describe_place
from ..core.call import Call
from ..core.documents import Json
from ..core.shell import require_shell
from ..core.text import counted, one_line
from .briefing import brief_of, source_at
from .contract import Breakpoint, BreakpointReply, BreakpointRow, DebugStep, StopBrief
from .session import DebugSession, find_session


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
        return _add(call, session, request)
    if request.id:
        session.ask(call.scope, "remove_breakpoint", point_id=request.id)
    rows = session.ask(call.scope, "list_breakpoints")["breakpoints"]
    removed = f"Removed {request.id}; " if request.id else ""
    return BreakpointReply(
        summary=f"{removed}{counted(len(rows), 'breakpoint')} set.",
        job=session.job.id,
        breakpoints=[_row(call, row) for row in rows],
    )


def _add(call: Call, session: DebugSession, request: Breakpoint) -> BreakpointReply:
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
