"""The wheel as a user installs it: in a new environment, with only pytest beside it."""

import json
import subprocess
import zipfile

import pytest

from support.agent import ROOT

VENV = ROOT / ".venv-wheel"
SOURCE = ROOT / "modules/tool-device-debugger"
PACKAGE = "amplifier_module_tool_device_debugger"


@pytest.fixture
def run(project):
    assert VENV.is_dir(), "Run these tests with make test-wheel."

    def run(program, *words):
        done = subprocess.run(
            [VENV / "bin" / program, *words], cwd=project, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return run


def test_a_projects_own_tests_still_run(run, project):
    (project / "test_sum.py").write_text("def test_sum():\n    assert 1 + 1 == 2\n")
    printed = run("pytest", "-W", "error")
    (plugins,) = [line for line in printed.splitlines() if line.startswith("plugins:")]
    assert "1 passed" in printed and "device-debugger" in plugins and "core" not in plugins


def test_a_flow_runs_under_pytest(run, project):
    program = ["--program", str(VENV / "bin/python"), "--args", '["-c", "print(42); input()"]']
    run("device-debugger", "verify", *program, "--expect", '{"log": "42"}')
    run("device-debugger", "save_flow", "--path", "answer.flow.yaml")
    assert "1 passed" in run("pytest", "--flows")
    assert list((project / "flow-reports").glob("*.html"))


def test_the_command_line_has_its_help_pages(run):
    assert json.loads(run("device-debugger", "help", "loop", "--json"))["text"]


def test_the_wheel_holds_every_file_of_the_package():
    (wheel,) = VENV.glob("dist/*.whl")
    files = [file for file in (SOURCE / PACKAGE).rglob("*") if file.is_file()]
    wanted = {str(file.relative_to(SOURCE)) for file in files if "__pycache__" not in file.parts}
    with zipfile.ZipFile(wheel) as archive:
        assert not wanted - set(archive.namelist())
