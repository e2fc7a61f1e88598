import os
import signal
import stat
import subprocess
import sys

import psutil

from support.agent import ROOT, Agent, eventually, is_alive, python, store_root, texts
from support.programs import Puppet


def supervisor_of(reply):
    return psutil.Process(reply["pid"]).ppid()


def test_after_stop_the_app_lives_and_can_still_write(agent, puppet):
    launched = agent.ok("launch", **puppet.launch)
    puppet.do("print('before')")
    assert agent.ok("stop")["ended"][0]["app_running"] is True
    puppet.do("print('x' * 5_000_000)")  # far more than a terminal holds
    assert texts(agent.ok("logs")) == ["puppet ready", "before"]
    supervisor = supervisor_of(launched)
    assert "Terminated" in agent.ok("terminate")["summary"]
    assert not is_alive(launched["pid"])
    eventually(lambda: not is_alive(supervisor))
    assert "Nothing to terminate" in agent.ok("terminate")["summary"]


def test_ending_an_app_ends_its_children_even_if_they_resist(agent):
    script = "trap '' TERM; sleep 600 & echo $!; wait"
    launched = agent.ok("launch", program="sh", args=["-c", script], ready=r"^\d+$")
    agent.ok("stop", keep_app=False)
    assert not is_alive(launched["pid"]) and not is_alive(int(texts(launched)[0]))
    assert "crash" not in agent.ok("status")


def test_a_bare_stop_ends_the_callers_captures_and_nobody_elses(project):
    mine, delegate, stranger = (Agent(project, owner) for owner in ("me", "me/child", "meow"))
    captures = [
        who.ok("launch", **Puppet(project, f"app{n}").launch)["capture"]
        for n, who in enumerate((mine, delegate, stranger))
    ]

    def stopped(who):
        return {row["capture"] for row in who.ok("stop").get("ended", [])}

    assert stopped(delegate) == {captures[1]}
    assert stopped(mine) == {captures[0]}
    Agent(project, "passer-by").fails("denied", "terminate")
    assert stranger.ok("logs")["state"] == "running"


def test_after_kill_9_of_the_agent_nothing_is_left_and_the_log_is_whole(agent, project):
    app = python("import itertools, time\nfor n in itertools.count(1): print(n); time.sleep(0.001)")
    script = f"""
from pathlib import Path
from support.agent import Agent
Agent(Path.cwd())("verify", **{app}, ready="^50$", command="echo $$ > shell; exec sleep 600")
"""
    doomed = subprocess.Popen(
        [sys.executable, "-c", script],
        cwd=project,
        env=os.environ | {"PYTHONPATH": str(ROOT / "tests")},
    )
    eventually(lambda: (project / "shell").exists() and (project / "shell").read_text())
    family = [process.pid for process in psutil.Process(doomed.pid).children(recursive=True)]
    assert len(family) == 6  # two supervisors, their guards, the app and the command
    doomed.kill()
    doomed.wait()
    eventually(lambda: not any(map(is_alive, family)))
    reply = agent.ok("logs", limit=1_000_000, max_bytes=10_000_000)
    assert texts(reply) == [str(n) for n in range(1, reply["cursor"] + 1)]


def test_after_kill_9_of_the_supervisor_the_next_call_cleans_up_and_marks_the_gap(agent):
    script = "trap '' HUP; echo up; exec sleep 600"
    launched = agent.ok("launch", program="sh", args=["-c", script], ready="up")
    supervisor = supervisor_of(launched)
    os.kill(supervisor, signal.SIGKILL)
    eventually(lambda: not is_alive(supervisor))
    reply = agent.ok("logs")
    assert reply["state"] == "lost" and "supervisor was killed" in texts(reply)[1]
    assert not is_alive(launched["pid"])


def test_an_idle_lease_is_renewed_by_calls_and_then_lapses(project):
    person = Agent(project, None, lease_holder=None)
    person.configure(idle_lease_s=2)
    pid = person.ok("launch", program="sleep", args=["600"])["pid"]
    person.fails("timeout", "wait", match="never", timeout_s=3)
    assert is_alive(pid)
    eventually(lambda: not is_alive(pid))
    assert "lease" in person.ok("status")["summary"]


def test_the_store_is_private(agent):
    agent.ok("launch", program="true", env={"TOKEN": "sesame"})
    assert stat.S_IMODE(store_root().stat().st_mode) == 0o700
    holders = [f for f in store_root().rglob("*.json") if "sesame" in f.read_text()]
    assert holders and all(stat.S_IMODE(file.stat().st_mode) == 0o600 for file in holders)


def test_a_store_with_a_very_long_path_works(agent, tmp_path, monkeypatch, puppet):
    monkeypatch.setenv("DEVICE_DEBUGGER_HOME", str(tmp_path / ("deep" * 40)))
    agent.ok(
        "verify", **puppet.launch, command=puppet.order("print(1)"), settle_s=0, keep_app=False
    )


def test_a_damaged_record_hides_nothing_else(agent):
    broken = agent.ok("launch", **python("print('kept')"), ready="kept")["capture"]
    agent.ok("stop", capture=broken, keep_app=False)
    agent.fails("not_found", "wait", match="never")
    meta = store_root() / "jobs" / broken / "meta.json"
    eventually(lambda: '"state": "ended"' in meta.read_text())
    meta.write_text(meta.read_text()[:50])
    assert "damaged" in agent.fails("not_found", "logs", capture=broken)["summary"]
    assert texts(agent.ok("details", id=broken)) == ["kept"]
    agent.ok("status")
    meta.write_text('{"format": 99}')
    assert "newer" in agent.fails("unsupported", "logs", capture=broken)["summary"]


def test_prune_frees_what_has_ended_and_keeps_what_runs(agent, puppet):
    old = agent.ok("launch", program="sleep", args=["600"])["capture"]
    agent.ok("terminate")
    live = agent.ok("launch", **puppet.launch)["capture"]
    agent.fails("denied", "prune", older_than_days=0)
    assert agent.ok("prune", confirm=True)["removed"] == 0
    reply = agent.ok("prune", older_than_days=0, confirm=True)
    assert reply["removed"] == 2 and reply["freed_bytes"] > 0  # the capture and the journal
    agent.fails("not_found", "logs", capture=old)
    assert texts(agent.ok("logs", capture=live)) == ["puppet ready"]
