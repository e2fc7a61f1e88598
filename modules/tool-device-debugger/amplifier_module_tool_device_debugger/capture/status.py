"""What is running."""

from ..core.call import Call
from ..core.jobs.job import list_jobs
from ..core.text import counted, one_line
from ..crash.brief import brief_for
from ..targets.abilities.launching import Launcher
from ..targets.tiers import ability_of
from .contract import CaptureRow, JobRow, Status, StatusReply
from .finding import nearby_captures, on_target, require_capture
from .record import Capture


def is_app_running(call: Call, capture: Capture) -> bool | None:
    if capture.app.is_log_only or capture.is_out_of_sight:
        return None
    if capture.status in ("running", "exited"):
        return capture.status == "running"
    return ability_of(call, capture.target, Launcher).is_running(capture.app, capture.process)


def row_of(call: Call, capture: Capture) -> CaptureRow:
    capture, cursor = capture.synced(call.scope)
    ending, goal = capture.ending, capture.meta.facts["goal"]
    return CaptureRow(
        capture=capture.id,
        app=capture.app.name,
        target=capture.target.id,
        state=capture.shown_state,
        app_running=is_app_running(call, capture),
        pid=capture.process.pid if capture.process else None,
        cursor=cursor,
        exit_code=ending.exit_code if ending else None,
        signal=ending.signal if ending else None,
        degraded=capture.degraded,
        goal=one_line(goal) if goal else None,
        yours=None if call.owns(capture.meta.owner) else False,
    )


def status(call: Call, request: Status) -> StatusReply:
    if request.capture:
        capture = require_capture(call, request.capture, request.target).synced(call.scope)[0]
        crash = brief_for(call, capture)
        return StatusReply(
            summary=f"Capture {capture.id}: {capture.describe()}.",
            captures=[row_of(call, capture)],
            log_path=str(capture.job.log_path),
            crash=crash,
        )
    nearby = on_target(call, nearby_captures(call), request.target)
    latest = nearby[0].synced(call.scope)[0] if nearby else None
    # Of those that are over, only the latest is news.
    current = [capture for capture in nearby if capture.meta.state != "ended"]
    listed = current + [capture for capture in nearby[:1] if capture not in current]
    rows = [row_of(call, capture) for capture in listed[: request.limit]]
    jobs = _other_jobs(call)
    running = sum(row.state in ("running", "held") for row in rows)
    running += sum(capture.status == "running" for capture in listed[request.limit :])
    parts = [f"{counted(running, 'capture')} running"]
    parts += [f"{counted(len(jobs), 'other job')}"] if jobs else []
    parts += [f"{len(listed) - len(rows)} not shown"] if len(listed) > len(rows) else []
    crash = brief_for(call, latest) if latest else None
    parts += [latest.describe()] if latest and not latest.is_going else []
    return StatusReply(
        summary="; ".join(parts) + ".",
        captures=rows,
        jobs=jobs,
        crash=crash,
    )


def _other_jobs(call: Call) -> list[JobRow]:
    return [
        JobRow(job=job.id, kind=meta.kind, title=meta.title, progress=meta.progress)
        for job, meta in list_jobs(call.store)
        if meta.kind != "capture"
        and meta.state != "ended"
        and (call.is_kin(meta.owner) or meta.project == str(call.project.root))
    ]
