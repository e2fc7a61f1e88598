import json
import plistlib
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

from support.agent import CLI, Agent, eventually, is_alive, python, texts
from support.programs import Puppet


def test_a_host_program_has_a_terminal_and_its_arguments_untouched(agent):
    code = "import sys; print(sys.stdout.isatty(), sys.stderr.isatty(), sys.argv[1:])"
    words = ["a b", "$(id)", "--", "é"]
    agent.ok("launch", program=sys.executable, args=["-c", code, *words], ready="True|False")
    assert texts(agent.ok("logs")) == [f"True True {words}"]


def test_a_prompt_without_a_newline_can_be_the_ready_line(agent):
    assert texts(agent.ok("launch", **python("input('name? ')"), ready=r"name\?")) == ["name? "]


def test_an_app_that_dies_at_once_is_no_success(agent):
    reply = agent.fails(
        "tool_failed", "launch", program="sh", args=["-c", "echo bye; exit 4"], ready="up"
    )
    assert reply["crash"]["exit_code"] == 4
    assert agent.ok("status")["captures"][0]["exit_code"] == 4


def test_a_ready_line_that_never_comes_leaves_the_app_captured(agent):
    agent.configure(ready_s=0.5)
    reply = agent.fails("timeout", "launch", program="sleep", args=[600], ready="up")
    assert is_alive(reply["pid"]) and reply["state"] == "running"


def test_programs_that_cannot_run_name_their_cause(agent, project):
    (project / "notes.txt").write_text("hello")
    (project / "noise").write_bytes(b"\x01\x02")
    (project / "noise").chmod(0o755)
    assert "args" in agent.fails("not_found", "launch", program="sleep 5")["error"]["hint"]
    assert (
        "not executable" in agent.fails("invalid_input", "launch", program="notes.txt")["summary"]
    )
    assert "folder" in agent.fails("invalid_input", "launch", program=str(project))["summary"]
    assert "format" in agent.fails("tool_failed", "launch", program="./noise")["summary"]
    agent.fails("not_found", "launch", program="sleep", target="no such phone")


def test_a_mac_app_runs_its_executable(agent, project):
    contents = project / "Notes.app/Contents"
    (contents / "MacOS").mkdir(parents=True)
    (contents / "Info.plist").write_bytes(plistlib.dumps({"CFBundleExecutable": "Notes"}))
    (contents / "MacOS/Notes").write_text("#!/bin/sh\necho notes up\n")
    (contents / "MacOS/Notes").chmod(0o755)
    assert texts(agent.ok("launch", program="Notes.app", ready="up")) == ["notes up"]


def test_a_new_launch_retires_only_the_same_app(agent, project, puppet):
    first = agent.ok("launch", **puppet.launch)
    other = agent.ok("launch", **Puppet(project, "other").launch)
    second = agent.ok("launch", **puppet.launch)
    assert [is_alive(reply["pid"]) for reply in (first, other, second)] == [False, True, True]
    retired = agent.ok("status", capture=first["capture"])
    assert "replaced" in retired["summary"] and "crash" not in retired
    candidates = agent.fails("ambiguous", "logs")["candidates"]
    assert {row["capture"] for row in candidates} == {other["capture"], second["capture"]}


def test_overlapping_launches_of_one_app_leave_one_running(agent):
    with ThreadPoolExecutor() as pool:
        replies = list(pool.map(lambda _: agent("launch", program="sleep", args=[600]), range(3)))
    assert sum(is_alive(reply["pid"]) for reply in replies) == 1


def test_a_failed_build_leaves_the_old_app_and_restart_builds_again(agent, project):
    agent.configure(build_command="cp source app && chmod +x app", program="./app", ready="v")
    (project / "source").write_text("#!/bin/sh\necho v1; exec sleep 600\n")
    first = agent.ok("launch")
    (project / "source").unlink()
    assert "source" in agent.fails("build_failed", "restart")["output"]
    assert is_alive(first["pid"])
    (project / "source").write_text("#!/bin/sh\necho v2; exec sleep 600\n")
    assert texts(agent.ok("restart")) == ["v2"] and not is_alive(first["pid"])


def test_the_settings_args_belong_to_the_settings_program(agent):
    agent.configure(program="sleep", args=["600"], ready="never")
    agent.ok("launch", program="echo")
    assert eventually(lambda: texts(agent.ok("logs"))) == [""]


def test_restart_replays_overrides_and_clears_from_a_new_process(agent, project, puppet):
    def restart(*flags):
        done = subprocess.run([CLI, "restart", "--json", *flags], cwd=project, capture_output=True)
        return json.loads(done.stdout)

    command = puppet.order("print('pong')") + " && echo ran >> runs"
    first = agent.ok("verify", **puppet.launch, goal="g", command=command, expect=[{"log": "pong"}])
    agent.fails("not_found", "launch", program="a-typo")
    again = restart()
    assert (again["verdict"], again["goal"]) == ("passed", "g") and not is_alive(first["pid"])
    assert restart("--goal", "h")["goal"] == "h"
    cleared = restart("--command", "")
    assert cleared["ok"] and "verdict" not in cleared and cleared["goal"] == "h"
    assert (project / "runs").read_text() == "ran\n" * 3


def test_restart_is_per_project(agent, tmp_path):
    agent.ok("launch", program="true")
    Agent(tmp_path / "home").fails("not_found", "restart")


def test_env_reaches_the_app_and_no_reply(agent):
    secret = "hunter2-sesame"
    code = "import os; print('token', os.environ['API_TOKEN'], os.environ['PORT']); input()"
    agent.configure(settle_s=60)
    replies = [
        agent.ok(
            "verify",
            **python(code),
            env={"API_TOKEN": secret, "PORT": 80},
            expect=[{"log": r"token \w+-sesame 80"}],
        ),
        agent("run", command=f"echo {secret}", settle_s=0),
        agent.ok("restart"),
        agent.ok("logs"),
        agent.ok("status"),
        agent.ok("wait", match="token"),
        agent.fails("invalid_input", "launch", env={"API_TOKEN": [secret]}),
    ]
    assert secret not in json.dumps(replies)
    assert texts(replies[3]) == ["token <env:API_TOKEN> 80"]


def test_push_says_when_it_cannot_work(agent):
    assert "only Amplifier" in agent.ok("launch", program="true", push="wake")["warnings"][0]
