"""Whose lines, and which app, a verdict is about."""

import json
import shlex
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.agent import CLI, Agent, eventually, is_alive, python, texts

SAVED = [{"log": "saved"}]


def test_a_command_does_not_pass_on_the_line_of_another(agent, project, puppet):
    agent.ok("launch", **puppet.launch)
    idle = "touch waiting; until [ -e done ]; do sleep 0.05; done"
    saving = puppet.order("print('saved')")
    with ThreadPoolExecutor() as pool:
        first = pool.submit(agent, "run", command=idle, expect=SAVED)
        eventually((project / "waiting").exists)
        second = agent("run", command=saving, expect=SAVED)
        (project / "done").touch()
    for reply in (first.result(), second):
        assert reply["verdict"] == "inconclusive" and "another command" in reply["summary"]
    agent.ok("run", command=saving, expect=SAVED)


@pytest.mark.parametrize(
    ("operation", "rest"),
    [
        ("run_flow", {"expect": SAVED}),
        ("run", {"steps": [{"operation": "wait", "match": "saved"}]}),
        ("run", {}),
    ],
)
def test_nor_does_a_flow_a_wait_or_a_bare_command(agent, project, puppet, operation, rest):
    agent.ok("launch", **puppet.launch)
    idle = "touch waiting; until [ -e done ]; do sleep 0.02; done"
    given = {"command": idle, "settle_s": 0} | rest
    if "steps" in rest:
        first = {"operation": "run", "command": "touch waiting", "expect": [{"no_log": "x"}]}
        given["steps"] = [first | {"settle_s": 0}, *rest["steps"]]
    if operation == "run_flow":
        (project / "a.flow.yaml").write_text(json.dumps(given))
        given = {"path": "a.flow.yaml"}
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(agent, operation, **given)
        eventually((project / "waiting").exists)
        Agent(project, "other")("run", command=puppet.order("print('saved')"), settle_s=0)
        (project / "done").touch()
    reply = waiting.result()
    assert reply["verdict"] == "inconclusive" and "another command" in reply["summary"]


def test_a_command_may_itself_call_run(agent, puppet):
    agent.ok("launch", **puppet.launch)
    inner = [CLI, "run", puppet.order("print('saved')"), "--expect", '{"log": "saved"}']
    agent.ok("run", command=shlex.join(inner), expect=SAVED)


def test_run_says_when_it_passes_over_a_crashed_app(agent, puppet):
    agent.ok("launch", **puppet.launch)
    dead = agent.fails("tool_failed", "launch", **python("raise SystemExit(3)"), ready="never")
    reply = agent.ok("run", command="true", expect=[{"no_log": "Traceback"}], settle_s=0)
    assert f"{dead['capture']}," in reply["warnings"][0] and "code 3" in reply["warnings"][0]


def test_an_apps_child_in_a_group_of_its_own_ends_with_it(agent):
    code = (
        "import subprocess; child = subprocess.Popen(['sleep', '120'], process_group=0); "
        "print(child.pid); child.wait()"
    )
    launched = agent.ok("launch", program=sys.executable, args=["-c", code], ready=r"^\d+$")
    agent.ok("terminate")
    eventually(lambda: not is_alive(int(texts(launched)[0])))
