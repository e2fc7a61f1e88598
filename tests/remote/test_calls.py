"""Working through a real sshd."""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil

from amplifier_module_tool_device_debugger.remote.layout import code_stamp
from support.agent import CLI, Agent, eventually, is_alive, python, texts
from support.kernel import Kernel
from support.xcode_project import git

APP = """\
import os, time
print("ready in", os.getcwd())
while not os.path.exists("go"): time.sleep(0.02)
print("went")
input()
"""
COUNTER = """
import itertools, time
for n in itertools.count(1):
    print("line", n)
    time.sleep(0.005)
"""


def test_verify_runs_there_over_one_connection_despite_a_banner(agent, project, mac):
    mac.start(banner="echo 'Welcome {'; printf 'no newline'")
    (project / "app.py").write_text(APP)
    agent.configure(ssh_host="test-mac")
    launch = {"program": sys.executable, "args": [str(project / "app.py")], "ready": "ready"}
    command = "touch go && device-debugger status"
    reply = agent.ok("verify", **launch, command=command, expect=[{"log": "went"}])
    assert "1 capture running" in reply["output"]
    assert mac.copy_of(project / "go").exists() and not (project / "go").exists()
    assert texts(agent.ok("logs"))[0] == f"ready in {project}"
    assert agent.ok("status", capture=reply["capture"])["log_path"].startswith("test-mac:/")
    checks = {check["name"]: check["status"] for check in agent.ok("doctor")["checks"]}
    assert checks["ssh"] == checks["store"] == checks["test-mac: store"] == "ok"
    assert mac.logins == 1


def test_a_cut_in_the_middle_of_verify_runs_its_command_once(agent, project, mac):
    (project / "app.py").write_text(APP)
    command = "echo ran >> runs; until [ -e release ]; do sleep 0.05; done; touch go"
    launch = {"program": sys.executable, "args": ["app.py"], "ready": "ready"}
    with ThreadPoolExecutor() as pool:
        pending = pool.submit(agent, "verify", **launch, command=command, expect=[{"log": "went"}])
        runs = eventually(lambda: next(mac.home.rglob("runs"), None), 60)
        mac.cut()
        eventually(lambda: mac.logins == 2)
        runs.with_name("release").touch()
        assert pending.result()["verdict"] == "passed"
    assert runs.read_text() == "ran\n"


def test_a_capture_loses_no_line_while_the_mac_is_out_of_reach(agent, mac):
    agent.ok("launch", **python(COUNTER))
    mac.stop_sshd()
    assert not agent("status", timeout_s=1)["ok"]
    mac.start()
    agent.ok("wait", match="line 300$")
    assert texts(agent.ok("logs", limit=300, max_bytes=10**5)) == [
        f"line {n}" for n in range(1, 301)
    ]


def test_a_call_whose_server_died_is_not_run_again(agent, project, mac):
    with ThreadPoolExecutor() as pool:
        pending = pool.submit(agent, "run", command="echo ran >> runs; sleep 100")
        runs = eventually(lambda: next(mac.home.rglob("runs"), None), 60)
        (claim,) = mac.home.rglob("*.claim")
        psutil.Process(json.loads(claim.read_text())["pid"]).kill()
        assert "outcome is unknown" in pending.result()["summary"]
    assert runs.read_text() == "ran\n"


def test_cancelling_reaches_the_command(project, mac):
    def has_started():
        return any(file.read_text() for file in mac.home.rglob("pid"))

    agent = Agent(project, is_cancelled=has_started)
    agent.fails("cancelled", "run", command="echo $$ > pid; exec sleep 100")
    assert not is_alive(int(mac.copy_of(project / "pid").read_text()))


def test_a_flow_is_saved_here_and_replays_with_this_ends_secret(agent, project, mac, monkeypatch):
    script = (
        'echo hello ${#TOKEN}; test "$db_path $1" = "/tmp/db test-mac:80" && echo untouched; cat'
    )
    app = {"program": "sh", "args": ["-c", script, "sh", "test-mac:80"], "ready": "untouched"}
    env = {"TOKEN": "hunter22", "db_path": "/tmp/db"}
    agent.ok("verify", **app, goal="It greets", env=env, expect=[{"log": "hello 8"}])
    file = Path(agent.ok("save_flow", path="flows/hello.flow.yaml")["path"])
    file.unlink()  # which the Mac's copy must not outlive
    agent.fails("not_found", "run_flow", path="flows/hello.flow.yaml")
    agent.ok("save_flow", path="flows/hello.flow.yaml")
    assert file.is_relative_to(project) and "hunter22" not in file.read_text()
    file.write_text(file.read_text() + "command: echo ${HOME} > home\n")
    monkeypatch.setenv("TOKEN", "another8")
    agent.ok("run_flow", path="flows/hello")
    assert mac.copy_of(project / "home").read_text() == f"{mac.home}\n"
    assert "It greets" in Path(agent.ok("report")["path"]).read_text()


def test_the_human_is_asked_on_this_side_and_terminals_share_a_connection(project, mac):
    # Changed code gets a new connection, and a file may have been saved since pytest started.
    code_stamp.cache_clear()
    refusing = Agent(project, ask_human=lambda question: False)
    refusing.fails("denied", "prune", older_than_days=0, confirm=True)
    assert mac.logins == 0
    terminal = Agent(project, None, lease_holder=None, ask_human=lambda question: True)
    terminal.ok("prune", older_than_days=0, confirm=True)
    subprocess.run([CLI, "status"], cwd=project, check=True, capture_output=True)
    assert mac.logins == 1


async def test_logs_are_pushed_once_and_the_session_ends_its_apps(project, mac):
    kernel = await Kernel.start(project)
    reply = await kernel.call("launch", **python("print('hello\\nup'); input()"), ready="up")
    assert "1| hello" in await kernel.pushed()
    assert await kernel.pushed() is None
    await kernel.session.cleanup()
    eventually(lambda: not is_alive(reply["pid"]))


def test_coverage_is_refused_since_the_history_stays_here(agent, mac):
    reply = agent.fails("unsupported", "verify", program="true", coverage=True)
    assert "remote Mac" in reply["summary"]


def test_gate_asks_git_here_and_the_verdicts_there(agent, project, mac):
    (project / "app.py").write_text("one")
    for words in (["init", "-q"], ["add", "-A"], ["commit", "-qm", "Start"]):
        git(project, *words)
    assert "No source has changed" in agent.ok("gate")["summary"]
    (project / "app.py").write_text("two")
    assert agent.fails("verification_failed", "gate")["files"] == ["app.py"]
    agent.ok("run", command="cat app.py", expect=[{"output": "two"}])
    assert "A passed verdict covers" in agent.ok("gate", base="HEAD")["summary"]
