"""A check whose app is ended by another call says nothing about the app."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.agent import CLI, Agent, eventually

APP = {"program": "sh", "args": ["-c", "echo up; touch up; exec sleep 600"]}
LATE = {"expect": [{"log": "done"}], "settle_s": 60}
UNTIL_ENDED = "touch begun; until [ -e ended ]; do sleep 0.02; done; exit 7"


@pytest.mark.parametrize(
    ("operation", "given", "sign"),
    [
        ("verify", APP | {"ready": "done"}, "up"),
        ("verify", APP | LATE, "up"),
        ("verify", APP | {"expect": [{"log": "up"}], "settle_s": 60}, "up"),
        ("verify", APP | LATE | {"command": UNTIL_ENDED}, "begun"),
        ("run_flow", {"path": "late.flow.yaml"}, "up"),
    ],
    ids=["before ready", "unmet", "met", "in a command", "a flow's launch"],
)
def test_it_neither_fails_nor_passes(agent, project, operation, given, sign):
    flow = {"launch": APP | {"ready": "done"}, "expect": [{"log": "up"}]}
    (project / "late.flow.yaml").write_text(json.dumps(flow))
    other = Agent(project, "other")
    with ThreadPoolExecutor() as pool:
        checking = pool.submit(agent, operation, **given)
        eventually((project / sign).exists)
        (row,) = eventually(
            lambda: [r for r in other.ok("status")["captures"] if r["state"] == "running"]
        )
        other.ok("terminate", capture=row["capture"])
        (project / "ended").touch()
        reply = checking.result()
    assert reply["verdict"] == "inconclusive" and "a call to terminate" in reply["summary"]


@pytest.mark.parametrize("is_step", [True, False])
def test_an_end_that_the_check_itself_asked_for_is_still_judged(agent, is_step):
    capture = agent.ok("launch", **APP, ready="up")["capture"]
    by_step = {"steps": [{"operation": "terminate"}]}
    by_command = {"command": f"{CLI} terminate --capture {capture}"}
    reply = agent("run", **(by_step if is_step else by_command), expect=[{"log": "goodbye"}])
    assert reply["verdict"] == "failed" and "goodbye" in reply["summary"]
