"""`debug_inspect` and `debug_command`."""

from ..core.call import Call
from ..core.contract import Failure
from ..core.details import save_details
from ..core.documents import Json
from ..core.shell import require_shell
from ..core.text import counted, one_line
from .briefing import BRIEF_VARIABLES, brief_of, frame_of, stale_brief, stopped_reply
from .contract import CommandReply, DebugCommand, DebugInspect, DebugInspectReply, ThreadRow
from .session import describe_state, find_session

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
