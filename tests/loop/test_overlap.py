"""Whose lines, and which app, a verdict is about."""

import shlex
import sys
from concurrent.futures import ThreadPoolExecutor

from support.agent import CLI, eventually, is_alive, python, texts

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
