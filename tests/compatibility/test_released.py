"""What was released keeps working. Add to these fixtures; never edit them to make a test pass."""

import shutil
from pathlib import Path

from support.agent import store_root, texts

HERE = Path(__file__).parent


def test_a_store_of_format_1_opens_whole(agent, project):
    shutil.copytree(HERE / "store_format_1", store_root())
    assert texts(agent.ok("logs", capture="c564b")) == ["one", "two"]
    (row,) = agent.ok("status", capture="c564b")["captures"]
    assert (row["state"], row["signal"], row["goal"]) == ("exited", "SIGTERM", "g")
    agent.ok("report", id="r8406", path="report.html")
    assert "1 expectation met" in (project / "report.html").read_text()


def test_a_flow_and_settings_of_version_1_still_run(agent, project):
    (project / ".device-debugger.json").write_text(
        '{"version": 1, "program": "sh", "args": ["-c", "echo up; exec sleep 600"], "ready": "up"}'
    )
    (project / "up.flow.yaml").write_text(
        "version: 1\ngoal: It starts\nlaunch: {}\nexpect:\n  - log: up\n"
    )
    assert agent.ok("run_flow", path="up.flow.yaml")["verdict"] == "passed"
