import contextlib
import json
import os
import signal
import subprocess
import termios

import pytest

from support.agent import CLI, eventually, is_alive


@pytest.fixture
def cli(project):
    def cli(*words, **options):
        return subprocess.run([CLI, *words], cwd=project, capture_output=True, text=True, **options)

    return cli


@pytest.mark.parametrize(
    "words", ["--json --bogus", "debug --json --wait soon", "--json mcp --max-call-s nan"]
)
def test_bad_usage_is_a_reply_too_when_json_was_asked_for(cli, words):
    done = cli(*words.split())
    assert (done.returncode, json.loads(done.stdout)["error"]["code"]) == (2, "invalid_input")


def test_flags_in_every_form(cli):
    done = cli(
        *("verify", "--json", "--env", "A=1", "--env", "B=x=y", "--keep_app", "false"),
        *("--expect", '{"log": "^1 x=y --json$"}', "--expect", '{"log": "1"}', "--settle-s=3"),
        *("--", "sh", "-c", 'echo "$A $B $0"; exec sleep 600', "--json"),
    )
    reply = json.loads(done.stdout)
    assert (done.returncode, len(reply["checks"]), reply["state"]) == (0, 2, "exited")


def test_flags_after_the_dashes_go_to_the_projects_own_app(cli, project):
    (project / ".device-debugger.json").write_text('{"program": "sh"}')
    done = cli("verify", "--expect", '{"app_exit": 3}', "--", "-c", "exit 3")
    assert done.returncode == 0, done


def test_words_after_the_dashes_go_to_a_named_product(cli):
    done = cli("launch", "--json", "--product", "shop", "--", "list")
    assert "Package.swift" in done.stdout, done


@pytest.mark.parametrize(
    ("words", "exit_code", "code"),
    [
        (["list-targets", "--json"], 0, None),
        (["--json", "logs"], 1, "not_found"),
        (["lgos", "--json"], 2, "invalid_input"),
        (["logs", "--sinse", "3", "--json"], 2, "invalid_input"),
        (["call", '{"operation": "status"}'], 0, None),
        (["call", '{"operation": "prune"}'], 1, "denied"),
        (["call", "{nonsense"], 2, "invalid_input"),
    ],
)
def test_exit_codes(cli, words, exit_code, code):
    done = cli(*words)
    assert (done.returncode, json.loads(done.stdout).get("error", {}).get("code")) == (
        exit_code,
        code,
    )


def test_people_get_tables_and_app_text_stays_text(cli):
    cli("launch", "--goal", "[red]x[/blue]", "--ready", "bold", "--", "echo", "[bold]hi[/bold]")
    assert "1  [bold]hi[/bold]" in cli("logs").stdout
    status = cli("status").stdout
    assert "[red]x[/blue]" in status and "\x1b" not in status and "{" not in status


def on_terminal(project, columns, *words):
    """Return the lines that a command prints on a terminal of that width."""
    ours, theirs = os.openpty()
    termios.tcsetwinsize(theirs, (24, columns))
    env = os.environ | {"NO_COLOR": "1", "COLUMNS": ""}
    shown = b""
    with subprocess.Popen([CLI, *words], cwd=project, env=env, stdout=theirs):
        os.close(theirs)
        with contextlib.suppress(OSError):
            while chunk := os.read(ours, 4096):
                shown += chunk
    os.close(ours)
    return shown.decode().splitlines()


def test_a_verdict_shows_its_checks_first_and_each_line_once_within_the_width(project, cli):
    long_line = f"marker {'語' * 40} {'x' * 90} the end"
    checks = ['{"log": "mark.r"}', '{"log": "the en[d]"}', '{"no_log": "Traceback"}']
    words = ["verify", "--settle-s", "0", "--ready", "last", "--expect", f"[{','.join(checks)}]"]
    words += ["--", "sh", "-c", f"echo {long_line}; echo last line; exec sleep 600"]
    lines = on_terminal(project, 50, *words)
    assert lines[:2] == ["Passed: 3 expectations met.", "checks"]
    assert [line.split()[0] for line in lines if '{"' in line] == ["passed"] * 3
    squeezed = "".join("".join(lines).split())
    assert squeezed.count(long_line.replace(" ", "")) == squeezed.count("lastline") == 1
    for each in (lines, on_terminal(project, 50, "status")):
        assert max(len(line) + line.count("語") for line in each) <= 50
    assert cli("restart").stdout.count(long_line) == 1  # a pipe gets it whole


def test_a_terminal_gets_colour_and_progress(project):
    ours, theirs = os.openpty()
    env = {name: value for name, value in os.environ.items() if name != "NO_COLOR"} | {
        "TERM": "xterm"
    }
    shown = b""
    with subprocess.Popen(
        [CLI, "run", "sleep 0.5; exit 1"], cwd=project, env=env, stdout=theirs, stderr=theirs
    ):
        os.close(theirs)
        with contextlib.suppress(OSError):
            while chunk := os.read(ours, 4096):
                shown += chunk
    os.close(ours)
    assert b"Running the command" in shown and b"31mFailed" in shown


def test_follow_prints_lines_until_the_app_ends(cli, project, puppet, agent):
    agent.ok("launch", **puppet.launch)
    with subprocess.Popen(
        [CLI, "logs", "--follow"], cwd=project, stdout=subprocess.PIPE, text=True
    ) as follower:
        assert follower.stdout.readline().split() == ["1", "puppet", "ready"]
        puppet.do("print('bye'); os._exit(0)", wait=False)
        assert follower.stdout.read().split() == ["2", "bye"]
    assert follower.returncode == 0


def test_ctrl_c_cancels_the_call_and_ends_its_command(project):
    shell = project / "shell"
    words = [CLI, "run", "echo $$ > shell; exec sleep 600", "--json"]
    with subprocess.Popen(words, cwd=project, stdout=subprocess.PIPE) as running:
        pid = int(eventually(lambda: shell.exists() and shell.read_text()))
        running.send_signal(signal.SIGINT)
        assert json.load(running.stdout)["error"]["code"] == "cancelled"
    assert not is_alive(pid)


@pytest.mark.parametrize(
    ("typed", "offered"), [("veri", "verify"), ("logs --gr", "--grep"), ("launch --push w", "wake")]
)
def test_completion(cli, typed, offered):
    env = {
        "_DEVICE_DEBUGGER_COMPLETE": "bash_complete",
        "COMP_WORDS": f"device-debugger {typed}",
        "COMP_CWORD": str(len(typed.split())),
    }
    assert cli(env=os.environ | env).stdout.split() == [f"plain,{offered}"]


def test_help_and_the_completion_script(cli):
    assert "verify" in cli("--help").stdout and "--settle-s" in cli("verify", "--help").stdout
    assert "_DEVICE_DEBUGGER_COMPLETE=zsh_complete" in cli("completion", "zsh").stdout
