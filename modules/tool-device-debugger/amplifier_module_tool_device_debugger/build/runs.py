"""Starts builds, test runs and cleans as jobs, waits for them, and replies, for any builder."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..core.call import Call
from ..core.errors import DebuggerError
from ..core.jobs.job import Job, find_job, result_of
from ..core.jobs.meta import Facts, JobMeta
from ..core.jobs.start import start_job
from ..core.jobs.supervisor import RunningJob
from ..core.models import Failure
from ..core.redaction import Redactor
from ..core.text import counted, one_line, tail
from ..tools.xcode.build_report import BuildReport
from .freshness import assess
from .job import BuildResult, BuildSpec, PlanT
from .models import BuildReply, ChangesReply
from .plan import JOB_PREFIX, BuildContext, Plan
from .react_native import METRO_JOB
from .report import fit_failure, present, remedy_for

_SUBJECTS = {"build": "The build", "test": "The test run", "clean": "The clean"}
_PREPARE_S = 60


@dataclass(frozen=True)
class BuildFacts(Facts):
    limit: int  # the most errors, warnings or failed tests to list
    notes: list[str]


def context_for(call: Call, container: Path) -> BuildContext:
    return BuildContext(container, call.store, call.scope, call.tool_env)


def with_time_to_prepare(call: Call) -> Call:
    """Extend the deadline: a short timeout_s ends the wait for a job, but not its start."""
    return call.with_scope(call.scope.renewed(max(call.scope.remaining_s, _PREPARE_S)))


def list_changes(call: Call, plan: Plan, limit: int) -> ChangesReply:
    found = assess(context_for(call, plan.container), plan)
    verdict = "A pod install and a build are" if found.needs_pod_install else "A build is"
    reply = ChangesReply(
        summary=one_line(f"{verdict} needed: {'; '.join(found.reasons)}.", 400)
        if found.reasons
        else "Nothing has changed since the last build.",
        needs_build=bool(found.reasons),
        needs_pod_install=found.needs_pod_install,
        reasons=[one_line(reason) for reason in found.reasons],
        files=[one_line(call.project.relative(file), 300) for file in found.files[:limit]],
        build=found.reusable.build if found.reusable else {},
    )
    if len(found.files) > limit:
        reply.left_out = {"files": f"{len(found.files) - limit} of {len(found.files)} items"}
    return reply


def run_job(
    call: Call,
    work: Callable[[RunningJob, BuildSpec[PlanT]], dict[str, Any]],
    spec: BuildSpec[PlanT],
    facts: BuildFacts,
) -> BuildReply:
    """Run `work` as a job and wait for it. A build that is up to date starts no job."""
    starter, plan = with_time_to_prepare(call), spec.plan
    may_reuse = spec.action == "build" and not spec.force
    if may_reuse and (last := assess(context_for(starter, plan.container), plan).reusable):
        return _up_to_date(last.build, last.app_path)
    job = start_job(
        starter,
        spec.action,
        f"{spec.action} {one_line(plan.title, 60)}",
        work,
        spec,
        prefix=JOB_PREFIX,
        facts=facts,
        redact=Redactor(spec.test_env),
    )
    return _await(call, job)


def wait_for_job(call: Call, job_id: str) -> BuildReply:
    job = find_job(call.store, job_id)
    if (kind := job.meta().kind) not in _SUBJECTS:
        raise DebuggerError(
            "invalid_input",
            f"{job_id} is a {kind} job, which has no result to wait for.",
            "job takes the id of a build, test or clean. For a capture, pass capture and match.",
        )
    return _await(call, job)


def stop_job(call: Call, job_id: str) -> str:
    """End a build, test, clean or Metro, and say what became of it."""
    job = find_job(call.store, job_id)
    meta = job.meta()
    if meta.kind not in (*_SUBJECTS, METRO_JOB):
        raise DebuggerError(
            "invalid_input",
            f"{job_id} is a {meta.kind} job, not a build, test or clean.",
            "A capture is stopped with capture=ID; other jobs have their own operations.",
        )
    if meta.state == "ended":
        return f"Job {job_id} ({meta.title}) had already ended."
    job.stop()
    return f"Stopped job {job_id} ({meta.title})."


def _await(call: Call, job: Job) -> BuildReply:
    try:
        meta = job.wait(call.scope)
    except BaseException as error:
        is_cancel = not isinstance(error, DebuggerError) or error.code == "cancelled"
        if is_cancel and call.owns(job.meta().owner):
            job.stop()
        raise
    if meta.state != "ended":
        return _still_running(job, meta)
    try:
        result = BuildResult(**result_of(job, meta))
    except DebuggerError as error:
        output = _last_output(job)
        raise error.with_evidence(output=output, details=job.id if output else None) from None
    return _finished(call, job, meta, result)


def _finished(call: Call, job: Job, meta: JobMeta, result: BuildResult) -> BuildReply:
    if result.build.get("rebuilt") is False:
        return _up_to_date(result.build, result.app_path)
    report, redact = BuildReport.from_json(result.report), Redactor.load(job.folder)
    for failure in report.tests.failures if report.tests else []:
        failure.message = redact(failure.message or "")
        failure.arguments = list(map(redact, failure.arguments))
    for error in report.errors:  # a script or an app may have printed it
        error.message, error.notes = redact(error.message), list(map(redact, error.notes))
    report.output, report.headline = redact(report.output or ""), redact(report.headline or "")
    facts = BuildFacts.of(meta)
    reply = present(call, report, _SUBJECTS[meta.kind], facts.limit, is_live=True)
    reply.build, reply.app_path = result.build, result.app_path
    reply.result_bundle, reply.details = result.result_bundle, job.id
    reply.notes = [one_line(note, 300) for note in (*facts.notes, *result.notes)]
    if not report.succeeded:
        is_about_tests = report.cause in ("test", "test-runner", "no-tests", "sanitizer")
        reply.error = Failure(
            code="tests_failed" if is_about_tests else "build_failed",
            message=reply.summary,
            hint=remedy_for(report, is_live=True),
        )
    fit_failure(call, reply, report, facts.limit)
    return reply


def _up_to_date(build: dict[str, Any], app_path: str | None) -> BuildReply:
    return BuildReply(
        summary="Nothing has changed since the last build, which succeeded.",
        succeeded=True,
        build=build | {"rebuilt": False},
        app_path=app_path,
    )


def _still_running(job: Job, meta: JobMeta) -> BuildReply:
    progress = one_line(meta.progress or "Starting")
    elapsed = counted(round(time.time() - meta.created), "second")
    summary = f"{_SUBJECTS[meta.kind]} is still running after {elapsed}."
    hint = f"wait job={job.id} resumes waiting, and stop job={job.id} ends it."
    if progress.startswith("Held up"):
        hint = f"It is waiting for what progress names, which may need the user. {hint}"
    return BuildReply(
        summary=summary,
        error=Failure(code="timeout", message=summary, hint=hint),
        job=job.id,
        progress=progress,
        output=_last_output(job),
        details=job.id,
    )


def _last_output(job: Job) -> str:
    with job.log() as log:
        text = "\n".join(line.text for line in log.last(20) if line.text.strip())
    return tail(Redactor.load(job.folder)(text), lines=8, width=160)
