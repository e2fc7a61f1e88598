"""The runner's supervisor: it forwards the port, keeps the log, and ends the runner with itself."""

import contextlib
import json
import re
import subprocess
import threading
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Any

from ...core.errors import DebuggerError
from ...core.jobs.supervisor import RunningJob
from ...core.processes import StopPolicy
from ...targets.runner_spec import RunnerCommand, RunnerFacts, RunnerSpec, WorkerRun
from ...tools.pymobiledevice.client import Worker
from ...tools.wda.port_forward import LOOPBACK, forward, holding

# XCTest narrates each step, and quotes what is typed.
_NARRATION = re.compile(rb"\s*t = +[\w.]+s ")
_MAX_LINE_BYTES = 2**16
_GRACE_S = 10.0
_POLL_S = 0.1


def run_runner(job: RunningJob, spec: RunnerSpec) -> dict[str, Any]:
    command, port = spec.command, spec.port
    if spec.forwarded_udid and port:
        port = forward(spec.forwarded_udid, port)
    with holding(spec.held_port) if spec.held_port else contextlib.nullcontext():
        exit_code = _spawn(job, command) if isinstance(command, RunnerCommand) else lambda: None
        job.started(replace(RunnerFacts.of(job.meta), url=spec.url or f"http://{LOOPBACK}:{port}"))
        if isinstance(command, WorkerRun):
            _run_by_worker(job, command)
            return {}
        with contextlib.suppress(DebuggerError):  # cancellation
            for _ in job.scope.polls(_POLL_S):
                if (code := exit_code()) is not None:
                    return {"exit_code": code}
    return {}


def _spawn(job: RunningJob, command: RunnerCommand) -> Callable[[], int | None]:
    """Start the command. The function returned gives its exit code, once its log is complete."""
    stop = StopPolicy(grace_s=_GRACE_S)
    child = job.spawn(
        command.argv, stop, env=command.env, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    )
    output = child.stdout
    assert output
    lines = iter(lambda: output.readline(_MAX_LINE_BYTES), b"")
    keeper = threading.Thread(target=_keep_log, args=(job, lines), daemon=True)
    keeper.start()

    def exit_code() -> int | None:
        if child.poll() is not None:
            keeper.join(2)
        return child.returncode

    return exit_code


def _run_by_worker(job: RunningJob, run: WorkerRun) -> None:
    """Have the phone's worker start the runner. Closing the stream makes it end the runner."""
    client = Worker.within(job, run.worker)
    try:
        stream = client.stream(
            "ui_test", "starting the runner", bundle_id=run.bundle_id, env=run.env
        )
        with contextlib.closing(stream):
            _keep_log(job, _worker_lines(job, stream.read))
    except DebuggerError:
        if not job.scope.is_cancelled():
            raise


def _worker_lines(job: RunningJob, read: Callable[[], bytes | None]) -> Iterator[bytes]:
    rest = b""
    for _ in job.scope.polls(_POLL_S):
        if (data := read()) is None:
            return
        *events, rest = (rest + data).split(b"\n")
        for event in events:
            yield from json.loads(event).encode(errors="replace").splitlines()


def _keep_log(job: RunningJob, lines: Iterable[bytes]) -> None:
    for line in lines:
        if not _NARRATION.match(line):
            job.log.append(line.rstrip(b"\r\n") + b"\n")
