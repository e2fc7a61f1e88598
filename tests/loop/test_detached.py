"""Nothing of an app is left behind: children that detached, and a terminal that closed."""

import os
import signal
import subprocess

import pytest

from amplifier_module_tool_device_debugger.core.processes import ProcessId
from support.agent import CLI, eventually, is_alive, python
from support.needs import need_program

# It forks twice, so that the daemon is never seen as the app's child, and it ignores SIGTERM.
DAEMON = """
import os, signal, sys, time
if os.fork() == 0:
    os.setsid()
    if os.fork() == 0:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        with open("new", "w") as file: file.write(str(os.getpid()))
        os.rename("new", "kid")
        time.sleep(60)
    os._exit(0)
os.wait()
while not os.path.exists("kid"): time.sleep(0.01)
print("up")
"""


@pytest.fixture
def kid(project):
    """Reads the pid that the app wrote. Whatever the test finds, that process does not stay."""
    found = []

    def read():
        found.append(ProcessId.of(int((project / "kid").read_text())))
        return found[-1].pid

    yield read
    for process in found:
        process.send(signal.SIGKILL)


def test_terminate_ends_and_names_a_detached_child(agent, kid):
    code = """
    const child = require("child_process").spawn("sleep", ["60"], {detached: true});
    require("fs").writeFileSync("kid", String(child.pid)); console.log("up")"""
    agent.ok("launch", program=need_program("node"), args=["-e", code], ready="up")
    pid = kid()
    assert f"sleep (pid {pid}), which had detached" in agent.ok("terminate")["summary"]
    assert not is_alive(pid)


def test_a_daemon_outlives_an_app_that_exits_until_terminate(agent, kid):
    agent.ok("launch", **python(DAEMON), ready="up")
    eventually(lambda: agent.ok("logs")["state"] == "exited")
    pid = kid()
    assert is_alive(pid)
    assert f"(pid {pid})" in agent.ok("terminate")["summary"]
    assert not is_alive(pid)


def test_a_daemon_ends_with_the_supervisor_and_a_bystander_does_not(agent, kid):
    app = agent.ok("launch", **python(DAEMON + "time.sleep(60)"), ready="up")["pid"]
    pid = kid()
    with subprocess.Popen(["sleep", "60"], start_new_session=True) as bystander:
        supervisor = subprocess.check_output(["ps", "-o", "ppid=", "-p", str(app)])
        os.kill(int(supervisor), signal.SIGTERM)  # as when its lease lapses
        eventually(lambda: not is_alive(pid))
        survived = bystander.poll() is None
        bystander.kill()
    assert survived


@pytest.mark.parametrize("wrapper", [[], ["nohup"]], ids=["plain", "nohup"])
def test_sighup_cleans_up_unless_it_was_ignored(project, kid, wrapper):
    command = "touch in; while [ ! -e out ]; do sleep 0.05; done"
    app = ["sh", "-c", "echo $$ > kid; echo up; exec sleep 60"]
    argv = [CLI, "verify", "--keep-app", "false", "--ready", "up", "--command", command]
    argv += ["--expect", '{"no_log": "ERROR"}', "--settle-s", "0.1", "--", *app]
    with subprocess.Popen([*wrapper, *argv], cwd=project, stdout=subprocess.DEVNULL) as cli:
        eventually((project / "in").exists)
        pid = kid()
        cli.send_signal(signal.SIGHUP)
        if wrapper:
            (project / "out").touch()
        assert (cli.wait(30) == 0) == bool(wrapper)
    assert not is_alive(pid)
