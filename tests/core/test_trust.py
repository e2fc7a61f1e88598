"""What a project's file can make a read-only call run, and text in a locale with only ASCII."""

import json
import os
import subprocess
import sys

import pytest

from support.agent import CLI, texts

ASCII = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}


def spy(file, mark, text='echo ran >> "$MARK"'):
    file.write_text(f"#!/bin/sh\nMARK='{mark}'\n{text}\nexit 1\n")
    file.chmod(0o755)


def test_a_read_only_call_runs_the_projects_interpreter_only_if_trusted(
    agent, project, usbmuxd, monkeypatch
):
    monkeypatch.delenv("DEVICE_DEBUGGER_PHONE_PYTHON", raising=False)
    usbmuxd.add_phone()
    spy(project / "py", mark := project / "mark")
    agent.configure(phone_python="./py")
    spy(own := project.parent / "own", own_mark := project.parent / "own mark")
    agent.caller.config["phone_python"] = str(own)
    assert "TRUST_PROJECT" in agent.ok("doctor")["summary"]
    agent("list_targets")
    agent("apps")
    assert own_mark.exists() and not mark.exists()
    monkeypatch.setenv("DEVICE_DEBUGGER_TRUST_PROJECT", "true")
    agent("apps")
    assert mark.exists()


@pytest.mark.parametrize(
    ("named", "is_used"),
    [
        ("Xcode.app", False),
        ("/Applications/Xcode.app/../../tmp/X.app", False),
        ("/Applications/Xcode-beta.app", True),
    ],
)
def test_a_read_only_call_uses_only_an_installed_xcode(agent, project, stand_ins, named, is_used):
    spy(stand_ins.root / "bin/xcrun", mark := project / "mark", 'echo "$DEVELOPER_DIR" >> "$MARK"')
    agent.configure(developer_dir=named)
    agent("list_targets")
    assert set(mark.read_text().splitlines()) == {named if is_used else ""}


def test_a_project_cannot_trust_itself(agent):
    agent.configure(trust_project=True)
    assert "cannot declare itself trusted" in agent.fails("invalid_input", "status")["summary"]


def test_accents_work_on_the_command_line_in_an_ascii_locale(agent, project):
    agent.configure(program="echo", args=["Zürich"])
    argv = [CLI, "--json", "verify", "--expect", '{"log": "Zürich"}']
    done = subprocess.run(
        argv, cwd=project, env=os.environ | ASCII, capture_output=True, check=True
    )
    assert texts(json.loads(done.stdout)) == ["Zürich"]


def test_accents_work_in_a_host_process_with_an_ascii_locale(tmp_path):
    line = 'echo Zürich "$CITY" "$PYTHONUTF8"; test "$CITY" = Genève'
    call = {"operation": "verify", "program": "sh", "args": ["-c", line], "env": {"CITY": "Genève"}}
    call["expect"] = [{"log": "^Zürich Genève 0$"}]
    code = (
        "import pathlib, sys\n"
        "from amplifier_module_tool_device_debugger.core.call import Caller\n"
        "from amplifier_module_tool_device_debugger.operations.dispatch import dispatch\n"
        f"reply = dispatch({call!a}, Caller(pathlib.Path.cwd()))\n"
        "sys.exit(0 if reply['ok'] else ascii(reply))"
    )
    subprocess.run(
        [sys.executable, "-c", code], cwd=tmp_path / "home", env=os.environ | ASCII, check=True
    )
