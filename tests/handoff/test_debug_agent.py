"""`device-debugger debug --agent`, with an agent on the real ACP SDK."""

import json
import shlex
import subprocess
import sys

import pytest

from support.agent import CLI


@pytest.fixture
def cli(project):
    def run(*words, typed=""):
        argv = [CLI, "debug", *map(str, words)]
        return subprocess.run(argv, cwd=project, input=typed, capture_output=True, text=True)

    return run


@pytest.fixture
def ask(cli, orders, test_agent):
    def run(question, *flags, **more):
        return cli("--agent", test_agent, "--question", question, *flags, "--", orders, **more)

    return run


def test_the_agent_gets_the_brief_and_reads_the_process_but_cannot_change_it(ask, cli, agent):
    done = ask("why; inspect order->id; unsafe sh touch mark; tools", "--log")
    assert done.returncode == 0, done.stderr
    assert "Answer 1: orders crashed" in done.stdout and "order->id = 7" in done.stdout
    assert "Shell lines are turned off" in done.stdout  # so no other debugger takes it either
    assert done.stdout.endswith("debug_command debug_inspect details help\n")
    assert "Warning" not in done.stderr
    assert "jobs" not in agent.ok("status")

    assert cli("--last").stdout.startswith("Answer 1")
    assert '"session/prompt"' in cli("--show-log").stdout
    cli("--clear-log")
    assert "is empty" in cli("--show-log").stdout


def test_files_outside_the_project_are_refused_even_through_a_link(ask, project, tmp_path):
    (tmp_path / "secret").write_text("the password")
    (project / "link").symlink_to(tmp_path / "secret")
    reads = f"read orders.c; read {project}/link; read ../secret; read missing; write orders.c"
    permits = "permit read orders.c; permit read link; permit edit orders.c; permit execute"
    done = ask(f"{reads}; {permits}", "--json")
    answer = json.loads(done.stdout)["answer"].replace("\n\n", "\n").splitlines()
    assert answer[0] == "#include <assert.h>" and "password" not in done.stdout
    assert "outside the project" in answer[1] and "outside the project" in answer[2]
    assert "not found" in answer[3] and "--write" in answer[4]
    assert answer[5:] == [
        "read allow_once",
        *(f"{k} reject_once" for k in ("read", "edit", "execute")),
    ]
    assert "Refused to read" in done.stderr


def test_writing_is_opt_in_and_a_person_can_answer_requests(ask, project, tmp_path):
    (project / "away").symlink_to(tmp_path)
    question = "write src/fix.c; write away/fix.c; permit execute; permit edit orders.c"
    question = f"write .git/hooks/pre-commit; permit edit .GIT/config; {question}"
    done = ask(question, "--write", "--permissions", "prompt", typed="y\nn\n")
    assert (project / "src/fix.c").read_text() == "fixed" and not (tmp_path / "fix.c").exists()
    assert done.stdout.endswith("execute allow_once\nedit reject_once\n")
    assert not (project / ".git").exists() and ".GIT/config belongs to git" in done.stderr


@pytest.mark.parametrize("dialect", ["claude", "codex", "gemini"])
def test_each_agent_is_made_to_ask_and_only_our_tools_are_allowed(
    ask, project, test_agent, dialect
):
    ours, others = "permit-mcp device-debugger debug_inspect", "permit-mcp other debug_inspect"
    flags = ["--agent", f"{test_agent} --as {dialect}", "--json"]
    last = "change new.c" if dialect == "codex" else f"change new.c; {others}"
    done = ask(f"{ours}; {last}", *flags)
    reply = json.loads(done.stdout)
    assert not (project / "new.c").exists() and "changed_files" not in reply
    rest = "Answer 2: no new brief" if dialect == "codex" else "not allowed\nreject_once"
    assert reply["answer"] == f"allow_once\n{rest}\n"
    (warning,) = reply["warnings"]
    assert "never loaded the debugger's tools" in warning and warning in done.stderr


def test_changes_that_nobody_asked_about_are_reported_even_after_a_failure(
    ask, project, test_agent
):
    (project / ".git").mkdir()
    flags = ["--agent", f"{test_agent} --as copilot", "--no-tools"]
    done = ask("sneak orders.c; sneak NOTES.md; sneak .git/index; stubborn", *flags)
    assert done.returncode == 1 and "gave no answer" in done.stdout + done.stderr
    assert "changed 2 files: NOTES.md, orders.c]" in done.stderr
    assert "offers no mode" in done.stderr and "never loaded" not in done.stderr

    question = "change fix.c; sneak .git/config; permit execute"
    reply = json.loads(ask(question, *flags, "--write", "--json").stdout)
    assert reply["changed_files"] == [".git/config"] and (project / "fix.c").exists()
    assert reply["answer"] == "changed\nchanged\nAnswer 2: no new brief\n"


@pytest.mark.parametrize("script", ["touch fix.c; exit 1", "trap 'touch fix.c' TERM; {agent}"])
def test_the_reply_names_a_change_however_the_agent_ends(ask, test_agent, script):
    command = shlex.join(["sh", "-c", script.format(agent=test_agent)])
    reply = json.loads(ask("why", "--agent", command, "--no-tools", "--json").stdout)
    assert reply["changed_files"] == ["fix.c"] and "fix.c" in reply["warnings"][0]


def test_the_question_waits_until_the_agent_has_the_tools(ask, test_agent):
    done = ask("loaded", "--agent", f"{test_agent} --as codex --early")
    assert "loaded: True" in done.stdout and "Warning" not in done.stderr


def test_gemini_can_create_a_file(ask, project, copilot, test_agent):
    gemini = copilot.with_name("gemini")
    gemini.write_text(f"#!/bin/sh\nexec {test_agent} --as gemini\n")
    gemini.chmod(0o755)
    done = ask("change new.c", "--agent", "gemini", "--write", "--no-tools")
    assert (project / "new.c").exists() and "Warning" not in done.stderr


def test_a_helper_that_outlives_the_agent_causes_no_traceback(ask, test_agent):
    # It holds the agent's pipes from a session of its own, until we close them.
    helper = "import os, select; os.setsid(); p = select.poll(); p.register(1, 0); p.poll(60_000)"
    script = f"{shlex.join([sys.executable, '-c', helper])} & exec {test_agent}"
    done = ask("why", "--agent", shlex.join(["sh", "-c", script]), "--no-tools")
    assert done.returncode == 0 and done.stderr.endswith("[Starting sh]\n")


def test_a_known_agent_gets_its_own_flags_and_may_step_with_control(cli, orders, copilot):
    flags = ["--agent", "copilot", "--control", "--break", "count", "--question", "step"]
    assert "(step over)" in cli(*flags, "--", orders, "count").stdout


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        ([], "ended with code 3"),
        (["--agent", "yes lorem ipsum"], "not the Agent Client Protocol: lorem ipsum"),
    ],
)
def test_an_agent_that_fails_leaves_the_process_as_it_was(ask, agent, flags, said):
    done = ask("die", *flags, "--keep", "--json")
    reply = json.loads(done.stdout)
    assert done.returncode == 1 and said in reply["summary"] and "Traceback" not in done.stderr
    assert agent.ok("debug_inspect")["stop"] == reply["stop"]


def test_an_agent_that_never_starts_is_ended(cli, orders):
    done = cli("--agent", "sleep 600", "--timeout", "0.3", "--", orders)
    assert done.returncode == 1 and "still starting after 0.3 s" in done.stdout + done.stderr


def test_a_dry_run_needs_no_agent_and_a_real_one_names_the_install_command(
    cli, orders, monkeypatch
):
    dry = cli("--agent", "no-such-agent", "--dry-run", "--no-tools", "--", orders)
    assert dry.returncode == 0 and "customer=NULL" in dry.stdout and "Tools: none" in dry.stdout
    monkeypatch.setenv("PATH", "")
    monkeypatch.setenv("DEVICE_DEBUGGER_AGENT", "gemini")
    assert "npm install -g @google/gemini-cli" in cli("--", orders).stderr


def test_wrong_usage(cli):
    for words in ([], ["--write", "x"], ["--agent", "a", "--timeout", "soon", "x"]):
        assert cli(*words).returncode == 2
    assert "No agent has answered" in cli("--last").stderr
