"""A job that gathers a Debug build's line tables into one file for each binary."""

import os
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from ..core.jobs.supervisor import RunningJob
from ..core.programs import Argv

_LIMIT_S = 600


class LinkOrder(NamedTuple):
    binary: Path
    arch: str
    place: Path  # where its line tables go


@dataclass(frozen=True)
class SymbolsSpec:
    dsymutil: str
    files: list[LinkOrder]


def link_symbols(job: RunningJob, spec: SymbolsSpec) -> dict[str, Any]:
    job.started()
    for binary, arch, place in spec.files:
        scratch = place.with_suffix(f".{os.getpid()}")
        argv: Argv = [spec.dsymutil, "--flat", "--arch", arch, "-o", scratch, binary]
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
