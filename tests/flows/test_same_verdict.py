"""The same steps get the same verdict from verify and from a flow."""

import json

import pytest

ECHO = "echo $$ > pid; echo up; while read line < pipe; do echo $line; done"
APP = {"program": "sh", "args": ["-c", f"rm -f pipe; mkfifo pipe; {ECHO}"], "ready": "up"}


def run(command, **more):
    return {"operation": "run", "command": command, **more}


def wait(match, timeout_s=20):
    return {"operation": "wait", "match": match, "timeout_s": timeout_s}


SAVE = run("echo saved > pipe")


@pytest.mark.parametrize(
    ("steps", "expect", "verdict"),
    [
        ([run("true")], [], "inconclusive"),
        ([run("true")], [{"no_log": "boom"}], "passed"),
        ([run("true"), SAVE, wait("saved")], [], "passed"),
        ([SAVE, wait("saved")], [{"no_log": "saved"}], "failed"),
        ([run("true")], [{"log": "up"}], "failed"),
        ([run("exit 3"), SAVE], [{"no_log": "boom"}], "failed"),
        ([run("true"), wait("never", 0.1)], [], "failed"),
        ([run("kill -SEGV $(cat pid)"), wait("never")], [], "failed"),
        ([{"operation": "tap", "selector": "Save"}], [], "inconclusive"),
    ],
)
def test_both_ways(agent, flow, steps, expect, verdict):
    check = {"steps": steps, "expect": expect, "settle_s": 0.1}
    direct = agent("verify", **APP, **check, keep_app=False)
    saved = agent("run_flow", path=flow(json.dumps({"launch": APP, **check})))
    assert (direct["verdict"], saved["verdict"]) == (verdict, verdict), (direct, saved)
    assert [step["ok"] for step in direct["steps"]] == [step["ok"] for step in saved["steps"]]
    assert "restart" not in saved.get("error", {}).get("hint", "")


def test_a_bare_command_with_no_app_proves_nothing(agent, flow):
    for reply in (
        agent("run", steps=[run("true")]),
        agent("run_flow", path=flow("command: 'true'")),
    ):
        assert reply["verdict"] == "inconclusive" and reply["steps"][0]["ok"]


def test_a_flow_does_not_replace_the_check_that_restart_repeats(agent, flow):
    check = {"command": "true", "expect": [{"log": "saved"}], "settle_s": 0}
    agent.fails("verification_failed", "verify", **APP, **check, goal="It saves")
    agent.ok("run_flow", path=flow(json.dumps({"launch": APP, "expect": [{"log": "up"}]})))
    reply = agent.fails("verification_failed", "restart")
    assert (reply["verdict"], reply["goal"]) == ("failed", "It saves")


def test_a_flow_whose_launch_fails_is_not_told_to_restart(agent, flow):
    name = flow("launch: {program: sh, args: [-c, 'exit 3'], ready: up}")
    hint = agent.fails("tool_failed", "run_flow", path=name)["error"]["hint"]
    assert "run the flow again" in hint and "restart" not in hint
