"""The brief of a null field that is dereferenced three frames deep, warm and cold."""

import json
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

from harness import Figure, seconds

from support import debuggee
from support.agent import CLI, Agent

START = {"operation": "debug_start", "program": "./orders"}
STOP = {"operation": "debug_stop", "keep_app": False}
# As in a new Amplifier session: the tool is mounted, and no call has loaded any of its logic.
FIRST_CALL = """
import pathlib, time
from support.agent import Agent
agent, began = Agent(pathlib.Path.cwd()), time.perf_counter()
agent.ok("debug_start", program="./orders")
print(time.perf_counter() - began)
agent.ok("debug_stop", keep_app=False)
"""


def figures(project: Path) -> list[Figure]:
    program = debuggee.build(project)
    agent = Agent(project)
    lldb = [shutil.which("lldb") or "lldb-19", "-b", "-o", "run", "-k", "bt", program]
    # An installed package has its bytecode; without it, each process would compile everything.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    env = os.environ | {"PYTHONPATH": str(Path(debuggee.__file__).parents[1])}

    def output_of(*argv: object, check: bool = True) -> bytes:
        how = {"cwd": project, "env": env, "stdin": subprocess.DEVNULL, "check": check}
        return subprocess.run(argv, capture_output=True, **how).stdout

    def warm() -> float:
        taken = seconds(lambda: agent.ok("debug_start", program="./orders"))
        agent.ok("debug_stop", keep_app=False)
        return taken

    def through_command_line() -> float:
        began = time.perf_counter()
        reply = json.loads(output_of(CLI, "call", json.dumps(START)))
        taken = time.perf_counter() - began
        output_of(CLI, "call", json.dumps(STOP))
        assert "customer=NULL" in reply["variables"][0]
        return taken

    brief = agent.ok("debug_start", program="./orders")
    agent.ok("debug_stop", keep_app=False)
    assert "customer=NULL" in brief["variables"][0]
    ways: dict[str, Callable[[], float]] = {
        "warm": warm,
        "first call of a process": lambda: float(output_of(sys.executable, "-c", FIRST_CALL)),
        "whole command line": through_command_line,
        "lldb": lambda: seconds(lambda: output_of(*lldb, check=False)),
    }
    rounds = [[way() for way in ways.values()] for _ in range(7)]
    times = dict(zip(ways, map(median, zip(*rounds, strict=True)), strict=True))
    baseline = times.pop("lldb")
    return [
        Figure("debugger brief, size", len(json.dumps(brief)), 1600, "bytes"),
        *(
            Figure(
                f"debugger brief against lldb -b, {name}",
                mine / baseline,
                1.5,
                basis=f"{mine * 1e3:.0f} ms / {baseline * 1e3:.0f} ms",
            )
            for name, mine in times.items()
        ),
    ]
