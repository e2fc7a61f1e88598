"""The supervisor's side of a recording."""

import signal
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...core.errors import DebuggerError
from ...core.files import movie_duration_s
from ...core.jobs.supervisor import RunningJob
from ...core.processes import ProcessId, StopPolicy, end_process
from ...core.programs import Argv, Completed, reap_in_background
from ...tools.simctl.runner import failure_of
from ...tools.simctl.system import RECORDING_STARTED

# SIGTERM leaves an empty file, and after SIGKILL no simulator on the Mac can record.
_STOP = StopPolicy(signal.SIGINT, grace_s=1.0, then_kill=False, whole_group=False)
_FINISH = StopPolicy(signal.SIGINT, grace_s=20.0, then_kill=False, whole_group=False)
_START_S = 20.0
_POLL_S = 0.02


@dataclass(frozen=True)
class RecordingSpec:
    argv: Argv
    unfinished: Path  # where `argv` writes
    path: Path  # where the video goes once it is playable
    limit_s: float


def run_recording(job: RunningJob, spec: RecordingSpec) -> dict[str, Any]:
    job.wind_down_s = _FINISH.grace_s + 2
    unfinished, said = spec.unfinished, job.folder / "recorder.out"
    with said.open("wb") as output:
        child = job.spawn(spec.argv, _STOP, stdout=output, stderr=subprocess.STDOUT)
    process, ended = ProcessId.of(child.pid), reap_in_background(child)
    deadline, is_recording = time.monotonic() + _START_S, False
    while not ended.wait(_POLL_S) and not job.scope.is_cancelled() and time.monotonic() < deadline:
        if not is_recording and RECORDING_STARTED in said.read_bytes():
            deadline, is_recording = time.monotonic() + spec.limit_s, True
            job.started()
    gave_up, is_at_limit = ended.is_set(), time.monotonic() >= deadline
    is_gone = end_process(process, _FINISH) and ended.wait(1.0)
    job.log.append(said.read_bytes().rstrip() + b"\n")
    if is_gone and is_recording and (duration_s := movie_duration_s(unfinished)) is not None:
        unfinished.replace(spec.path)
        ending = "the recorder quit" if gave_up else "time limit" if is_at_limit else "stopped"
        return {"path": str(spec.path), "duration_s": duration_s, "ending": ending}
    done = Completed(child.returncode or 0, b"", said.read_text(errors="replace"))
    if not is_gone:
        problem = f"is still writing {unfinished} (pid {child.pid})"
    else:
        unfinished.unlink(missing_ok=True)
        if gave_up and (failure := failure_of("io recordVideo", done)):
            raise failure
        problem = "left no playable video" if is_recording else "never started recording"
    raise DebuggerError(
        "tool_failed",
        f"The recorder {problem}.",
        "Try again, with the simulator booted. Never kill a recorder: that blocks all others.",
        output=done.output_tail.strip(),
    )
