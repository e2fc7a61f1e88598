import contextlib
import json
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil

from amplifier_module_tool_device_debugger.core import watchdog
from amplifier_module_tool_device_debugger.core.jobs.job import Job, list_jobs
from amplifier_module_tool_device_debugger.core.jobs.meta import Child
from amplifier_module_tool_device_debugger.core.processes import ProcessId, StopPolicy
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


def test_a_program_ends_though_its_caller_is_killed_before_naming_it(project):
    script = """
import os
from amplifier_module_tool_device_debugger.core.processes import StopPolicy
from amplifier_module_tool_device_debugger.core.programs import spawn
from amplifier_module_tool_device_debugger.core.watchdog import program_watchdog
with program_watchdog(StopPolicy()) as watchdog:
    with open("pids", "w") as pids:
        print(spawn(["sleep", "60"], env=watchdog.env).pid, file=pids)
    os.kill(os.getpid(), 9)
"""
    with subprocess.Popen(["sleep", "60"], start_new_session=True) as bystander:
        subprocess.run([sys.executable, "-c", script], cwd=project)
        (child,) = pids_in(project / "pids")
        eventually(lambda: not is_alive(child))
        assert bystander.poll() is None
        bystander.kill()


def launch_family(agent, wrapper=""):
    """An app that goes with its terminal, and its child, which does not."""
    line = f"(trap '' HUP; exec {wrapper} /bin/sh -c 'echo $$ > pids; exec sleep 600') & wait"
    launched = agent.ok("launch", program="sh", args=["-c", line])
    (child,) = pids_in(agent.project / "pids")
    return launched, psutil.Process(launched["pid"]).parent(), child


def watchdogs_of(supervisor):
    with contextlib.suppress(psutil.Error):
        return [child for child in supervisor.children() if watchdog.NAME in child.cmdline()]
    return []


def test_a_killed_supervisors_family_ends_with_no_call(agent):
    launched, supervisor, child = launch_family(agent, "env -i")
    (first,) = watchdogs_of(supervisor)
    first.kill()
    (second,) = eventually(lambda: set(watchdogs_of(supervisor)) - {first})
    supervisor.kill()
    eventually(lambda: not any(map(is_alive, [launched["pid"], child, second.pid])))
    assert "supervisor was killed" in Path(launched["log_path"]).read_text()


def test_it_ends_even_if_the_store_is_gone(agent):
    _, supervisor, child = launch_family(agent)
    (watching,) = watchdogs_of(supervisor)
    supervisor.suspend()
    shutil.rmtree(store_root())
    supervisor.kill()
    eventually(lambda: not is_alive(child) and not is_alive(watching.pid))
    assert not store_root().exists()


def test_with_the_watchdog_killed_too_the_next_call_cleans_up(agent):
    launched, supervisor, child = launch_family(agent)
    supervisor.suspend()
    watchdogs_of(supervisor)[0].kill()
    supervisor.kill()
    eventually(lambda: not is_alive(launched["pid"]))
    assert is_alive(child)
    agent.ok("status")
    assert not is_alive(child)


def test_a_child_that_was_never_recorded_ends_too(project):
    script = """
import os, pathlib, signal
from amplifier_module_tool_device_debugger.core.jobs.meta import JobMeta
from amplifier_module_tool_device_debugger.core.jobs.supervisor import RunningJob
def kill_the_supervisor():
    pathlib.Path("pids").write_text(str(os.getpid()))
    os.kill(os.getppid(), signal.SIGKILL)
folder = pathlib.Path("jobs/j123").absolute()
folder.mkdir(parents=True)
job = RunningJob(folder, JobMeta(*[None] * 8), 2**20)
job.spawn(["sleep", "60"], preexec_fn=kill_the_supervisor)
"""
    assert subprocess.call([sys.executable, "-c", script], cwd=project) == -signal.SIGKILL
    (child,) = pids_in(project / "pids")
    eventually(lambda: not is_alive(child))


def test_a_guard_spares_a_stranger_who_has_a_childs_pid(project):
    with subprocess.Popen(["sleep", "600"], start_new_session=True) as stranger:
        try:
            child = ProcessId(stranger.pid, ProcessId.of(stranger.pid).started - 60)
            Job(Store(store_root()), project / "gone").clean_up([Child(child, StopPolicy())])
            assert stranger.poll() is None
        finally:
            stranger.kill()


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
