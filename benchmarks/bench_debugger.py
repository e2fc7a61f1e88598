"""The brief of a null field that is dereferenced three frames deep."""

import json
import shutil
import subprocess
import time
from pathlib import Path
from statistics import median

from harness import Figure, seconds

from support import debuggee
from support.agent import Agent


def figures(project: Path) -> list[Figure]:
    program = debuggee.build(project)
    agent = Agent(project)
    lldb = [shutil.which("lldb") or "lldb-19", "-b", "-o", "run", "-k", "bt", program]
    ours, theirs = [], []
    for _ in range(7):
        began = time.perf_counter()
        brief = agent.ok("debug_start", program="./orders")
        ours.append(time.perf_counter() - began)
        agent.ok("debug_stop", keep_app=False)
        theirs.append(
            seconds(lambda: subprocess.run(lldb, capture_output=True, stdin=subprocess.DEVNULL))
        )
    assert "customer=NULL" in brief["variables"][0]
    mine, baseline = median(ours), median(theirs)
    basis = f"{mine * 1e3:.0f} ms / {baseline * 1e3:.0f} ms"
    return [
        Figure("debugger brief, size", len(json.dumps(brief)), 1600, "bytes"),
        Figure("debugger brief against lldb -b", mine / baseline, 1.5, basis=basis),
    ]
