import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from amplifier_module_tool_device_debugger.build.xcode.job import run_xcode
from amplifier_module_tool_device_debugger.core.jobs.job import find_job
from amplifier_module_tool_device_debugger.core.store import Store
from support.agent import Agent, eventually, is_alive, store_root


def compiling_pid(xcode):
    def pid():
        with xcode.state() as state:
            return state.pop("pid", None)

    return eventually(pid)


def begin(agent):
    return agent.fails("timeout", "build", timeout_s=0.01)["job"]


def test_a_long_build_becomes_a_job_that_wait_resumes(agent, xcode, simulator):
    gate = xcode.hold_builds()
    job = begin(agent)

    def progress():
        return agent.fails("timeout", "wait", job=job, timeout_s=0.1)["progress"]

    eventually(lambda: progress() == "Building: target Weather")
    assert [row["job"] for row in agent.ok("status")["jobs"]] == [job]
    gate.touch()
    assert agent.ok("wait", job=job)["build"]["rebuilt"] is True
    assert f"platform=iOS Simulator,id={simulator.udid}" in xcode.runs()[0]
    assert "already ended" in agent.ok("stop", job=job)["summary"]


@pytest.mark.parametrize("is_undone", [False, True])
def test_an_edit_during_the_build_is_not_vouched_for(agent, xcode, is_undone):
    gate, original = xcode.hold_builds(), xcode.source.read_text()
    job = begin(agent)
    compiling_pid(xcode)
    xcode.edit("print('later')")
    if is_undone:
        xcode.edit(original)
    gate.touch()
    assert "during the build" in agent.ok("wait", job=job)["notes"][0]
    assert agent.ok("changes")["files"] == ["Weather/main.swift"]


def test_two_builds_take_turns_and_the_second_reuses_the_first(agent, xcode):
    gate = xcode.hold_builds()
    first = begin(agent)
    compiling_pid(xcode)
    second = begin(agent)
    eventually(lambda: "another build" in agent("wait", job=second, timeout_s=0.1)["progress"])
    gate.touch()
    assert [agent.ok("wait", job=job)["build"]["rebuilt"] for job in (first, second)] == [
        True,
        False,
    ]
    assert len(xcode.runs()) == 1


def test_cancelling_the_call_ends_xcodebuild(project, xcode):
    xcode.hold_builds()
    cancelled = threading.Event()
    with ThreadPoolExecutor() as pool:
        call = pool.submit(Agent(project, is_cancelled=cancelled.is_set), "build")
        pid = compiling_pid(xcode)
        cancelled.set()
        assert call.result()["error"]["code"] == "cancelled"
    assert not is_alive(pid)


def test_stop_ends_a_job(agent, xcode):
    xcode.hold_builds()
    job = begin(agent)
    pid = compiling_pid(xcode)
    agent.ok("stop", job=job)
    assert not is_alive(pid)
    agent.fails("cancelled", "wait", job=job)


def test_a_killed_supervisors_xcodebuild_never_shares_derived_data(agent, xcode):
    xcode.hold_builds()
    supervisor = find_job(Store(store_root()), begin(agent)).meta().supervisor
    orphan = compiling_pid(xcode)
    supervisor.send(signal.SIGKILL)
    eventually(lambda: not supervisor.is_alive())
    with xcode.state() as state:
        del state["gate"]
    agent.ok("build")
    assert not is_alive(orphan)


def test_prune_frees_derived_data_but_not_under_a_build(agent, xcode):
    gate = xcode.hold_builds()
    job = begin(agent)
    compiling_pid(xcode)
    [folder] = (store_root() / "derived-data").iterdir()
    agent.ok("prune", older_than_days=0, confirm=True)
    assert folder.exists()
    gate.touch()
    agent.ok("wait", job=job)
    agent.ok("prune", older_than_days=0, confirm=True)
    assert not folder.exists() and agent.ok("changes")["needs_build"]


def test_a_known_wait_is_named(agent, xcode):
    xcode.fault("build", stderr="Unlock iPhone 17 to Continue\n", hang=True)
    job = begin(agent)

    def held_up():
        reply = agent.fails("timeout", "wait", job=job, timeout_s=0.1)
        return reply["progress"].startswith("Held up") and reply

    assert eventually(held_up)["output"] == "Unlock iPhone 17 to Continue"


def test_a_job_that_never_ends_meets_its_limit(agent, xcode):
    xcode.fault("build", stdout="Still here\n", hang=True)
    agent.ok("inspect")  # so that the limit is spent on the build alone
    agent.configure(build_limit_s=3)
    reply = agent.fails("timeout", "build")
    assert "job" not in reply and reply["output"] == "Still here"


def test_wait_takes_a_job_or_a_line(agent):
    agent.fails("invalid_input", "wait", job="b1234", match="x")
    agent.fails("invalid_input", "stop", job="b1234", keep_app=False)
    agent.fails("not_found", "wait", job="b1234")


def test_a_build_supervisor_does_not_load_pydantic():
    code = f"import sys, {run_xcode.__module__}; print('pydantic' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"
