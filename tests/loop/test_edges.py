"""Rare ways to a wrong verdict, a lost line or an orphan."""

import subprocess

import pytest

from support.agent import CLI, eventually, is_alive, python, texts

# Leaves its process group, as `timeout` does, and says who it is.
STRAY = "import os, time; os.setpgid(0, 0); print(os.getpid(), flush=True); time.sleep(120)"


def test_lines_kept_from_a_full_log_are_not_the_commands(agent, puppet):
    agent.configure(log_limit_mb=0.001)
    agent.ok("launch", **puppet.launch)
    puppet.do("print('filler\\n' * 500 + 'saved')")
    command = puppet.order("sys.exit(0)", wait=False)
    reply = agent("run", command=command, expect=[{"log": "saved"}], settle_s=20)
    assert reply["verdict"] == "failed"
    assert texts(agent.ok("logs", tail=1)) == ["saved"]


def test_a_pattern_that_turns_off_line_mode_still_sees_each_line(agent):
    expect = [{"no_log": "(?i-m)^error$"}]
    reply = agent("verify", **python("print('a\\nERROR\\nb')"), expect=expect, settle_s=20)
    assert reply["verdict"] == "failed"


@pytest.mark.parametrize(
    ("schema", "said"),
    [
        ({"status": "ok"}, "under properties"),
        ({"require": ["id"]}, "required"),
        ({"properties": {"id": {"minimun": 1}}}, "minimum"),
    ],
)
def test_a_schema_that_would_check_nothing_is_refused(agent, schema, said):
    reply = agent.fails("invalid_input", "run", expect=[{"log": "x", "schema": schema}])
    assert said in reply["summary"]


def test_names_and_notes_in_a_schema_are_not_taken_for_keywords(agent):
    schema = {
        "title": "A reading",
        "properties": {"id": {"$ref": "#/$defs/id"}},
        "$defs": {"id": {"if": {"type": "integer"}, "then": {"minimum": 1}}},
        "dependentRequired": {"id": ["unit"]},
    }
    app = python("""print('{"id": 1, "unit": "C"}')""")
    agent.ok("verify", **app, expect=[{"log": "id", "schema": schema}], settle_s=20)


def test_a_commands_child_in_a_group_of_its_own_ends_with_it(agent, project):
    (project / "stray.py").write_text(STRAY)
    interpreter = python("")["program"]
    line = f"'{interpreter}' stray.py > pid & until [ -s pid ]; do sleep 0.05; done"
    agent("run", command=line)
    assert not is_alive(int((project / "pid").read_text()))


def test_tail_gives_a_line_however_long_the_stores_path(agent, tmp_path, monkeypatch):
    monkeypatch.setenv("DEVICE_DEBUGGER_HOME", str(tmp_path / ("long" * 60)))
    agent.ok("launch", **python("print('a\\nb\\nc')"), ready="c")
    eventually(lambda: agent.ok("logs")["state"] == "exited")
    reply = agent.ok("logs", tail=3, max_bytes=500)
    assert texts(reply) == ["c"]
    assert "until=2" in reply["summary"]


@pytest.mark.parametrize(
    ("first", "said"), [(b"#!/bin/sh\r\n", "CRLF"), (b"#!/no/such/shell -e\n", "Correct")]
)
def test_a_script_with_a_bad_first_line_says_so(agent, project, first, said):
    (project / "script").write_bytes(first)
    (project / "script").chmod(0o755)
    assert said in agent.fails("missing_tool", "launch", program="./script")["error"]["hint"]


def test_nan_in_the_settings_is_named_for_what_it_is(agent):
    agent.configure(settle_s=float("nan"))
    assert "finite" in agent.fails("invalid_input", "status")["summary"]


def test_a_repeated_flag_is_not_dropped(project):
    argv = [CLI, "run", "--command", "false", "--command", "touch ran"]
    done = subprocess.run(argv, cwd=project, capture_output=True, text=True, timeout=60)
    assert done.returncode == 2 and "--command can be given only once" in done.stderr
    assert not (project / "ran").exists()
