"""Whether flows that mostly wait really overlap under pytest-xdist."""

import json
import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from harness import Figure, compare

_PLUGIN = "amplifier_module_tool_device_debugger.frontends.pytest_plugin"
_FLOWS, _WAIT_S = 8, 4


def figures(project: Path) -> Iterator[Figure]:
    flow = {
        "launch": {
            "program": "sh",
            "args": ["-c", f"echo up; sleep {_WAIT_S}; echo done; sleep 99"],
        },
        "steps": [{"wait": "done"}],
    }
    for number in range(_FLOWS):
        (project / f"{number}.flow.yaml").write_text(json.dumps(flow))

    # An installed package has its bytecode; without it, each worker would compile everything.
    env = os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTHONDONTWRITEBYTECODE": ""}
    env["PYTHONPYCACHEPREFIX"] = str(project / ".bytecode")

    def replay(*options: str) -> None:
        argv = [sys.executable, "-m", "pytest", "-p", _PLUGIN, "-p", "xdist", "--flows", *options]
        subprocess.run(argv, cwd=project, env=env, check=True, capture_output=True)

    replay("-n", "1", "0.flow.yaml")
    yield compare(
        f"{_FLOWS} flows that wait {_WAIT_S} s on four workers, against one",
        lambda: replay("-n", "4"),
        replay,
        limit=0.4,
        runs=1,
    )
