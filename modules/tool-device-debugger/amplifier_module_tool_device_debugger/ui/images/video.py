"""`record_video`: starts and stops a recording of the screen."""

from pathlib import Path

from ...core.call import Call
from ...core.errors import DebuggerError
from ...core.jobs.job import Job, list_jobs, result_of
from ...core.jobs.meta import JobMeta
from ...targets.abilities.screen import PREFIX, RecordingFacts, VideoRecorder
from .files import destination, new_media_file
from .models import MAX_VIDEO_S, RecordVideo, VideoReply

_SUFFIXES = (".mp4", ".mov")
_FINISHING_S = 30


def record_video(call: Call, request: RecordVideo, recorder: VideoRecorder) -> VideoReply:
    if request.action == "stop":
        return _stop(call, recorder)
    named = destination(call, request.path, _SUFFIXES) if request.path else None
    with call.store.lock("recorder", call.scope, "starting a recording"):
        for _, meta in _recordings(call, recorder):
            if meta.state != "ended":
                raise DebuggerError(
                    "busy",
                    f"{recorder.target.label} is already being recorded.",
                    "record_video action=stop ends that recording, if it is yours.",
                )
        file = named or new_media_file(call, "screen.mp4")
        file.parent.mkdir(parents=True, exist_ok=True)
        job = recorder.start(file, request.duration_s or MAX_VIDEO_S)
    if request.action == "start" or request.duration_s is None:
        return VideoReply(
            summary=f"Recording {recorder.target.name}; action=stop writes the file.",
            job=job.id,
            target=recorder.target.id,
        )
    try:
        job.wait(call.scope.renewed(request.duration_s + _FINISHING_S))
    finally:
        meta = job.stop()
    return _finished(job, meta)


def _recordings(call: Call, recorder: VideoRecorder) -> list[tuple[Job, JobMeta]]:
    every, target = list_jobs(call.store, PREFIX), recorder.target.id
    return [(job, meta) for job, meta in every if RecordingFacts.of(meta).target == target]


def _stop(call: Call, recorder: VideoRecorder) -> VideoReply:
    for job, meta in _recordings(call, recorder):
        if call.is_same_session(meta.owner) or meta.project == str(call.project.root):
            reply = _finished(job, job.stop())
            if meta.state == "ended":
                reply.summary = f"Nothing was recording. The last video lasts {reply.duration_s} s."
            return reply
    raise DebuggerError(
        "not_found",
        f"You have no recording of {recorder.target.label}.",
        "record_video action=start begins one.",
    )


def _finished(job: Job, meta: JobMeta) -> VideoReply:
    result = result_of(job, meta)
    why = "its lease lapsed" if meta.end_reason == "lease_lapsed" else result["ending"]
    return VideoReply(
        summary=f"Recorded {result['duration_s']} s ({why}).",
        job=job.id,
        target=RecordingFacts.of(meta).target,
        path=result["path"],
        duration_s=result["duration_s"],
        size_bytes=Path(result["path"]).stat().st_size,
    )
