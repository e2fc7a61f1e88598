"""Finding the WebDriverAgent that serves a target: one from start_wda, or else at wda_url."""

from ..core.call import Call
from ..core.errors import DebuggerError
from ..core.jobs.job import Job, list_jobs
from ..core.jobs.meta import JobMeta
from ..core.text import tail
from ..tools.wda.client import WdaClient, WdaStatus
from ..tools.wda.driver import Wda
from .runner_spec import RunnerFacts
from .target import Target
from .tiers import list_tier

KIND = "wda"
PREFIX = "u"
_TAIL_LINES = 12


def latest_runner(call: Call, target: Target) -> tuple[Job, JobMeta] | None:
    """Find the newest runner's job for this target, even if it has ended."""
    jobs = (pair for pair in list_jobs(call.store, PREFIX) if pair[1].kind == KIND)
    return next((pair for pair in jobs if RunnerFacts.of(pair[1]).target == target.id), None)


def last_output(job: Job, since: int = 0) -> str:
    with job.log() as log:
        return tail("\n".join(line.text for line in log.last(_TAIL_LINES, since)), _TAIL_LINES)


def started_driver(call: Call, target: Target) -> Wda | None:
    """Connect to start_wda's runner. If it is down without being stopped, raise with its log."""
    if not (found := latest_runner(call, target)):
        return None
    job, meta = found
    url = RunnerFacts.of(meta).url
    if meta.end_reason in ("stopped", "lease_lapsed") or not url:
        return None
    if meta.state == "ended" and call.settings.wda_url:
        return None
    try:
        if meta.state == "ended":
            message = f"WebDriverAgent has ended on {target.label}."
            raise DebuggerError("not_ready", message, "Its log is in output. Call start_wda.")
        return connect(call, url)
    except DebuggerError as error:
        raise error.with_evidence(output=last_output(job), details=job.id) from None


def configured_driver(call: Call, target: Target) -> Wda | None:
    """Connect to the runner at wda_url, provided that it can only be on this target."""
    if not call.settings.wda_url:
        return None
    driver = connect(call, call.settings.wda_url)
    require_same(target, driver)
    listed = list_tier(call, target.tier)
    rivals = [t for t in listed if t.is_running and t.id != target.id and _fits(t, driver.status)]
    if rivals:
        raise DebuggerError(
            "ambiguous",
            f"wda_url could be on {target.label} or on {rivals[0].label}.",
            "Call start_wda with the target that it is on.",
        )
    return driver


def any_driver(call: Call, target: Target) -> Wda | None:
    return started_driver(call, target) or configured_driver(call, target)


def connect(call: Call, url: str) -> Wda:
    client = WdaClient(url, call.scope)
    return Wda(client, client.status())


def require_same(target: Target, driver: Wda) -> None:
    if not _fits(target, status := driver.status):
        kind = "a simulator" if status.is_simulator else "a real device"
        raise DebuggerError(
            "mismatch",
            f"The WebDriverAgent at {driver.client.url} is on {kind} with iOS "
            f"{status.os_version}, so not on {target.label}, which has {target.os}.",
            "Correct wda_url, or name the target that it is on.",
        )


def _fits(target: Target, status: WdaStatus) -> bool:
    """Whether a runner could be on this target, by kind and OS version: it knows no UDID.

    Only major and minor are compared, since a simulator's runtime may leave out the patch number.
    """
    ours = target.os.partition(" ")[2].split(".")[:2]
    is_other_os = bool(status.os_version and ours[0]) and (
        (status.os_version or "").split(".")[: len(ours)] != ours
    )
    return status.is_simulator == target.traits.is_simulated and not is_other_os
