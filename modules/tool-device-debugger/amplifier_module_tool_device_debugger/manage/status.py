"""`status`: what is running."""

from ..capture.lookup import nearby_captures, on_target, require_capture
from ..capture.stop import synced_row
from ..core.call import Call
from ..core.jobs.job import list_jobs
from ..core.text import counted
from ..debug.app_state import brief_for
from .store_models import JobRow, Status, StatusReply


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


def _other_jobs(call: Call) -> list[JobRow]:
    return [
        JobRow(job=job.id, kind=meta.kind, title=meta.title, progress=meta.progress)
        for job, meta in list_jobs(call.store)
        if meta.kind != "capture"
        and meta.state != "ended"
        and (call.is_same_session(meta.owner) or meta.project == str(call.project.root))
    ]
