"""Records that are damaged, out of date or many."""

import json
import random
import signal
import subprocess
from dataclasses import replace

import psutil

from amplifier_module_tool_device_debugger.core.jobs.job import Job, enrol, list_jobs
from amplifier_module_tool_device_debugger.core.jobs.meta import JobMeta
from amplifier_module_tool_device_debugger.core.store import Store
from support.agent import Agent, eventually, is_alive, store_root, texts

SLEEPER = {"program": "sh", "args": ["-c", "echo up; exec sleep 600"], "ready": "up"}


def folder_of(reply):
    return store_root() / "jobs" / reply["capture"]


def ended_capture(agent):
    launched = agent.ok("launch", **SLEEPER)
    agent.ok("stop", keep_app=False)
    return folder_of(launched)


def test_a_live_supervisor_repairs_its_record(agent):
    launched = agent.ok("launch", **SLEEPER)
    file = folder_of(launched) / "meta.json"
    for damage in (lambda: file.write_text("{"), lambda: file.write_bytes(bytes(900)), file.unlink):
        damage()
        eventually(lambda: agent("logs").get("state") == "running")
    agent.ok("terminate")
    assert not is_alive(launched["pid"])


def test_a_wrong_value_anywhere_in_a_record_is_damage(agent):
    file = ended_capture(agent) / "meta.json"
    whole, chance = file.read_text(), random.Random(9)
    for _ in range(40):
        node = record = json.loads(whole)
        key = chance.choice(sorted(node.keys() - {"format"}))
        while isinstance(node[key], dict) and node[key] and chance.random() < 0.7:
            node = node[key]
            key = chance.choice(sorted(node))
        node[key] = chance.choice([v for v in (None, -1, "x", [1], {"a": 1}) if v != node[key]])
        file.write_text(json.dumps(record))
        assert "captures" not in agent.ok("status")
        assert "damaged" in agent.fails("not_found", "logs", capture=file.parent.name)["summary"]


def test_strangers_who_have_the_pids_of_a_dead_job_are_left_alone(agent):
    folder = ended_capture(agent)
    # A daemon, whose session has lost its leader, and an ordinary process.
    options = {"start_new_session": True, "stdout": subprocess.PIPE}
    with subprocess.Popen(["sh", "-c", "sleep 600 >&- & echo $!"], **options) as leader:
        daemon = psutil.Process(int(leader.stdout.read()))
    with subprocess.Popen(["sleep", "600"], **options) as stranger:
        try:
            meta = JobMeta.load(folder)
            (app,) = meta.children
            meta.state = "running"
            long_ago = replace(app.process, started=app.process.started - 60)
            meta.supervisor = replace(long_ago, pid=stranger.pid)
            pids = (leader.pid, stranger.pid)
            meta.children = [replace(app, process=replace(long_ago, pid=pid)) for pid in pids]
            meta.facts |= {"status": "running", "ending": None}
            meta.facts["process"] = meta.supervisor.to_json()
            meta.save(folder)
            assert agent.ok("status")["captures"][0]["state"] == "lost"
            assert "Nothing to terminate" in agent.ok("terminate")["summary"]
            assert is_alive(stranger.pid) and is_alive(daemon.pid)
        finally:
            stranger.kill()
            daemon.send_signal(signal.SIGKILL)


def test_old_jobs_leave_the_listing_but_stay_readable(agent, project):
    colleague, store = Agent(project, "colleague"), Store(store_root())
    theirs, first = ended_capture(colleague), ended_capture(agent)
    live = agent.ok("launch", **SLEEPER)["capture"]
    meta = JobMeta.load(first)
    for _ in range(60):
        meta.save(folder := store.new_entry("jobs", "c"))
        enrol(Job(store, folder))
    listed = [job.id for job, _ in list_jobs(store)]
    assert len(listed) <= 20 and first.name not in listed
    assert agent.ok("logs")["capture"] == live
    assert colleague.ok("logs")["capture"] == theirs.name
    assert texts(agent.ok("logs", capture=first.name)) == ["up"]


def test_a_commands_job_is_kept_only_when_the_reply_names_it(agent):
    agent("run", command="echo short")
    kept = agent("run", command="seq 100")["details"]
    assert [job.name for job in store_root().glob("jobs/*")] == [kept]
    assert texts(agent.ok("details", id=kept))[0] == "1"
