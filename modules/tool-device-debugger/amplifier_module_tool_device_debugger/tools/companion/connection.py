"""Finding or starting the job that is connected to a simulator's companion, and asking it."""

import contextlib
import time
from dataclasses import dataclass
from typing import Any

from ...core.call import Call
from ...core.errors import DebuggerError
from ...core.jobs import control
from ...core.jobs.job import Job, list_jobs, result_of
from ...core.jobs.meta import JobMeta
from ...core.jobs.start import start_job
from ...core.programs import find_program
from ...core.scope import Scope, timed_out
from ...core.store import short_hash
from ..ui_drivers.idb import Idb
from .supervisor import COMPANION, LIBRARY, CompanionFacts, CompanionPlan, boot_of, run_companion

KIND = "companion"
PREFIX = "i"
# Part of a job's setup, so that no call reaches a worker that another release started.
_PROTOCOL = 1
# How long a failure keeps `auto` from trying again.
_RETRY_AFTER_S = 600
# How long after a job's start `auto` still waits for it, before it uses another driver meanwhile.
_AUTO_WAIT_S = 10.0
_WIND_UP_S = 5.0


class ConnectionLost(DebuggerError):
    """The worker or the companion has gone, or the simulator was rebooted under them."""


@dataclass(frozen=True)
class CompanionConnection:
    job: Job
    facts: CompanionFacts

    def ask(self, scope: Scope, request: str, limit_s: float, **arguments: Any) -> dict[str, Any]:
        """Return the worker's answer. It has `fault` if the companion refused the request."""
        doing = "waiting for idb's companion"
        scope.check(doing)
        is_whole_limit = scope.remaining_s > limit_s
        scope = scope.within(limit_s)
        message = {"request": request, "arguments": arguments, "limit_s": scope.remaining_s}
        # After a reboot, a connection reports success and delivers nothing.
        self._require_same_boot()
        try:
            answer = control.ask(self.facts.socket, message, scope, doing)
        except control.NoAnswer:
            answer = {"fault": "lost"}
        except DebuggerError as error:
            if error.code != "timeout":
                raise
            answer = {"fault": "timeout"}
        self._require_same_boot()
        if answer.get("fault") == "timeout":
            if is_whole_limit:  # not the caller's haste, so the next call gets new processes
                self.job.stop()
            raise timed_out(doing)
        if answer.get("fault") == "lost":
            raise self._lost("The connection to idb's companion was lost.")
        return answer

    def give_up(self, error: DebuggerError) -> None:
        """End the job with an error, so that `auto` chooses another driver for a while."""
        scope = Scope().within(_WIND_UP_S)
        with contextlib.suppress(DebuggerError):
            self.job.ask(scope, "give_up", error=error.to_json())
            self.job.wait(scope)

    def _require_same_boot(self) -> None:
        if not self.facts.is_same_boot:
            raise self._lost("The simulator was shut down or rebooted during this call.")

    def _lost(self, why: str) -> ConnectionLost:
        self.job.stop()
        return ConnectionLost(
            "not_ready", why, "The next call connects again. Call ui_dump before you repeat input."
        )


def connect(call: Call, udid: str, is_optional: bool = False) -> CompanionConnection:
    """Return the simulator's connection, starting its job if need be.

    With `is_optional` there is another driver, so a recent failure is raised again with no new
    attempt, and a slow start is not waited out. An error with the evidence `is_known` is then no
    news to the caller.
    """
    runner = LIBRARY.runner(call)
    setup = short_hash(repr((_PROTOCOL, LIBRARY.pin, runner, call.settings.developer_dir)))
    found = _latest(call, udid, setup, is_optional)
    if not found:
        with call.store.lock(f"{KIND} {udid}", call.scope, "connecting to idb's companion"):
            found = _latest(call, udid, setup, is_optional)
            found = found or _start(call, udid, runner, setup, is_optional)
    for _ in call.scope.polls(0.01):
        meta = found.meta()
        facts = CompanionFacts.of(meta)
        if meta.state == "ended":
            ended = result_of(found, meta)["ended"]
            raise DebuggerError("not_ready", ended, "Try again.", details=found.id)
        if facts.socket:
            return CompanionConnection(found, facts)
        if is_optional and not 0 <= time.time() - meta.created < _AUTO_WAIT_S:
            break
        call.scope.progress("Connecting to idb's companion; the first time, uv installs fb-idb")
    raise DebuggerError(
        "timeout",
        "The connection to idb's companion is still starting. Its first start installs fb-idb.",
        "That goes on in the background: repeat the call in a minute.",
        details=found.id,
    )


def recent_failure(meta: JobMeta) -> DebuggerError | None:
    """Return the error that a job ended with, if that was recently and in this boot."""
    is_recent = meta.ended is not None and 0 <= time.time() - meta.ended < _RETRY_AFTER_S
    if meta.error and is_recent and meta.end_reason == "finished":
        return DebuggerError.from_json(meta.error) if CompanionFacts.of(meta).is_same_boot else None
    return None


def companion_jobs(call: Call) -> list[tuple[Job, JobMeta]]:
    return [(job, meta) for job, meta in list_jobs(call.store, PREFIX) if meta.kind == KIND]


def _latest(call: Call, udid: str, setup: str, heeds_failure: bool) -> Job | None:
    for job, meta in companion_jobs(call):
        facts = CompanionFacts.of(meta)
        if (facts.target, facts.setup) != (udid, setup):
            continue
        if meta.state != "ended" and facts.is_same_boot:
            return job
        if heeds_failure and (failure := recent_failure(meta)):
            raise failure.with_evidence(is_known=True)
        break
    return None


def _start(call: Call, udid: str, runner: list[str], setup: str, is_optional: bool) -> Job:
    idb = Idb(call.scope, udid, call.tool_env, call.store)
    if not find_program(COMPANION):
        raise DebuggerError("missing_tool", f"{COMPANION} is not on PATH.", f"Run: {idb.install}")
    if not runner:
        raise LIBRARY.missing().with_evidence(is_known=True)
    if not (boot := boot_of(udid)):
        raise DebuggerError(
            "not_ready",
            "The simulator's launchd_sim was not found, so a reboot would go unnoticed.",
            "Call boot, or set ui_driver to axe or idb.",
            is_known=True,
        )
    if is_optional and (idb.is_old or idb.input_problem()):
        message = "This companion is too old to be preferred."
        raise DebuggerError("unsupported", message, idb.upgrade, is_known=True)
    idb.check_input()
    facts = CompanionFacts(udid, boot.to_json(), setup, list(idb.version or ()) or None)
    plan = CompanionPlan(udid, boot, runner)
    title = f"the connection to idb's companion for {udid}"
    return start_job(call, KIND, title, run_companion, plan, prefix=PREFIX, facts=facts)
