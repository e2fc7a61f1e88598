import json
import shlex
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import yaml

from support.agent import CLI, Agent, is_alive, python, store_root, texts

SECRET = "hunter2-S3CRET"
IDLE = "launch: {program: sh, args: [-c, 'echo up; sleep 99'], ready: up}\n"


def saved(agent, warning="", **parameters):
    reply = agent.ok("save_flow", path="flows/a", **parameters)
    said = " ".join(reply.get("warnings", []))
    assert warning in said if warning else not said
    return yaml.safe_load(Path(reply["path"]).read_text())


def test_the_example_passes_and_exposes_the_planted_bug(agent, shop):
    reply = agent.ok("run_flow", path="coupon.flow.yaml")
    assert (reply["verdict"], len(reply["steps"]), reply["state"]) == ("passed", 2, "exited")
    reply = agent.fails(
        "verification_failed", "run_flow", path="coupon.flow.yaml", variables={"COUPON": "HALF"}
    )
    assert (
        (shop / "coupon.flow.yaml")
        .read_text()
        .splitlines()[reply["line"] - 1]
        .startswith("  - log:")
    )
    assert any("HALF was ignored" in text for text in texts(reply))


def test_a_session_is_saved_and_replayed(agent, shop):
    agent.ok("launch", program="echo", args=["an earlier session"])
    agent.ok("launch", goal="Coupons work")
    agent.ok("logs")
    agent.ok("run", command="python3 quote.py 100 TEN", expect=[{"log": "90"}])
    agent.fails("timeout", "wait", match="never", timeout_s=0.1)
    cursor = agent.ok("logs")["cursor"]
    agent.ok("run", command="python3 quote.py 50 TEN")
    agent.ok("wait", match="45", since=cursor)
    assert saved(agent) == {
        "version": 1,
        "goal": "Coupons work",
        "launch": {},
        "steps": [
            {"run": {"command": "python3 quote.py 100 TEN", "expect": [{"log": "90"}]}},
            {"run": "python3 quote.py 50 TEN"},
            {"wait": "45"},
        ],
    }
    assert len(agent.ok("run_flow", path="flows/a.flow.yaml")["steps"]) == 3
    (shop / "shop.py").write_text((shop / "shop.py").read_text().replace('"TEN": 10', '"TEN": 0'))
    reply = agent.fails("verification_failed", "run_flow", path="flows/a.flow.yaml")
    assert (reply["verdict"], reply["step"], reply["line"]) == ("failed", 1, 5)
    assert reply["checks"][0]["status"] == "failed"
    agent.fails("denied", "save_flow", path="flows/a.flow.yaml")
    assert saved(agent, force=True, goal="Other")["goal"] == "Other"


def test_a_flow_has_every_goal_names_its_failed_check_and_replays_by_its_saved_name(agent, project):
    agent.ok("launch", program="sh", args=["-c", "echo up; sleep 99"], ready="up", goal="It starts")
    agent.fails("verification_failed", "run", command="exit 3", goal="It answers", settle_s=0)
    flow = saved(agent, warning="The run of exit 3 did not pass")
    assert flow["goal"] == "It starts; It answers"
    (project / "flows" / "a").mkdir()
    reply = agent.fails("verification_failed", "run_flow", path="flows/a")
    assert (reply["file"], reply["exit_code"]) == ("flows/a.flow.yaml", 3)


def test_a_restart_is_saved_as_the_verify_that_it_repeats(agent, shop):
    (shop / "go.sh").write_text("#!/bin/sh\nexec python3 shop.py\n")
    (shop / "go.sh").chmod(0o755)
    agent.ok(
        "verify",
        program="./go.sh",
        ready="listening",
        command="python3 quote.py 9 X",
        expect=[{"log": "9"}],
    )
    agent.ok("restart", expect=[{"log": "quoted"}])
    assert saved(agent) == {
        "version": 1,
        "launch": {"program": "./go.sh", "ready": "listening"},
        "steps": [{"run": "python3 quote.py 9 X"}],
        "expect": [{"log": "quoted"}],
    }


def test_what_a_command_calls_is_not_saved_twice(agent, shop):
    agent.ok("launch")
    agent.ok("run", command=f"python3 quote.py 1 X && {shlex.quote(CLI)} wait quoted")
    assert len(saved(agent, warning="no expectation")["steps"]) == 1


def test_secrets_become_variables_and_reach_no_record(agent, project, monkeypatch):
    launch = python(
        "import os, time; print('up', os.environ['API_TOKEN'], flush=True); time.sleep(99)"
    )
    agent.ok("launch", **launch, env={"API_TOKEN": SECRET, "MODE": "staging"}, ready="up")
    command = (
        f"echo 'Bearer abc.def.123' \"{SECRET}\" --password=pw-4567 db://me:pw-8901@x | tee said"
    )
    agent.ok("run", command=command, expect=[{"no_log": "pw-4567"}], settle_s=0)
    flow = saved(agent)
    assert flow["launch"]["env"] == {"API_TOKEN": "${API_TOKEN}", "MODE": "staging"}
    assert flow["variables"].keys() == {"API_TOKEN", "TOKEN", "PASSWORD", "SECRET"}
    assert (
        "API_TOKEN" in agent.fails("invalid_input", "run_flow", path="flows/a.flow.yaml")["summary"]
    )
    monkeypatch.setenv("API_TOKEN", SECRET)
    hostile = {"TOKEN": "a'; touch owned; '", "PASSWORD": "$(touch owned) *", "SECRET": 'pw-8901"'}
    reply = agent.ok("run_flow", path="flows/a.flow.yaml", variables=hostile)
    assert (project / "said").read_text() == (
        "Bearer {TOKEN} {0} --password={PASSWORD} db://me:{SECRET}@x\n".format(SECRET, **hostile)
    )
    agent.ok("report")
    files = [
        *store_root().glob("runs/*/*"),
        *store_root().glob("journals/*/*"),
        *project.glob("flows/*"),
    ]
    everything = json.dumps(reply) + "".join(file.read_text() for file in files)
    for secret in (SECRET, "abc.def.123", "pw-4567", "pw-8901", "touch owned"):
        assert secret not in everything


def test_a_flow_in_which_nothing_could_fail_does_not_pass(agent, flow):
    reply = agent.fails(
        "verification_failed", "run_flow", path=flow("launch: {program: sleep, args: [99]}")
    )
    assert reply["verdict"] == "inconclusive"


def test_the_launch_does_not_satisfy_a_check_on_the_steps(agent, flow):
    agent.ok("run_flow", path=flow(IDLE + "expect: [{log: up}]"))
    text = IDLE + "command: 'true'\nexpect: [{log: up}]\nsettle_s: 0.1"
    agent.fails("verification_failed", "run_flow", path=flow(text))


def test_a_failing_command_stops_the_flow_and_its_app(agent, flow, project):
    name = flow(IDLE + "steps:\n- run: echo oops; exit 3\n- run: touch later")
    reply = agent.fails("verification_failed", "run_flow", path=name)
    assert (reply["step"], reply["exit_code"], reply["output"]) == (1, 3, "oops")
    assert reply["state"] == "exited" and not (project / "later").exists()


def test_a_crash_after_the_last_step_fails_it(agent, flow):
    text = "launch: {program: sh, args: [-c, 'echo $$ > pid; echo up; exec sleep 99'], ready: up}\n"
    reply = agent.fails(
        "verification_failed", "run_flow", path=flow(text + "command: kill -SEGV $(cat pid)")
    )
    assert reply["crash"]["signal"] == "SIGSEGV"


def test_a_flow_without_a_launch_uses_the_running_app_and_leaves_it(agent, shop, flow):
    pid = agent.ok("launch")["pid"]
    agent.ok("run_flow", path=flow("command: python3 quote.py 7 X\nexpect: [{log: quoted}]"))
    assert is_alive(pid)


def test_a_flow_belongs_to_the_nearest_settings(shop):
    above, path = Agent(shop.parent), str(shop / "coupon.flow.yaml")
    above.ok("run_flow", path=path)
    Agent(shop).configure(ssh_host="127.0.0.1:1")
    assert "as project" in above.fails("invalid_input", "run_flow", path=path)["error"]["hint"]


def test_flows_on_one_target_take_turns(agent, flow):
    name = flow(
        IDLE + "command: mkdir held && sleep 0.3 && rmdir held\nexpect: [{no_log: x}]\nsettle_s: 0"
    )
    with ThreadPoolExecutor(2) as pool:
        assert all(pool.map(lambda _: agent.ok("run_flow", path=name), range(2)))


def test_the_deadline_covers_the_whole_flow(agent, flow):
    reply = agent.fails("timeout", "run_flow", path=flow(IDLE + "command: sleep 99"), timeout_s=2)
    assert reply["verdict"] == "inconclusive"


@pytest.mark.parametrize(
    ("code", "path"), [("not_found", "a.flow.yaml"), ("invalid_input", "main.swift")]
)
def test_nothing_is_saved(agent, project, code, path):
    agent.fails(code, "save_flow", path=path)
    assert not list(project.iterdir())


def test_shell_lines_can_be_turned_off(agent, flow):
    agent.configure(allow_shell=False)
    assert "capture" not in agent.fails("denied", "run_flow", path=flow(IDLE + "command: 'true'"))
