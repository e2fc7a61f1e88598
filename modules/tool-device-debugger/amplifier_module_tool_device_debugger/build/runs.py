"""Starting builds as jobs, and waiting for them."""

import time
from typing import Any, Literal

from ..core.call import Call
from ..core.contract import Failure
from ..core.errors import DebuggerError
from ..core.jobs.job import Job, find_job, result_of
from ..core.jobs.meta import JobMeta
from ..core.jobs.starting import start_job
from ..core.masking import Mask
from ..core.text import counted, one_line, tail
from ..targets.recent import remember_use
from ..tools.build_report import Report
from ..tools.xcodebuild import filter_args
from .discovery import find_container
from .freshness import assess
from .models import Build, BuildReply, Changes, ChangesReply, Clean, Listed, Test
from .plan import JOB_PREFIX, Plan
from .planning import choose_destination, make_plan, prepared_container, workshop_for
from .presenting import present
from .remedies import remedy_for

Action = Literal["build", "test", "clean"]
_SUBJECTS = {"build": "The build", "test": "The test run", "clean": "The clean"}
_PREPARE_S = 60
_UNSIGNED = (
    "CODE_SIGNING_ALLOWED=NO drops the app's entitlements, so Keychain calls fail with -34018. "
    "A simulator build needs no identity without it."
)


def changes(call: Call, request: Changes) -> ChangesReply:
    container = find_container(call)
    plan = make_plan(call, container, request, choose_destination(call, container, request.target))
    found = assess(workshop_for(call, container), plan)
    needs_pods = bool(found.pod_reason) and plan.install_pods
    verdict = "A pod install and a build are" if needs_pods else "A build is"
    reply = ChangesReply(
        summary=one_line(f"{verdict} needed: {'; '.join(found.reasons)}.", 400)
        if found.reasons
        else "Nothing has changed since the last build.",
        needs_build=bool(found.reasons),
        needs_pod_install=needs_pods,
        reasons=[one_line(reason) for reason in found.reasons],
        files=[one_line(call.project.relative(file), 300) for file in found.files[: request.limit]],
        build=found.standing.build if found.standing else {},
    )
    if len(found.files) > request.limit:
        reply.left_out = {
            "files": f"{len(found.files) - request.limit} of {len(found.files)} items"
        }
    return reply


def build(call: Call, request: Build) -> BuildReply:
    return build_if_needed(call, _planned(call, request), request.force, request.limit)


def build_if_needed(call: Call, plan: Plan, force: bool, limit: int) -> BuildReply:
    if not force and (
        last := assess(workshop_for(_unhurried(call), plan.container), plan).standing
    ):
        return _up_to_date(last.build | {"rebuilt": False}, last.app_path)
    return _run(call, "build", plan, limit, force=force)


def test(call: Call, request: Test) -> BuildReply:
    plan = _planned(call, request)
    filters = filter_args(request.only_testing, request.skip_testing, request.test_plan)
    return _run(call, "test", plan, request.limit, filters=filters, env=request.env)


def clean(call: Call, request: Clean) -> BuildReply:
    return _run(call, "clean", _planned(call, request), Listed().limit)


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
    """End a build, test or clean, and say what became of it."""
    job = find_job(call.store, job_id)
    meta = job.meta()
    if meta.kind not in _SUBJECTS:
        raise DebuggerError(
            "invalid_input",
            f"{job_id} is a {meta.kind} job, not a build, test or clean.",
            "A capture is stopped with capture=ID; other jobs have their own operations.",
        )
    if meta.state == "ended":
        return f"Job {job_id} ({meta.title}) had already ended."
    job.stop()
    return f"Stopped job {job_id} ({meta.title})."


def _unhurried(call: Call) -> Call:
    """timeout_s limits the wait for a job. A short one must not keep the job from starting."""
    return call.with_scope(call.scope.renewed(max(call.scope.remaining_s, _PREPARE_S)))


def _planned(call: Call, request: Build | Test | Clean) -> Plan:
    call = _unhurried(call)
    container = prepared_container(call)
    target = choose_destination(call, container, request.target, isinstance(request, Test))
    if target:
        remember_use(call, target)
    return make_plan(call, container, request, target)


def _run(call: Call, action: Action, plan: Plan, limit: int, **more: Any) -> BuildReply:
    is_unsigned = "CODE_SIGNING_ALLOWED=NO" in plan.build_args and "Simulator" in plan.platform
    job = start_job(
        _unhurried(call),
        action,
        f"{action} {one_line(plan.scheme or plan.container.stem, 60)}",
        "build.job:work",
        {"action": action, "plan": plan.to_json(), "limit_s": call.settings.build_limit_s, **more},
        prefix=JOB_PREFIX,
        facts={"limit": limit, "notes": [_UNSIGNED] if is_unsigned else []},
        mask=Mask(more.get("env")),
    )
    return _await(call, job)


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
        result = result_of(job, meta)
    except DebuggerError as error:
        output = _last_output(job)
        raise error.with_evidence(output=output, details=job.id if output else None) from None
    return _finished(call, job, meta, result)


def _finished(call: Call, job: Job, meta: JobMeta, result: dict[str, Any]) -> BuildReply:
    if result.get("build", {}).get("rebuilt") is False:
        return _up_to_date(result["build"], result["app_path"])
    report, mask = Report.from_json(result["report"]), Mask.load(job.folder)
    for failure in report.tests.failures if report.tests else []:
        failure.message = mask(failure.message or "")
    report.output = mask(report.output or "")
    reply = present(call, report, _SUBJECTS[meta.kind], meta.facts["limit"], is_live=True)
    reply.build, reply.app_path = result.get("build", {}), result.get("app_path")
    reply.result_bundle, reply.details = result.get("result_bundle"), job.id
    reply.notes = [one_line(note, 300) for note in (*meta.facts["notes"], *result["notes"])]
    if not report.succeeded:
        is_about_tests = report.cause in ("test", "test-runner", "no-tests")
        reply.error = Failure(
            code="tests_failed" if is_about_tests else "build_failed",
            message=reply.summary,
            hint=remedy_for(report, is_live=True),
        )
    return reply


def _up_to_date(build: dict[str, Any], app_path: str) -> BuildReply:
    return BuildReply(
        summary="Nothing has changed since the last build, which succeeded.",
        succeeded=True,
        build=build,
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
    return tail(Mask.load(job.folder)(text), lines=8, width=160)
