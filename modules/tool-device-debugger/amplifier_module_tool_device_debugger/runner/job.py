"""The runner's supervisor: it forwards the port, keeps the log, and ends the runner with itself."""

import contextlib
import re
import subprocess
import threading
from typing import IO, Any

from ..core.errors import DebuggerError
from ..core.jobs.supervisor import RunningJob
from ..core.processes import StopPolicy
from ..tools.wda.forwarding import LOOPBACK, forward

# XCTest narrates each step, and quotes what is typed.
_NARRATION = re.compile(rb"\s*t = +[\w.]+s ")
_MAX_LINE_BYTES = 2**16
_LEAVING_S = 10.0


def work(job: RunningJob) -> dict[str, Any]:
    spec, child, keeper = job.spec, None, None
    port = forward(spec["udid"], spec["port"]) if spec.get("is_forwarded") else spec.get("port")
    if command := spec.get("command"):
        child = job.spawn(
            command["argv"],
            StopPolicy(grace_s=_LEAVING_S),
            env=command["env"],
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )
        keeper = threading.Thread(target=_keep_log, args=(job, child.stdout), daemon=True)
        keeper.start()
    job.started(url=spec.get("url") or f"http://{LOOPBACK}:{port}")
    with contextlib.suppress(DebuggerError):  # cancellation
        for _ in job.scope.polls(0.1):
            if child and keeper and child.poll() is not None:
                keeper.join(2)
                return {"exit_code": child.returncode}
    return {}


def _keep_log(job: RunningJob, output: IO[bytes]) -> None:
    while line := output.readline(_MAX_LINE_BYTES):
        if not _NARRATION.match(line):
            job.log.append(line.rstrip(b"\r\n") + b"\n")
