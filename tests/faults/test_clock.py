import json
import os
import time

import pytest

from amplifier_module_tool_device_debugger.core.jobs.meta import JobMeta
from support.agent import ROOT, eventually, store_root

SETTABLE_CLOCK = """
import pathlib, time
real = time.time
time.time = lambda: real() + 86400 * int(pathlib.Path({file!r}).read_text())
steady, skipped = time.monotonic, pathlib.Path({file!r}).with_name("a-minute-passes")
time.monotonic = lambda: steady() + 60 * skipped.exists()
"""


@pytest.fixture
def clock(project, tmp_path):
    """Variables under which every Python's clock is off by the days in the file `clock`."""
    (project / "clock").write_text("0")
    (folder := tmp_path / "site").mkdir()
    (folder / "sitecustomize.py").write_text(SETTABLE_CLOCK.format(file=str(project / "clock")))
    return {"PYTHONPATH": f"{folder}{os.pathsep}{ROOT / 'tests'}"}


def test_a_jump_ends_nothing_and_a_jump_back_voids_the_window(elsewhere, clock, puppet):
    def run_while_set_to(offset):
        command = f"echo {offset} > next && mv next clock && " + puppet.order("print('done')")
        expect = [{"log": "done"}, {"no_log": "ERROR"}]
        return "run", {"command": command, "expect": expect, "settle_s": 0}

    calls = [run_while_set_to(offset) for offset in (9, -9, -9)]
    output = elsewhere(("launch", puppet.launch), *calls, **clock).communicate(timeout=120)[0]
    _, forward, back, after = map(json.loads, output.splitlines())
    assert [r["verdict"] for r in (forward, back, after)] == ["passed", "inconclusive", "passed"]
    assert "clock was set back" in back["summary"]


def test_the_latest_capture_is_the_one_started_last_whatever_the_clock_said(agent):
    folder = store_root() / "jobs" / agent.ok("launch", program="true")["capture"]
    agent.ok("stop", capture=folder.name, keep_app=False)
    meta = JobMeta.load(folder)
    meta.created = time.time() + 3600
    meta.save(folder)
    latest = agent("launch", program="false")
    assert agent.ok("status")["captures"][0]["capture"] == latest["capture"]


def test_a_stalled_screenshot_does_not_use_up_a_long_deadline(
    elsewhere, clock, project, simulators, simulator
):
    simulators.fault("screenshot", hang=True)
    caller = elsewhere(("screenshot", {"timeout_s": 300}), **clock)
    eventually(lambda: simulators.calls("io"))
    (project / "a-minute-passes").touch()
    error = json.loads(caller.communicate(timeout=30)[0])["error"]
    assert error["code"] == "timeout" and "simctl stalled" in error["hint"]
