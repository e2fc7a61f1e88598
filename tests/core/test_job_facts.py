"""What a job stores about itself, and what its supervisor may import."""

import re
import subprocess
import sys
from pathlib import Path

import amplifier_module_tool_device_debugger as package
from amplifier_module_tool_device_debugger.core.jobs.job import find_job
from amplifier_module_tool_device_debugger.core.jobs.meta import JobMeta
from amplifier_module_tool_device_debugger.core.store import Store
from support.agent import store_root


def test_keys_from_a_later_release_are_ignored_and_kept(agent):
    capture = agent.ok("launch", program="sleep", args=["600"])["capture"]
    agent.ok("terminate")
    folder = store_root() / "jobs" / capture
    find_job(Store(store_root()), capture).stop()
    meta = JobMeta.load(folder)
    assert {"app", "target", "goal", "push", "match", "notes", "status"} <= meta.facts.keys()
    for part in (meta.facts, *(meta.facts[key] for key in ("app", "target", "process", "ending"))):
        part["later"] = 1
    meta.state = "running"  # so that the next call writes the record again
    meta.save(folder)

    assert "sleep" in str(agent.ok("status")["captures"])
    rewritten = JobMeta.load(folder)
    assert (rewritten.state, rewritten.facts) == ("ended", meta.facts)


def test_nothing_that_runs_in_a_supervisor_imports_pydantic():
    root = Path(package.__file__).parent
    runs_in_one = re.compile(r"job: RunningJob|^class \w+\(\w*Source\[", re.MULTILINE)
    files = [file for file in root.rglob("*.py") if runs_in_one.search(file.read_text())]
    names = [".".join(file.relative_to(root.parent).with_suffix("").parts) for file in files]
    assert len(names) > 10
    check = "".join(
        f"import {name}; assert 'pydantic' not in sys.modules, {name!r}\n" for name in names
    )
    subprocess.run([sys.executable, "-c", f"import sys\n{check}"], check=True)
