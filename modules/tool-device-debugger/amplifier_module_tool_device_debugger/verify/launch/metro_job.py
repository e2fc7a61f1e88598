"""A job that keeps Metro running, with its output as the job's log."""

import os
import select
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...core.jobs.supervisor import RunningJob
from ...core.log.writer import LineFeeder


@dataclass(frozen=True)
class MetroSpec:
    argv: list[str]
    folder: Path


def run_metro(job: RunningJob, spec: MetroSpec) -> dict[str, Any]:
    os.environ.pop("CI", None)  # with it, Metro does not watch for edits, and serves old code
    child = job.spawn(
        spec.argv,
        cwd=spec.folder,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    )
    assert child.stdout
    job.started()
    feeder = LineFeeder(job.log)
    while not job.scope.is_cancelled():
        is_ready = select.select([child.stdout], [], [], 0.1)[0]
        if is_ready and (data := os.read(child.stdout.fileno(), 2**16)):
            feeder.feed(data)
        elif is_ready or child.poll() is not None:
            job.end_child(child.pid)  # what it started may still hold the port
            break
    feeder.close_line()
    return {}
