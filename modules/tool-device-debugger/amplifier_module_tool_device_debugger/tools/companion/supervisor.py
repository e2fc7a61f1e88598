"""The job that owns one simulator's idb_companion, and the worker that is connected to it."""

import collections
import contextlib
import subprocess
import threading
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import psutil

from ...core.errors import DebuggerError
from ...core.jobs.meta import Facts
from ...core.jobs.supervisor import RunningJob
from ...core.processes import ProcessId
from ...core.text import one_line, tail
from ..library import LIBRARY_ENV, WRONG_LIBRARY_EXIT, Library
from .script import READY, VERSION

LIBRARY = Library("fb-idb", VERSION, "idb_python", "connections to idb's companion")
COMPANION = "idb_companion"
_COMPANION_START_S = 30.0
_WORKER_START_S = 300.0  # the first start downloads the library
_WATCH_S = 0.2
_KEPT_LINES = 20


@dataclass(frozen=True)
class CompanionPlan:
    udid: str
    boot: ProcessId
    runner: list[str]


@dataclass(frozen=True)
class CompanionFacts(Facts):
    target: str
    boot: dict[str, Any]  # the simulator's launchd_sim
    setup: str  # a hash of what the job was started with
    version: list[int] | None = None
    socket: str = ""  # the worker's, once it is connected

    @property
    def is_same_boot(self) -> bool:
        return ProcessId(**self.boot).is_alive()


def boot_of(udid: str) -> ProcessId | None:
    """Find a simulator's first process, which lasts exactly as long as one boot."""
    for process in psutil.process_iter():
        with contextlib.suppress(psutil.Error, OSError):
            program, *arguments = process.cmdline() or [""]
            if Path(program).name == "launchd_sim" and f"/{udid}/" in " ".join(arguments):
                return ProcessId.of(process.pid)
    return None


class _Started:
    """A child that prints a line when it is ready."""

    def __init__(
        self, job: RunningJob, name: str, argv: list[str], ready: str, **popen: Any
    ) -> None:
        self.name = name
        self.process = job.spawn(argv, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, **popen)
        self._job = job
        self._is_ready = threading.Event()
        self._said: collections.deque[bytes] = collections.deque(maxlen=_KEPT_LINES)
        self._reader = threading.Thread(target=self._read, args=(ready.encode(),), daemon=True)
        self._reader.start()

    def _read(self, ready: bytes) -> None:
        assert self.process.stdout
        for line in self.process.stdout:
            # What follows is dropped, since the companion logs its requests, typed keys included.
            if not self._is_ready.is_set():
                self._said.append(line)
                self._job.log.append(line.rstrip(b"\n") + b"\n")
            if line.startswith(ready) or (line.startswith(b"{") and ready in line):
                self._is_ready.set()

    def await_ready(self, limit_s: float) -> None:
        for _ in self._job.scope.within(limit_s).polls(0.01):
            if self._is_ready.is_set():
                return
            if self.process.poll() is not None:
                self._reader.join(1.0)
                break
        said, code = b"".join(self._said), self.process.returncode
        if code == WRONG_LIBRARY_EXIT:
            raise LIBRARY.wrong(said)
        how = f"was not ready in {limit_s:g} s" if code is None else f"exited with {code}"
        raise DebuggerError(
            "tool_failed",
            f"{self.name} {how}: {one_line(tail(said, 1), 200) or 'it gave no reason'}",
            "details has its output. The first start needs the network, to install fb-idb.",
            details=self._job.id,
        )


def run_companion(job: RunningJob, plan: CompanionPlan) -> dict[str, Any]:
    """Hold the connection until the simulator shuts down, a child ends, or a call gives it up."""
    given_up: list[dict[str, Any]] = []
    job.on("give_up", lambda error: given_up.append(error))
    # Report the start before it answers: a first download may outlast the call, and must go on.
    job.started()
    grpc, socket = (job.store.socket_path(f"{job.id}.{end}") for end in "gw")
    try:
        argv = [COMPANION, "--udid", plan.udid, "--grpc-domain-sock", str(grpc)]
        companion = _Started(job, COMPANION, [*argv, "--log-level", "info"], '"grpc_path"')
        companion.await_ready(_COMPANION_START_S)
        argv = [*plan.runner, str(Path(__file__).with_name("script.py")), str(grpc), str(socket)]
        worker = _Started(
            job, "The worker for fb-idb", argv, READY, env=LIBRARY_ENV, stdin=subprocess.PIPE
        )
        worker.await_ready(_WORKER_START_S)
        job.publish(replace(CompanionFacts.of(job.meta), socket=str(socket)))
        while True:
            job.scope.pause(_WATCH_S)
            if given_up:
                raise DebuggerError.from_json(given_up[0])
            if not plan.boot.is_alive():
                return {"ended": "The simulator shut down."}
            for child in (companion, worker):
                if child.process.poll() is not None:
                    return {"ended": f"{child.name} exited with {child.process.returncode}."}
    finally:
        grpc.unlink(missing_ok=True)
        socket.unlink(missing_ok=True)
