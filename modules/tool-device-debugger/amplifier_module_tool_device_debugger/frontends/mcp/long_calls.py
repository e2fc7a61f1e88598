"""Calls that outlast `--max-call-s`. Each carries on in the server, as a job for `wait`."""

import asyncio
import secrets
import time
from collections.abc import Callable, Collection, Coroutine
from dataclasses import dataclass, field
from typing import Any

from ...core.documents import Json
from ...core.errors import DebuggerError
from ...core.text import counted, one_line
from ...operations import replies
from ...operations.dispatch import parse_call
from ...operations.filler import without_filler

# Runs a call, given a function that takes its progress.
Run = Callable[[Json, Callable[[str], None]], Coroutine[Any, Any, Json]]

_PREFIX = "call-"
_REPLIES_KEPT = 100


@dataclass
class RunningCall:
    operation: str
    task: "asyncio.Task[Json]" = field(init=False)
    progress: str = ""
    started: float = field(default_factory=time.monotonic)
    job: str = field(default_factory=lambda: _PREFIX + secrets.token_hex(3))


class LongCalls:
    """Answers each call within a limit, without ending the work that it asked for."""

    def __init__(self, run: Run, listed: Callable[[Json], Collection[str]], limit_s: float) -> None:
        self._run = run
        self._listed = listed  # gives the parameters in the schema of a call's tool
        self._limit_s = limit_s
        self._jobs: dict[str, RunningCall] = {}

    async def run(self, raw: Json, progress: Callable[[str], None]) -> Json:
        name = raw.get("operation")
        if name in ("wait", "stop") and str(raw.get("job")).startswith(_PREFIX):
            try:
                return await self._wait_or_stop(without_filler(raw, self._listed(raw))[0])
            except DebuggerError as error:
                return replies.failure(error)
        reply = await self._start(raw, progress)
        running = [call for call in self._jobs.values() if not call.task.done()]
        if name == "status" and reply["ok"] and running:
            listed = ", ".join(f"{call.operation} (job={call.job})" for call in running)
            reply["summary"] += f" Still running: {listed}."
        return reply

    async def _start(self, raw: Json, progress: Callable[[str], None]) -> Json:
        call = RunningCall(one_line(str(raw.get("operation")), 60))

        def note(text: str) -> None:
            call.progress = text
            progress(text)

        call.task = asyncio.create_task(self._run(raw, note))
        try:
            await asyncio.wait([call.task], timeout=self._limit_s)
        except asyncio.CancelledError:
            call.task.cancel()
            raise
        if not call.task.done():
            ended = [job for job, other in self._jobs.items() if other.task.done()]
            for job in ended[:-_REPLIES_KEPT]:
                del self._jobs[job]
            self._jobs[call.job] = call
        return _reply_so_far(call)

    async def _wait_or_stop(self, raw: Json) -> Json:
        operation, request = parse_call(raw)
        call = self._jobs.get(raw["job"])
        if call is None:
            raise DebuggerError(
                "not_found",
                f"This server has no job {one_line(raw['job'], 60)}.",
                "Such a job ends with the server that started it. Check the id, or call again.",
            )
        if operation.name == "stop":
            outcome = "was cancelled" if call.task.cancel() else "had already ended"
            return {"ok": True, "summary": f"Job {call.job} ({call.operation}) {outcome}."}
        # Cancelling this wait leaves the task running.
        await asyncio.wait(
            [call.task], timeout=min(self._limit_s, request.timeout_s or self._limit_s)
        )
        return _reply_so_far(call)


def _reply_so_far(call: RunningCall) -> Json:
    if call.task.cancelled():
        message = f"Job {call.job} ({call.operation}) was cancelled, so it has no reply."
        return replies.failure(DebuggerError("cancelled", message, "Make the call again."))
    if call.task.done():
        return call.task.result()
    elapsed = counted(round(time.monotonic() - call.started), "second")
    return replies.failure(
        DebuggerError(
            "timeout",
            f"{call.operation} is still running after {elapsed}.",
            f"Do not repeat it: wait job={call.job} returns its reply, "
            f"and stop job={call.job} cancels it.",
            job=call.job,
            progress=one_line(call.progress),
        )
    )
