"""Turning lldb's answers into replies, above all the brief of a stop."""

import contextlib
from itertools import takewhile
from typing import Any

from ..capture.hold import describe_place, describe_stop
from ..core.call import Call
from ..core.documents import Json
from ..core.files import read_record, write_record
from ..core.log.reader import Line
from ..core.text import cut
from ..crash.frames import source_around
from ..crash.models import Source
from .models import DebugInspectReply, LiveFrame
from .session import DebugSession, describe_state

_LAST_STOP_FILE = "last_stop.json"
_VERSION = 1
_ANSWER_S = 60.0
_PANIC = "Rust panic"  # the reason that inside.debuggee gives
_PANIC_LINES = 300
BRIEF_VARIABLES = 10


def brief_of(call: Call, session: DebugSession, state: Json, **view: Any) -> DebugInspectReply:
    """Describe the process's state. `view` may hold thread, frame, depth and limit."""
    if state["state"] != "stopped":
        reply = DebugInspectReply(
            summary=f"{describe_state(state)}.",
            job=session.job.id,
            state=state["state"],
            pid=state.get("pid"),
            signal=state.get("signal"),
            exit_code=state.get("exit_code"),
        )
        return _with_output(call, session, reply)
    view = {"thread": None, "frame": None, "depth": 1, "limit": BRIEF_VARIABLES} | view
    answer = session.ask(call.scope.renewed(_ANSWER_S), "brief", **view)
    reply = stopped_reply(call, session, answer)
    reply.pid, reply.reason, reply.signal = answer["pid"], answer["reason"], answer["signal"]
    reply.returned = answer["returned"]
    place = answer["looking_at"][1]
    reply.source = source_at(call, session, place, reply.warnings)
    if not place.get("file"):
        reply.warnings.append("No line or variable is known here: build with -g, and do not strip.")
    elif place["file"].endswith(".swift") and not answer.get("reads_swift", True):
        reply.warnings.append("This lldb cannot read Swift's values. doctor says what to install.")
    with contextlib.suppress(OSError):
        write_record(session.job.folder / _LAST_STOP_FILE, _VERSION, reply.model_dump(mode="json"))
    return _with_output(call, session, reply) if answer["is_fault"] else reply


def stopped_reply(call: Call, session: DebugSession, answer: Json) -> DebugInspectReply:
    """Build the fields that every view of a stopped process shares."""
    thread, place = answer["looking_at"]
    summary = f"{answer['process']} {describe_stop(answer)}"
    if (thread, place["index"]) != (answer["thread"], answer["place"]["index"]):
        summary += f"; this is thread {thread}, frame {place['index']}, {describe_place(place)}"
    return DebugInspectReply(
        summary=f"{summary}.",
        job=session.job.id,
        state="stopped",
        stop=answer["stop"],
        capture=session.facts.capture,
        thread=thread,
        frame=place["index"],
        frames=[frame_of(call, row) for row in answer.get("frames", [])],
        more_frames=answer.get("more_frames"),
        variables=answer.get("variables", []),
    )


def stale_brief(session: DebugSession, state: Json) -> DebugInspectReply | None:
    """Return the last brief shown, marked stale, for a process that is no longer stopped."""
    record = read_record(session.job.folder / _LAST_STOP_FILE, _VERSION)
    if record is None:
        return None
    reply = DebugInspectReply.model_validate(record)
    reply.summary = f"{describe_state(state)}. What follows is stale, from stop {reply.stop}."
    reply.state, reply.stale, reply.exit_code = state["state"], True, state.get("exit_code")
    return reply


def frame_of(call: Call, row: Json) -> LiveFrame:
    frame = LiveFrame(**row)
    if frame.file:
        frame.file = call.project.relative(frame.file)
        frame.image = None if frame.file != row["file"] else frame.image
    return frame


def source_at(call: Call, session: DebugSession, place: Json, warnings: list[str]) -> Source | None:
    source = source_around(call.project, place.get("file"), place.get("line"))
    if source and (call.project.root / source.file).stat().st_mtime > session.meta.created:
        warnings.append(f"{source.file} has changed since the start, so its lines may have moved.")
    return source


def _with_output(call: Call, session: DebugSession, reply: DebugInspectReply) -> DebugInspectReply:
    if capture := session.capture:
        capture = capture.synced(call.scope)[0]
        redact = capture.redact
        with capture.job.log() as log:
            is_panic = reply.reason == _PANIC
            last = log.last(
                _PANIC_LINES if is_panic else 3, keep=lambda line: not line.kind.is_marker
            )
        if is_panic:
            last = _from_panic(last)
        lines = [(line.number, cut(redact(line.text), 160)) for line in last]
        reply.capture, reply.last_lines = capture.id, lines
    return reply


def _from_panic(lines: list[Line]) -> list[Line]:
    """Keep the lines with a panic's message, which a long backtrace may follow."""
    heads = [at for at, line in enumerate(lines) if "panicked at " in line.text]
    kept = lines[heads[-1] :][:4] if heads else lines[-3:]
    return list(
        takewhile(lambda line: not line.text.startswith(("stack backtrace:", "note: ")), kept)
    )
