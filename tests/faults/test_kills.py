import json
import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import psutil

from amplifier_module_tool_device_debugger.core.jobs.job import list_jobs
from amplifier_module_tool_device_debugger.core.store import Store
from support.agent import Agent, eventually, is_alive, store_root, texts


def pids_in(file):
    text = eventually(lambda: file.exists() and file.read_text())
    return [int(word) for word in text.split()]


def test_a_short_lived_program_ends_with_its_killed_caller(project):
    script = """
from amplifier_module_tool_device_debugger.core.processes import StopPolicy
from amplifier_module_tool_device_debugger.core.programs import run_program
from amplifier_module_tool_device_debugger.core.scope import Scope
line = "trap '' TERM; sleep 600 & echo $$ $! > pids; wait"
run_program(Scope(), ["sh", "-c", line], timeout_s=600, stop=StopPolicy(grace_s=0.2))
"""
    with subprocess.Popen([sys.executable, "-c", script], cwd=project) as caller:
        try:
            family = pids_in(project / "pids")
            family += [child.pid for child in psutil.Process(caller.pid).children()]
        finally:
            caller.kill()
    eventually(lambda: not any(map(is_alive, family)))


def test_an_apps_child_ends_though_the_app_went_with_its_supervisor(agent, project):
    line = "(trap '' HUP; exec sh -c 'echo $$ > pids; exec sleep 600') & wait"
    app = agent.ok("launch", program="sh", args=["-c", line])["pid"]
    (child,) = pids_in(project / "pids")
    os.kill(psutil.Process(app).ppid(), signal.SIGKILL)
    eventually(lambda: not is_alive(app))
    assert is_alive(child)
    agent.ok("status")
    assert not is_alive(child)


def test_a_job_that_is_stopped_as_it_starts_is_not_taken_for_killed(agent, project):
    with ThreadPoolExecutor() as pool:
        launching = pool.submit(agent, "launch", program="sleep", args=["600"])
        ((job, _),) = eventually(lambda: list_jobs(Store(store_root())))
        assert job.stop().end_reason == "stopped"
        assert not launching.result()["ok"]
    assert not texts(agent.ok("details", id=job.id))


def test_stop_ends_a_capture_whose_launch_hangs(agent, simulators, simulator):
    simulators.fault("launch", hang=True)
    with ThreadPoolExecutor() as pool:
        launching = pool.submit(simulator.launch, agent, timeout_s=30)
        eventually(lambda: simulators.calls("launch"))
        stopped = agent.ok("stop")
        assert launching.result()["error"]["code"] == "cancelled"
    assert [row["state"] for row in stopped["ended"]] == ["stopped"]


def test_of_two_agents_launching_one_app_at_once_one_keeps_it(project):
    app = {"program": "sh", "args": ["-c", "echo $$ >> pids; echo up; exec sleep 600"]}
    agents = [Agent(project, f"agent{number}") for number in range(2)]
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda agent: agent("launch", **app, ready="up"), agents))
    rows = agents[0].ok("status")["captures"]
    (running,) = [row["pid"] for row in rows if row["state"] == "running"]
    assert list(filter(is_alive, pids_in(project / "pids"))) == [running]


def test_a_run_whose_app_another_agent_replaces_does_not_pass(elsewhere, project, puppet):
    command = "touch begun; until [ -e replaced ]; do sleep 0.02; done"
    given = {"command": command, "expect": [{"no_log": "ERROR"}], "settle_s": 0}
    first = elsewhere(("verify", puppet.launch | given), owner="first")
    eventually((project / "begun").exists)
    Agent(project, "second").ok("launch", **puppet.launch)
    puppet.do("print('ERROR')")
    (project / "replaced").touch()
    reply = json.loads(first.communicate(timeout=60)[0])
    assert reply["verdict"] == "inconclusive" and "replaced" in reply["summary"]
