"""Captures with several channels, over a source made of real pipes and files."""

import json
import shlex
import time

import pytest

from amplifier_module_tool_device_debugger.capture.capture import start_capture
from amplifier_module_tool_device_debugger.core.models import Request
from amplifier_module_tool_device_debugger.core.redaction import Redactor
from amplifier_module_tool_device_debugger.operations.dispatch import open_call
from amplifier_module_tool_device_debugger.targets.abilities.apps import App, SourcePlan
from amplifier_module_tool_device_debugger.targets.host.abilities import list_targets
from support.agent import ROOT, eventually, texts
from support.file_source import FileSource


@pytest.fixture
def feed(agent, project, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT / "tests"))
    for name in ("plain", "events"):
        (project / name).touch()
    agent.configure(quiet_s=600)
    call = open_call(agent.caller, Request(), 60)
    target, app, plan = (
        list_targets(call)[0],
        App("files", "files"),
        SourcePlan(FileSource, project),
    )
    start_capture(call, target, app, plan, redact=Redactor(), goal=None, push="off", match=None)

    def feed(name, text):
        with (project / name).open("a") as file:
            file.write(text)

    return feed


def event(text, at):
    return json.dumps({"text": text, "time": at}) + "\n"


def test_channels_merge_without_splitting_each_others_lines(agent, feed):
    feed("events", event("two\nlines", 1)[:9])
    feed("plain", "printed\n")
    agent.ok("wait", match="printed")
    feed("events", event("two\nlines", 1)[9:])
    assert agent.ok("logs")["lines"] == [[1, "printed"], [2, "two"], [3, "lines"]]


def test_a_line_from_before_the_command_never_counts_though_it_arrives_late(agent, feed, project):
    (project / "late").write_text(event("saved", time.time()))
    reply = agent("run", command="cat late >> events", expect=[{"log": "saved"}], settle_s=0.1)
    assert (reply["verdict"], reply["new_lines"], reply["until"]) == ("failed", 0, 1)


def test_nor_does_it_satisfy_a_wait_among_steps(agent, feed):
    late = f"echo {shlex.quote(event('saved', time.time() - 5).strip())} >> events"
    steps = [
        {"operation": "run", "command": late, "expect": [{"no_log": "saved"}], "settle_s": 0},
        {"operation": "wait", "match": "saved", "timeout_s": 0.2},
    ]
    assert "step 2" in agent.fails("verification_failed", "run", steps=steps)["summary"]
    assert texts(agent.ok("logs")) == ["saved"]


def test_a_dropped_channel_comes_back_behind_a_gap_marker(agent, feed, project):
    no_error = {"expect": [{"no_log": "ERROR"}], "settle_s": 0}
    assert agent("run", command="touch unplugged", **no_error)["verdict"] == "inconclusive"
    assert agent("run", command="true", **no_error)["verdict"] == "inconclusive"
    assert "dropped" in agent.ok("status")["captures"][0]["degraded"]
    (project / "unplugged").unlink()
    eventually(lambda: "degraded" not in agent.ok("status")["captures"][0])
    feed("events", event("after", time.time()))
    assert [text.split()[1:3] for text in texts(agent.ok("logs"))[:2]] == [
        ["gap:", "the"],
        ["end", "of"],
    ]
    assert texts(agent.ok("logs"))[2:] == ["after"]
    agent.ok("run", command="true", **no_error)


def test_an_inconclusive_probe_is_not_an_exit(agent, feed, project):
    (project / "probe").write_text("unknown")
    assert agent.ok("logs")["state"] == "running"
    reply = agent("run", command="printf ended > probe", expect=[{"no_log": "x"}], settle_s=0)
    assert (reply["verdict"], agent.ok("logs")["state"]) == ("inconclusive", "exited")
