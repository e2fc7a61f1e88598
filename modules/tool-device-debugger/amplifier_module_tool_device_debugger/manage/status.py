"""`status` and `wait`: what is running, and waiting for a line or a job."""

import time

from ..build.models import WaitReply
from ..capture.logs import check_cursor, fit_lines, last_lines, wait_for_line
from ..capture.lookup import nearby_captures, on_target, require_capture
from ..capture.stop import synced_row
from ..core.call import Call
from ..core.errors import DebuggerError
from ..core.jobs.job import list_jobs
from ..core.models import Failure
from ..core.patterns import Pattern
from ..core.text import counted, one_line
from ..debug.app_state import brief_for
from .models import JobRow, Status, StatusReply, Wait


def status(call: Call, request: Status) -> StatusReply:
    if request.capture:
        capture, cursor = require_capture(call, request.capture, request.target).synced(call.scope)
        crash = brief_for(call, capture)
        return StatusReply(
            summary=f"Capture {capture.id}: {capture.describe()}.",
            captures=[synced_row(call, capture, cursor)],
            log_path=str(capture.job.log_path),
            crash=crash,
        )
    nearby = on_target(call, nearby_captures(call), request.target)
    # An ended capture is listed only if it is the latest.
    current = [capture for capture in nearby if capture.meta.state != "ended"]
    listed = current + [capture for capture in nearby[:1] if capture not in current]
    synced = {capture.id: capture.synced(call.scope) for capture in listed[: request.limit]}
    rows = [synced_row(call, *each) for each in synced.values()]
    latest = (synced.get(nearby[0].id) or nearby[0].synced(call.scope))[0] if nearby else None
    jobs = _other_jobs(call)
    running = sum(row.state in ("running", "held") for row in rows)
    running += sum(capture.status == "running" for capture in listed[request.limit :])
    parts = [f"{counted(running, 'capture')} running"]
    parts += [f"{counted(len(jobs), 'other job')}"] if jobs else []
    parts += [f"{len(listed) - len(rows)} not shown"] if len(listed) > len(rows) else []
    crash = brief_for(call, latest) if latest else None
    parts += [latest.describe()] if latest and not latest.is_going else []
    return StatusReply(summary="; ".join(parts) + ".", captures=rows, jobs=jobs, crash=crash)


def wait(call: Call, request: Wait) -> WaitReply:
    if not request.match:
        raise DebuggerError(
            "invalid_input",
            "wait needs something to wait for.",
            "Pass match, a regular expression.",
        )
    capture = require_capture(call, request.capture, request.target)
    since = request.since or 0
    with capture.job.log() as log:
        had = log.count
    check_cursor(since, had)
    pattern = Pattern(request.match, "match")
    waited = wait_for_line(capture, pattern, since, call.scope, call.caller.hears_from)
    capture = waited.capture.refreshed()
    reply = WaitReply(
        summary="", capture=capture.id, cursor=waited.cursor, crash=brief_for(call, capture)
    )
    if line := waited.line:
        reply.line = fit_lines([line], capture.redact, call.max_bytes // 3, 1).lines[0]
        age = f", logged {time.time() - line.time:.1f} s ago" if line.number <= had else ""
        then = f"; {capture.describe()}" if not capture.is_going else ""
        reply.summary = f"Line {line.number} matches{age}{then}."
        return reply
    reply.lines = [] if reply.crash else last_lines(call, capture, since)
    missed = f"No line matched {one_line(request.match, 80)}"
    if capture.is_going:
        reply.summary = f"{missed} within {call.timeout_s:g} s; {capture.describe()}."
        hint = f"If it may still come, or a person has yet to act, wait since={waited.cursor}."
        reply.error = Failure(code="timeout", message=reply.summary, hint=hint)
    else:
        reply.summary = f"{missed}, and none can now: {capture.describe()}."
        hint = capture.hold.hint if capture.hold else f"{call.retry.capitalize()}."
        reply.error = Failure(code="not_found", message=reply.summary, hint=hint)
    return reply


def _other_jobs(call: Call) -> list[JobRow]:
    return [
        JobRow(job=job.id, kind=meta.kind, title=meta.title, progress=meta.progress)
        for job, meta in list_jobs(call.store)
        if meta.kind != "capture"
        and meta.state != "ended"
        and (call.is_same_session(meta.owner) or meta.project == str(call.project.root))
    ]
