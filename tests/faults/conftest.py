import json
import os
import subprocess
import sys

import psutil
import pytest

from support.agent import ROOT


@pytest.fixture
def elsewhere(project):
    """Starts an agent in a process of its own. It prints the reply of each call."""
    started = []

    def start(*calls, owner="test", **env):
        script = (
            "import json, pathlib, sys; from support.agent import Agent\n"
            f"agent = Agent(pathlib.Path.cwd(), {owner!r})\n"
            "for name, given in json.loads(sys.argv[1]): print(json.dumps(agent(name, **given)))"
        )
        started.append(
            subprocess.Popen(
                [sys.executable, "-c", script, json.dumps(calls)],
                cwd=project,
                env=os.environ | {"PYTHONPATH": str(ROOT / "tests"), **env},
                stdout=subprocess.PIPE,
            )
        )
        return started[-1]

    yield start
    for process in started:
        with process:
            process.kill()


@pytest.fixture
def limit_files():
    """Fails a process's writes beyond a size, as a full disk does. None lifts the limit."""
    if not psutil.LINUX:
        pytest.skip("only Linux can limit a process that is already running")

    def limit(pid, size):
        size = psutil.RLIM_INFINITY if size is None else size
        psutil.Process(pid).rlimit(psutil.RLIMIT_FSIZE, (size, psutil.RLIM_INFINITY))

    return limit
