"""The supervisor's side of a worker: it owns the process and keeps its output."""

import signal
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...core.errors import DebuggerError
from ...core.files import read_record, write_record
from ...core.jobs.meta import Facts
from ...core.jobs.supervisor import RunningJob
from ...core.processes import ProcessId, StopPolicy, end_process
from ...core.text import tail
from ..library import LIBRARY_ENV, WRONG_LIBRARY_EXIT, Library
from .script import VERSION

LIBRARY = Library("pymobiledevice3", VERSION, "phone_python", "phones")
_RECORD_VERSION = 1


@dataclass(frozen=True)
class WorkerPlan:
    """How to reach a phone's worker, and to start one. It is the spec of the worker's job."""

    udid: str
    name: str
    socket: str
    usbmuxd: str
    runner: list[str]  # an interpreter, or `uv run --script`; empty when there is neither

    @property
    def record(self) -> Path:
        return Path(f"{self.socket}.json")

    def process(self) -> ProcessId | None:
        """The worker that is running or starting, whichever job it belongs to."""
        stored = read_record(self.record, _RECORD_VERSION)
        process = ProcessId(**stored["process"]) if stored else None
        return process if process and process.is_alive() else None

    def job_id(self) -> str | None:
        return (read_record(self.record, _RECORD_VERSION) or {}).get("job")

    def kill(self) -> None:
        if process := self.process():
            end_process(process, StopPolicy(signal.SIGKILL))
            Path(self.socket).unlink(missing_ok=True)  # it accepts until its last thread has gone


@dataclass(frozen=True)
class WorkerFacts(Facts):
    udid: str


def spawn_worker(job: RunningJob, plan: WorkerPlan, output: int) -> "subprocess.Popen[bytes]":
    """Start a worker, which ends when this process does. Hold the phone's lock to call it."""
    child = job.spawn(
        [*plan.runner, Path(__file__).with_name("script.py"), plan.udid, plan.socket],
        env={"USBMUXD_SOCKET_ADDRESS": plan.usbmuxd, **LIBRARY_ENV},
        stdin=subprocess.PIPE,
        stdout=output,
        stderr=subprocess.STDOUT,
    )
    record = {"process": ProcessId.of(child.pid).to_json(), "job": job.id}
    write_record(plan.record, _RECORD_VERSION, record)
    return child


def run_worker(job: RunningJob, plan: WorkerPlan) -> dict[str, Any]:
    job.wind_down_s = 0.0
    child = spawn_worker(job, plan, subprocess.PIPE)
    assert child.stdout
    # Report the start before it answers: a first download may outlast the call, and must go on.
    job.started()
    last = b""
    for line in child.stdout:
        job.log.append(line if line.endswith(b"\n") else line + b"\n")
        last = (last + line)[-4000:]
    if (code := child.wait()) == WRONG_LIBRARY_EXIT:
        raise LIBRARY.wrong(last)
    raise DebuggerError(
        "tool_failed",
        f"The phone's worker exited with {code}.",
        "Its output is in this reply. Its first start needs the network, to install the library.",
        output=tail(last),
        details=job.id,
    )
