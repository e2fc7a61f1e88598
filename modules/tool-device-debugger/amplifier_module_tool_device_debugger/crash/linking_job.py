"""A job that gathers a Debug build's line tables into one file for each binary."""

import os
import subprocess
from pathlib import Path
from typing import Any

from ..core.jobs.supervisor import RunningJob

_LIMIT_S = 600


def work(job: RunningJob) -> dict[str, Any]:
    job.started()
    for binary, arch, place in job.spec["files"]:
        scratch = Path(place).with_suffix(f".{os.getpid()}")
        argv = [job.spec["dsymutil"], "--flat", "--arch", arch, "-o", scratch, binary]
        child = job.spawn(argv, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        try:
            for _ in job.scope.within(_LIMIT_S).polls():
                if child.poll() is not None:
                    break
            if child.returncode == 0 and scratch.exists():
                scratch.replace(place)
        finally:
            scratch.unlink(missing_ok=True)
    return {}
