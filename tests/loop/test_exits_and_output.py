"""Expectations of the command's output and exit code, and of the app's exit."""

import json
import os
from pathlib import Path

import pytest

from support.agent import python

IDLE = python("import time; print('up'); time.sleep(600)")


def statuses(reply):
    return [check["status"] for check in reply["checks"]]


def test_all_of_the_output_is_judged_and_not_only_its_tail(agent):
    expect = [{"output": "^first$"}, {"no_output": "absent"}, {"no_output": "^warn"}]
    expect += [{"output": "absent"}, {"no_output": "a[0]"}]
    reply = agent("run", command="echo first; echo 'warn a[0]' >&2; seq 100", expect=expect)
    assert "first" not in reply["output"]
    assert statuses(reply) == ["passed", "passed", "failed", "failed", "inconclusive"]
    assert reply["checks"][2]["lines"] == [[2, "warn a[0]"]]


def test_output_that_was_dropped_leaves_no_output_undecided(agent):
    agent.configure(log_limit_mb=0.01)
    reply = agent("run", command="seq 100000", expect=[{"no_output": "^50000$"}])
    assert reply["verdict"] == "inconclusive"


@pytest.mark.parametrize(("code", "verdict"), [(3, "passed"), (0, "failed"), (4, "failed")])
def test_exit_code_takes_the_place_of_zero(agent, code, verdict):
    assert agent("run", command=f"exit {code}", expect=[{"exit_code": 3}])["verdict"] == verdict


def test_a_check_of_the_command_needs_one(agent):
    reply = agent.fails("invalid_input", "verify", **IDLE, expect=[{"exit_code": 0}])
    assert "app_exit" in reply["error"]["hint"]
    (agent.project / "a.flow.yaml").write_text(
        "version: 1\ngoal: g\nsteps:\n  - run: {command: 'true'}\nexpect:\n  - no_output: x\n"
    )
    assert (
        "run step" in agent.fails("invalid_input", "run_flow", path="a.flow.yaml")["error"]["hint"]
    )


def test_a_flows_checks_judge_its_command(agent):
    flow = {"command": "echo a; exit 2", "expect": [{"exit_code": 2}, {"output": "a"}]}
    (agent.project / "a.flow.yaml").write_text(json.dumps(flow))
    agent.ok("run_flow", path="a.flow.yaml")
    (agent.project / "a.flow.yaml").write_text(json.dumps(flow | {"command": "exit 2"}))
    assert agent("run_flow", path="a.flow.yaml")["verdict"] == "failed"


def test_a_pattern_aimed_at_the_wrong_text_gets_a_hint(agent):
    check = {"command": "echo pong", "expect": [{"log": "pong"}], "settle_s": 0}
    reply = agent("verify", **IDLE, ready="up", **check)
    assert reply["verdict"] == "failed" and '{"output": RE}' in reply["error"]["hint"]
    reply = agent("run", expect=[{"app_exit": 0}], settle_s=0)
    assert reply["verdict"] == "failed" and "still running" in reply["summary"]


@pytest.mark.parametrize(
    ("code", "expect", "verdict"),
    [
        ("exit(2)", [{"app_exit": 2}], "passed"),
        ("exit(0)", [{"app_exit": 2}], "failed"),
        ("exit(3)", [{"app_exit": 2}], "failed"),
        ("1 / 0", [{"app_exit": 1}], "failed"),
        ("1 / 0", [{"app_exit": 1}, {"log": "ZeroDivisionError"}], "passed"),
    ],
)
def test_app_exit_judges_a_program_that_ends_by_itself(agent, code, expect, verdict):
    agent.configure(settle_s=20)
    reply = agent("verify", **python(code), expect=expect)
    assert reply["verdict"] == verdict
    assert not (reply["ok"] and reply.get("crash"))


def test_a_saved_flow_keeps_the_checks_of_its_command_and_app(agent):
    agent.configure(settle_s=20)
    code = "import os, time; print('up')\nwhile not os.path.exists('go'): time.sleep(.01)\n"
    app = python(code + "os.remove('go'); exit(5)")
    expect = [{"app_exit": 5}, {"output": "sent"}, {"exit_code": 7}]
    agent.ok("verify", **app, ready="up", command="touch go; echo sent; exit 7", expect=expect)
    agent.ok("save_flow", path="a.flow.yaml", goal="It ends")
    agent.ok("run_flow", path="a.flow.yaml")


def test_a_flows_app_exit_covers_the_step_that_caused_it(agent):
    code = "import os, time; print('up')\nwhile not os.path.exists('go'): time.sleep(.01)\nexit(5)"
    flow = {"version": 1, "launch": python(code) | {"ready": "up"}, "expect": [{"app_exit": 5}]}
    flow["steps"] = [{"run": {"command": "touch go", "settle_s": 20}}]
    (agent.project / "a.flow.yaml").write_text(json.dumps(flow))
    agent.ok("run_flow", path="a.flow.yaml")


def test_the_callers_path_stays_in_front_of_the_login_profiles(agent, tmp_path, monkeypatch):
    for folder, names in (("callers", ["both"]), ("profiles", ["both", "extra"])):
        (tmp_path / folder).mkdir()
        for name in names:
            (tmp_path / folder / name).write_text(f"#!/bin/sh\necho {folder}\n")
            (tmp_path / folder / name).chmod(0o755)
    (Path.home() / ".profile").write_text(f"PATH='{tmp_path}/profiles'\n")
    monkeypatch.setenv("PATH", f"{tmp_path}/callers:{os.environ['PATH']}")
    assert agent("run", command="both; extra")["output"] == "callers\nprofiles"
    monkeypatch.setenv("PATH", "/usr/bin:/bin")
    assert agent("run", command="echo $PATH")["output"] == f"{tmp_path}/profiles"
