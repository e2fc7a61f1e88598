"""The supervisor's side of a shell line."""

import os
import select
import subprocess
import threading
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .jobs.supervisor import RunningJob
from .log.writer import LineFeeder
from .processes import StopPolicy
from .programs import reap_in_background

# The folder of our own command, where that is not installed on the PATH.
BIN_VARIABLE = "_DEVICE_DEBUGGER_BIN"
_FIRST_VARIABLE = "_DEVICE_DEBUGGER_PATH"
# A PATH that already starts with those folders is left alone, or it would double in nested calls.
_PUT_FIRST = (
    f'case "$PATH:" in "${_FIRST_VARIABLE}:"*) ;; *) PATH="${_FIRST_VARIABLE}:$PATH" ;; esac; '
    f"unset {_FIRST_VARIABLE}; "
)
_SYSTEM_FOLDERS = {"/usr/bin", "/bin", "/usr/sbin", "/sbin"}
_STOP = StopPolicy(grace_s=1.0, whole_session=True)
_PIPE_READS = 32  # enough to empty a pipe, and a bound if a leftover child keeps writing


@dataclass(frozen=True)
class ShellSpec:
    line: str
    cwd: Path


def _first_on_path() -> str:
    """Return the folders that go before the login profile's: ours, then the caller's.

    A PATH of only the system's folders, as launchd and sshd give, is nobody's choice.
    """
    callers = os.environ.get("PATH", "")
    if _SYSTEM_FOLDERS.issuperset(callers.split(os.pathsep)):
        callers = ""
    return os.pathsep.join(filter(None, (os.environ.get(BIN_VARIABLE), callers)))


class _Shell:
    def __init__(self, job: RunningJob, spec: ShellSpec) -> None:
        self._job, self._spec = job, spec
        self._feeder = LineFeeder(job.log)
        self._lock = threading.Lock()
        self.output, self._input = os.pipe()
        os.set_blocking(self.output, False)
        self.group: int | None = None
        self.finished = False

    def run(self) -> dict[str, Any]:
        # After the login profile, which may set PATH afresh or, on a Mac, reorder it.
        first = _first_on_path()
        prelude = _PUT_FIRST if first else ""
        child = self._job.spawn(
            ["/bin/sh", "-lc", "--", prelude + self._spec.line],
            _STOP,
            env={_FIRST_VARIABLE: first} if first else None,
            cwd=self._spec.cwd,
            stdout=self._input,
            stderr=subprocess.STDOUT,
        )
        self.group = child.pid
        reap_in_background(child).wait()
        self.drain(close_line=True)
        code = child.returncode
        return {"exit_code": code if code >= 0 else 128 - code}

    def finish(self) -> None:
        self.finished = True

    def drain(self, close_line: bool = False) -> None:
        with self._lock:
            for _ in range(_PIPE_READS):
                try:
                    self._feeder.feed(os.read(self.output, 2**16))
                except BlockingIOError:
                    break
            if close_line:
                self._feeder.close_line()


def run_shell(job: RunningJob, spec: ShellSpec) -> dict[str, Any]:
    shell = _Shell(job, spec)
    job.wind_down_s = 3.0
    job.on("run", shell.run)
    job.on("finish", shell.finish)
    job.started()
    while not shell.finished and not job.scope.is_cancelled():
        if select.select([shell.output], [], [], 0.02)[0]:
            shell.drain()
    if shell.group:
        job.end_child(shell.group)
    shell.drain(close_line=True)
    return {}
