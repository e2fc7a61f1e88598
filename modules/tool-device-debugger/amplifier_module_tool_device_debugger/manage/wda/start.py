"""The start_wda operation: starting, adopting or stopping a WebDriverAgent runner."""

import contextlib
import ipaddress
import re
from dataclasses import replace
from typing import Any
from urllib.parse import urlsplit

from ...capture.lookup import running_captures
from ...core.call import Call
from ...core.errors import DebuggerError
from ...core.jobs.job import Job
from ...core.jobs.start import start_job
from ...targets import wda
from ...targets.abilities.screen import RunnerHost
from ...targets.runner_spec import RunnerFacts, RunnerSpec
from ...targets.target import Target
from ...tools.wda.client import WdaError, WdaNoAnswer
from ...tools.wda.driver import Wda
from ..models import StartWda, WdaReply
from .plan import lock_wait, plan_runner, why_it_ended
from .supervisor import run_runner

_POLL_S = 0.3
_GONE_S = 10.0
_FIRST_WITH_USE_IP = (10, 2)


def start_wda(call: Call, request: StartWda, host: RunnerHost) -> WdaReply:
    target = host.target
    with call.store.lock(f"wda {target.id}", call.scope, "starting WebDriverAgent there"):
        found = wda.latest_runner(call, target)
        live = found[0] if found and found[1].state != "ended" else None
        if request.action == "stop":
            return _stop(call, host, live)
        named = request.model_dump(include={"path", "bundle_id", "wda_url"})
        named["path"] = request.path and str(call.project.path(request.path))
        if found and not request.names_a_runner and found[1].end_reason != "stopped":
            named = RunnerFacts.of(found[1]).named  # a restart is of the same runner
            request = request.model_copy(update=named)
        facts = RunnerFacts.of(found[1]) if found else None
        is_another = request.names_a_runner and not (facts and named == facts.named)
        # A runner that is not ours will not come up by itself, so it is not waited for.
        is_lost = live and facts and not facts.is_ours and not _answers(call, facts.url)
        if live and not (request.force or is_another or is_lost):
            job, spec, is_new = live, RunnerSpec(), False
        else:
            spec = plan_runner(call, request, host)  # first, so that a bad call ends nothing
            job, is_new = _replace(call, host, live, spec, named), True
    warnings = []
    try:
        driver, has_waited = _await_answer(call, host, job)
    except DebuggerError as error:
        call.scope.check_cancelled()
        meta = job.meta()
        if meta.state != "ended" or meta.end_reason == "stopped":
            raise
        if not is_new and RunnerFacts.of(meta).has_fallback:  # an earlier call planned this start
            spec = plan_runner(call, request, host)
        if not spec.fallback:
            raise
        job, driver = _fall_back(call, host, replace(spec, command=spec.fallback), named, error)
        has_waited = True
        warnings.append(f"devicectl started it, as the phone's worker could not: {error.message}")
    is_ours = RunnerFacts.of(job.meta()).is_ours
    warnings += _network_warnings(driver, is_ours)
    if is_ours and (is_new or has_waited):
        warnings += _return_to_app(call, target, driver)
    how = "is up" if is_ours else "was adopted"
    return WdaReply(
        summary=f"WebDriverAgent {how if is_new or has_waited else 'was already up'} on "
        f"{target.label}; the screen operations use it.",
        target=target.id,
        job=job.id,
        url=driver.client.url,
        version=driver.status.version,
        warnings=warnings,
    )


def _fall_back(
    call: Call, host: RunnerHost, spec: RunnerSpec, named: dict[str, Any], first: DebuggerError
) -> tuple[Job, Wda]:
    """Start the runner in the second way. If that fails too, the error gives both causes."""
    with call.store.lock(f"wda {host.target.id}", call.scope, "starting WebDriverAgent there"):
        found = wda.latest_runner(call, host.target)  # another call may have started one since
        is_live = found and found[1].state != "ended"
        job = found[0] if found and is_live else _replace(call, host, None, spec, named)
    try:
        return job, _await_answer(call, host, job)[0]
    except DebuggerError as error:
        hint = f"{error.hint} The worker was tried first: {first.message} {first.hint}"
        raise DebuggerError(error.code, error.message, hint, **error.evidence) from None


def _stop(call: Call, host: RunnerHost, live: Job | None) -> WdaReply:
    target = host.target
    if live is None:
        return WdaReply(summary=f"start_wda has no runner on {target.label}.", target=target.id)
    is_ours = _end(call, host, live)
    summary = f"Let go of WebDriverAgent on {target.label}; it was started by something else."
    if is_ours and host.obstacle():
        summary = f"Ended the job; {target.label} is out of reach, so its runner may still be up."
    elif is_ours:
        summary = f"Stopped WebDriverAgent on {target.label}."
    return WdaReply(summary=summary, target=target.id, job=live.id)


def _end(call: Call, host: RunnerHost, job: Job) -> bool:
    """Stop the job, and wait for a runner that we started to go. Return whether we started it."""
    facts = RunnerFacts.of(job.stop())
    if not facts.is_ours:
        return False
    for _ in call.scope.within(_GONE_S).polls(_POLL_S):
        if not ((facts.port and host.listens_on(facts.port)) or _answers(call, facts.url)):
            return True
    raise DebuggerError(
        "tool_failed",
        f"What started WebDriverAgent has ended, but it still answers on {host.target.label}.",
        "End it with terminate and the runner's bundle_id, which apps lists.",
    )


def _replace(
    call: Call, host: RunnerHost, old: Job | None, spec: RunnerSpec, named: dict[str, Any]
) -> Job:
    target = host.target
    if spec.url:
        wda.require_same(target, wda.connect(call, spec.url))
    if old:
        _end(call, host, old)
    return start_job(
        call,
        wda.KIND,
        f"WebDriverAgent on {target.name}",
        run_runner,
        spec,
        prefix=wda.PREFIX,
        facts=RunnerFacts(
            target.id,
            named,
            is_ours=spec.command is not None,
            port=spec.port,
            has_fallback=bool(spec.fallback),
        ),
    )


def _answers(call: Call, url: str) -> Wda | None:
    with contextlib.suppress(WdaNoAnswer, WdaError):
        return wda.connect(call, url)
    return None


def _await_answer(call: Call, host: RunnerHost, job: Job) -> tuple[Wda, bool]:
    """Wait until the runner answers. Return its driver, and whether there was a wait."""
    target = host.target
    with job.log() as log:
        since = log.count
    for polls, _ in enumerate(call.scope.polls(_POLL_S)):
        meta = job.meta()
        if meta.state == "ended":
            raise why_it_ended(job, meta, target)
        if not call.scope.remaining_s:
            break
        if driver := _answers(call, RunnerFacts.of(meta).url):
            return driver, polls > 0
        if not RunnerFacts.of(meta).is_ours:
            job.stop()
            raise DebuggerError(
                "not_ready",
                f"Something listens on {target.name}, but does not answer as WebDriverAgent.",
                "Call start_wda force=true to start a runner anew.",
            )
        if not call.scope.remaining_s:
            break
        if obstacle := lock_wait(job, target, since) or host.obstacle():
            raise obstacle
        call.scope.progress("Building and starting WebDriverAgent")
    raise DebuggerError(
        "timeout",
        f"WebDriverAgent has not answered on {target.label} yet; its start goes on.",
        "Its log is in output. Look for a prompt on the device, then call start_wda to wait "
        "again, or with force=true to start anew. screenshot and logs work meanwhile.",
        job=job.id,
        output=wda.last_output(job),
    )


def _return_to_app(call: Call, target: Target, driver: Wda) -> list[str]:
    """Bring the captured app back, since a runner's start leaves the home screen in front."""
    capture = next(iter(running_captures(call, target.id)), None)
    if not (capture and capture.app.bundle_id) or capture.hold:
        return []
    with contextlib.suppress(DebuggerError):
        if driver.bring_forward(capture.app.bundle_id):
            return []
    return [f"{capture.app.name} is not in front; it was not relaunched."]


def _network_warnings(driver: Wda, is_ours: bool) -> list[str]:
    host = urlsplit(driver.client.url).hostname or ""
    with contextlib.suppress(ValueError):
        host = "localhost" if ipaddress.ip_address(host).is_loopback else host
    version = tuple(map(int, re.findall(r"\d+", driver.status.version or "")))
    if host != "localhost":
        how = "is"
    elif not is_ours:
        how = "was started by something else, so unless that set USE_IP it is"
    elif version < _FIRST_WITH_USE_IP:  # those that state no version are older still
        how = "is older than 10.2 and ignores USE_IP, so it is"
    else:
        return []
    return [f"This runner {how} on the network, where anyone can drive it: it has no password."]
