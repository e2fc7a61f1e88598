import json
import os
import subprocess
import sys
import tomllib
from xml.etree import ElementTree

from support.agent import ROOT, python

MODULE = tomllib.loads((ROOT / "modules/tool-device-debugger/pyproject.toml").read_text())
(PLUGIN,) = MODULE["project"]["entry-points"]["pytest11"].values()
# It greets whoever is named in a file of its own worker's, so two can run side by side.
GREETER = """
import os, pathlib, time
inbox = pathlib.Path("inbox-" + os.environ.get("DEVICE_DEBUGGER_INSTANCE", ""))
inbox.unlink(missing_ok=True)
print("up", flush=True)
while not (inbox.exists() and inbox.read_text()):
    time.sleep(0.02)
print("Hello,", inbox.read_text(), flush=True)
time.sleep(99)
"""


def pytest_in(project, *options):
    env = {name: text for name, text in os.environ.items() if not name.startswith("PYTEST_")}
    return subprocess.run(
        [sys.executable, "-m", "pytest", "-p", PLUGIN, "-p", "xdist", *options],
        cwd=project,
        env=env | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"},
        capture_output=True,
        text=True,
    )


def test_saved_flows_replay_on_two_workers_and_fail_when_the_app_breaks(agent, project):
    (project / "greeter.py").write_text(GREETER)
    agent.configure(program=sys.executable, args=["greeter.py"], ready="up")
    for name in ("Ada", "Grace"):
        command = f"echo {name} > inbox-$DEVICE_DEBUGGER_INSTANCE"
        agent.ok("verify", command=command, expect=[{"log": f"Hello, {name}"}], keep_app=False)
        agent.ok("save_flow", path=f"flows/{name}.flow.yaml")
    done = pytest_in(project, "--flows", "-n", "2")
    assert "2 passed" in done.stdout, done.stdout + done.stderr
    assert {"inbox-gw0", "inbox-gw1"} <= {file.name for file in project.iterdir()}

    (project / "greeter.py").write_text(GREETER.replace("Hello", "Helo"))
    done = pytest_in(project, "--flows", "-n", "2", "--junitxml", "junit.xml")
    assert done.returncode == 1 and "flows/Ada.flow.yaml, line" in done.stdout
    assert len(ElementTree.parse(project / "junit.xml").findall(".//failure")) == 2
    assert "Helo, Grace" in (project / "flow-reports/flows/Grace.html").read_text()
    assert (project / "flow-reports/flows/Ada.md").read_text().startswith("## Failed")


def test_each_worker_has_its_own_settings(project, flow):
    launch = python("import os; print('colour', os.environ['COLOUR'])")
    for name in "ab":
        flow(json.dumps({"launch": launch, "expect": [{"log": "colour"}]}), f"{name}.flow.yaml")
    options = [f"--flow-target={json.dumps({'env': {'COLOUR': c}})}" for c in ("red", "blue")]
    assert pytest_in(project, "--flows", "-n", "2", *options).returncode == 0
    reports = "".join(file.read_text() for file in project.glob("flow-reports/*.md"))
    assert "colour red" in reports and "colour blue" in reports


def test_it_is_opt_in_and_a_broken_flow_is_one_failure(project, flow):
    flow("steps:\n\t- tap: A")
    assert "no tests ran" in pytest_in(project).stdout
    (project / "pytest.ini").write_text("[pytest]\nflows = true\n")
    output = pytest_in(project).stdout
    assert "1 failed" in output and "a.flow.yaml, line 2" in output
    assert "Did you mean target" in pytest_in(project, '--flow-target={"targt": "x"}').stderr
