"""The verdict is about this process: earlier launches of the program, and `ready_port`."""

import os
import socket
import sys

import pytest

from support.agent import python
from support.programs import free_port

# When its port is taken it uses another, as many development servers do.
SERVER = """
import socket, sys, time
time.sleep(0.3 * ("--slow" in sys.argv))
try: server = socket.create_server(("127.0.0.1", int(sys.argv[1])))
except OSError: server = socket.create_server(("127.0.0.1", 0))
print("ready", flush=True)
while True:
    server.accept()[0].close()
    if "--verbose" in sys.argv: print("served", flush=True)
"""
QUIET = {"expect": [{"no_log": "ERROR"}], "settle_s": 0.1}


@pytest.fixture
def port(project):
    for name in ("server.py", "worker.py"):
        (project / name).write_text(SERVER)
    return free_port()


def server(port, *flags, script="server.py"):
    return {"program": sys.executable, "args": [script, str(port), *flags], "ready": "ready"}


def request(port):
    return (
        f"""python3 -Sc 'import socket; socket.create_connection(("127.0.0.1", {port})).recv(1)'"""
    )


def test_an_earlier_launch_that_may_have_answered_is_named(agent, port):
    old = agent.ok("launch", **server(port))["capture"]
    reply = agent("verify", **server(port, "--verbose"), command=request(port), **QUIET)
    assert reply["verdict"] == "inconclusive" and old in reply["summary"]
    agent.ok("terminate", capture=old)
    agent.ok("restart")


def test_a_sign_of_the_command_or_another_script_is_no_doubt(agent, port):
    agent.ok("launch", **server(0))
    heard = {"command": request(port), "expect": [{"log": "served"}]}
    assert "warnings" not in agent.ok("verify", **server(port, "--verbose"), **heard)
    assert "warnings" not in agent.ok(
        "verify", **server(0, script="worker.py"), command="true", **QUIET
    )


def test_ready_port_waits_for_a_child_to_listen(agent, port):
    line = f"python3 server.py {port} --slow | cat"
    reply = agent.ok("launch", program="sh", args=["-c", line], ready_port=port)
    assert "and ready" in reply["summary"]
    socket.create_connection(("127.0.0.1", port)).close()


def test_ready_port_names_the_capture_that_holds_it(agent, port):
    old = agent.ok("launch", **server(port))
    new = server(port, "--verbose") | {"ready_port": port, "timeout_s": 3}
    reply = agent.fails("busy", "verify", **new, command="touch ran", **QUIET)
    assert f"(pid {old['pid']}, of capture {old['capture']})" in reply["summary"]
    assert f"capture={old['capture']}" in reply["error"]["hint"]
    assert not (agent.project / "ran").exists()


def test_an_app_that_ends_without_listening_says_who_holds_the_port(agent):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        reply = agent.fails("tool_failed", "launch", **python("pass"), ready_port=port)
    assert "before it was ready" in reply["summary"] and f"pid {os.getpid()}" in reply["summary"]


def test_a_port_that_nobody_opens_times_out(agent, port):
    agent.configure(program="sleep", args=["60"], ready_port=port, ready_s=0.2)
    assert f"does not listen on port {port}" in agent.fails("timeout", "launch")["summary"]
    agent.fails("invalid_input", "launch", ready_port=70000)
