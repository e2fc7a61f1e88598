"""Crashes, hangs and resource use."""

from ...core.call import AsStep, Call
from ...crash import models
from ..registry import Risk, operation


@operation(
    Risk.READ_ONLY,
    example={"process": "Weather"},
    timeout_s=180,
    positional="path",
    as_step=AsStep(reads_files=lambda step: "path" in step),
)
def crashes(call: Call, request: models.Crashes) -> models.CrashesReply:
    """List a target's crash reports with repeats grouped, or summarise one.

    To summarise one, pass name, path or capture. Frames are symbolicated with the dSYM whose UUID
    matches, and the source is shown when the file is in the project.
    """
    from ...debug.crashes import crashes

    return crashes(call, request)


@operation(
    Risk.DESTRUCTIVE,
    example={"process": "Weather", "confirm": True},
    idempotent=True,
    timeout_s=180,
    positional="name",
)
def crash_delete(call: Call, request: models.CrashDelete) -> models.CrashDeleteReply:
    """Delete crash reports from a target.

    It needs name, process, bundle_id or older_than_days; a report must match all that are given.
    """
    from ...debug.crashes import delete

    return delete(call, request)


@operation(Risk.READ_ONLY, example={"duration_s": 2}, positional="capture")
def hangs(call: Call, request: models.Hangs) -> models.HangsReply:
    """Group a capture's hang and watchdog messages, and sample the app's main thread.

    Sampling pauses the process briefly. explain reads a saved sample or spindump.
    """
    from ...debug import vitals

    return vitals.hangs(call, request)


@operation(Risk.READ_ONLY, example={"duration_s": 5}, positional="capture")
def metrics(call: Call, request: models.Metrics) -> models.MetricsReply:
    """Measure an app's CPU and memory for duration_s. Its child processes are not counted."""
    from ...debug import vitals

    return vitals.metrics(call, request)
