"""The runner's supervisor: it forwards the port, keeps the log, and ends the runner with itself."""

import contextlib
import json
import re
import subprocess
import threading
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from ..core.errors import DebuggerError
from ..core.jobs.supervisor import RunningJob
from ..core.processes import StopPolicy
from ..tools.pymobiledevice.client import Worker
from ..tools.pymobiledevice.hosting import WorkerPlan
from ..tools.wda.forwarding import LOOPBACK, forward, holding

# XCTest narrates each step, and quotes what is typed.
_NARRATION = re.compile(rb"\s*t = +[\w.]+s ")
_MAX_LINE_BYTES = 2**16
_LEAVING_S = 10.0
_POLL_S = 0.1


def work(job: RunningJob) -> dict[str, Any]:
    spec = job.spec
    command = spec.get("command", {})
    port = forward(spec["udid"], spec["port"]) if spec.get("is_forwarded") else spec.get("port")
    with holding(spec["held_port"]) if "held_port" in spec else contextlib.nullcontext():
        exit_code = _spawn(job, **command) if "argv" in command else lambda: None
        job.started(url=spec.get("url") or f"http://{LOOPBACK}:{port}")
        if "worker" in command:
            _run_by_worker(job, **command)
            return {}
        with contextlib.suppress(DebuggerError):  # cancellation
            for _ in job.scope.polls(_POLL_S):
                if (code := exit_code()) is not None:
                    return {"exit_code": code}
    return {}


def _spawn(job: RunningJob, argv: list[str], env: dict[str, str]) -> Callable[[], int | None]:
    """Returns what gives its exit code, once it has one and its log is whole."""
    stop = StopPolicy(grace_s=_LEAVING_S)
    child = job.spawn(argv, stop, env=env, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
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


def _run_by_worker(job: RunningJob, worker: dict[str, Any], **run: Any) -> None:
    """Hanging up is what has the worker end the runner."""
    asked = Worker.within(job, WorkerPlan(**worker))
    try:
        with contextlib.closing(asked.stream("ui_test", "starting the runner", **run)) as stream:
            _keep_log(job, _said(job, stream.read))
    except DebuggerError:
        if not job.scope.is_cancelled():
            raise


def _said(job: RunningJob, read: Callable[[], bytes | None]) -> Iterator[bytes]:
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
