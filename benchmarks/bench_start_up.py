"""What each call of the command line pays before it does anything."""

import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from harness import Figure, compare

from support.agent import CLI

LIBRARIES = (sys.executable, "-c", "import click; from pydantic import BaseModel")
COMPLETING = {
    "_DEVICE_DEBUGGER_COMPLETE": "bash_complete",
    "COMP_WORDS": "device-debugger verify --",
    "COMP_CWORD": "2",
}


def figures(project: Path) -> Iterator[Figure]:
    # An installed package has its bytecode; without it, each process would compile everything.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)

    def run(*argv: object, **variables: str) -> bytes:
        return subprocess.check_output(argv, cwd=project, env=os.environ | variables)

    def figure(name: str, limit: float, *words: str, shows: bytes, **variables: str) -> Figure:
        assert shows in run(CLI, *words, **variables)
        return compare(
            f"{name}, against importing click and pydantic",
            lambda: run(CLI, *words, **variables),
            lambda: run(*LIBRARIES),
            limit,
            runs=15,
        )

    yield figure("--help", 1, "--help", shows=b"verify")
    yield figure("completing a flag", 1, shows=b"--expect", **COMPLETING)
    yield figure("status", 1.6, "status", shows=b"0 captures running")
    run(CLI, "launch", "--", "sleep", "600")
    try:
        yield figure("status of a running app", 1.6, "status", shows=b"1 capture running")
    finally:
        run(CLI, "terminate")
