"""Why a runner did not come up, from its log."""

import re

from ..build.report import remedy_for
from ..core.errors import DebuggerError
from ..core.jobs.job import Job
from ..core.jobs.meta import JobMeta
from ..core.text import one_line
from ..targets.runners import last_output
from ..targets.target import Target
from ..tools.build_log import BuildLog
from ..tools.phone_faults import PhoneFault, cause_in

_READ_LINES = 5000
_WAITS_FOR_UNLOCK = re.compile(r"Unlock .{1,100} to Continue|device is locked", re.IGNORECASE)


def lock_wait(job: Job, target: Target, since: int) -> DebuggerError | None:
    """xcodebuild waits for a locked phone without end, and starts the runner once it is open."""
    if not _WAITS_FOR_UNLOCK.search(last_output(job, since)):
        return None
    return PhoneFault("locked", target.name).with_evidence(job=job.id)


def why_it_ended(job: Job, meta: JobMeta, target: Target) -> DebuggerError:
    with job.log() as log:
        text = "\n".join(line.text for line in log.last(_READ_LINES))
    if meta.error:  # the worker's word on the phone
        return DebuggerError.from_json(meta.error)
    error = _explained(text, (meta.result or {}).get("exit_code"), target)
    return error.with_evidence(output=last_output(job), details=job.id)


def _explained(text: str, exit_code: int | None, target: Target) -> DebuggerError:
    if "enabling automation mode" in text:
        return DebuggerError(
            "not_ready",
            f"{target.name} did not allow UI automation.",
            "Turn on Settings > Developer > Enable UI Automation, keep it unlocked, enter its "
            "passcode if it asks, and call start_wda again.",
        )
    if re.search(r"Developer App Certificate is not trusted|explicitly trusted", text):
        return PhoneFault("untrusted_developer", target.name)
    log = BuildLog()
    log.feed(text.encode())
    report = log.finish(exit_code or 1)
    is_build = "BUILD FAILED" in text or "xcodebuild: error" in text or report.cause == "signing"
    if is_build and report.errors:
        message = f"WebDriverAgent did not build: {one_line(report.errors[0].message, 300)}"
        return DebuggerError("build_failed", message, remedy_for(report, True), cause=report.cause)
    if (cause := cause_in(text[-3000:])) != "failed":
        return PhoneFault(cause, target.name)
    return DebuggerError(
        "tool_failed",
        f"WebDriverAgent ended on {target.label} before it answered.",
        "Its log is in output. A runner that Xcode installed may start only through Xcode: "
        "pass path, a checkout of WebDriverAgent.",
    )
