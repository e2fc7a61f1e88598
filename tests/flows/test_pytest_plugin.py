import json
import os
import subprocess
import sys
import tomllib
from xml.etree import ElementTree

from support.agent import ROOT

MODULE = tomllib.loads((ROOT / "modules/tool-device-debugger/pyproject.toml").read_text())
(PLUGIN,) = MODULE["project"]["entry-points"]["pytest11"].values()
# It greets whoever is named in a file of its own worker's, so two can run side by side.
GREETER = """
import os, pathlib, time
inbox = pathlib.Path("inbox-" + os.environ.get("DEVICE_DEBUGGER_INSTANCE", ""))
inbox.unlink(missing_ok=True)
print("up, in", os.environ.get("COLOUR"), flush=True)
while not (inbox.exists() and inbox.read_text()):
    time.sleep(0.02)
print("Hello,", inbox.read_text(), flush=True)
time.sleep(99)
"""


def pytest_in(project, *options):
    env = {name: text for name, text in os.environ.items() if not name.startswith("PYTEST_")}
    xdist = ["-p", "xdist"] if "-n" in options else []
    return subprocess.run(
        [sys.executable, "-m", "pytest", "-p", PLUGIN, "--assert=plain", *xdist, *options],
        cwd=project,
        env=env | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"},
        capture_output=True,
        text=True,
    )


def test_saved_flows_replay_on_two_workers_and_fail_when_the_app_breaks(
    agent, project, mac, monkeypatch
):
    monkeypatch.delenv("DEVICE_DEBUGGER_SSH_HOST")
    (project / "greeter.py").write_text(GREETER)
    agent.configure(program=sys.executable, args=["greeter.py"], ready="up")
    for name in ("Ada", "Grace"):
        command = f"echo {name} > inbox-$DEVICE_DEBUGGER_INSTANCE"
        agent.ok("verify", command=command, expect=[{"log": f"Hello, {name}"}], keep_app=False)
        agent.ok("save_flow", path=f"flows/{name}.flow.yaml")
    # Each worker has its own settings, and the second has them on another machine.
    own = [
        {"env": {"COLOUR": "red"}},
        {"env": {"COLOUR": "blue"}, "ssh_host": mac.settings["ssh_host"]},
    ]
    targets = [f"--flow-target={json.dumps(settings)}" for settings in own]
    done = pytest_in(project, "--flows", "-n", "2", *targets)
    assert "2 passed" in done.stdout, done.stdout + done.stderr
    reports = "".join(file.read_text() for file in project.glob("flow-reports/flows/*.md"))
    assert "up, in red" in reports and "up, in blue" in reports
    assert (project / "inbox-gw0").exists() and mac.copy_of(project / "inbox-gw1").exists()

    (project / "greeter.py").write_text(GREETER.replace("Hello", "Helo"))
    agent.configure(settle_s=0.2)
    done = pytest_in(project, "--flows", "--junitxml", "junit.xml")
    assert done.returncode == 1 and "flows/Ada.flow.yaml, line" in done.stdout
    assert len(ElementTree.parse(project / "junit.xml").findall(".//failure")) == 2
    assert "Helo, Grace" in (project / "flow-reports/flows/Grace.html").read_text()
    assert (project / "flow-reports/flows/Ada.md").read_text().startswith("## Failed")


def test_it_is_opt_in_and_a_broken_flow_is_one_failure(project, flow):
    flow("steps:\n\t- tap: A")
    assert "no tests ran" in pytest_in(project).stdout
    (project / "pytest.ini").write_text("[pytest]\nflows = true\n")
    output = pytest_in(project).stdout
    assert "1 failed" in output and "a.flow.yaml, line 2" in output
    assert "Did you mean target" in pytest_in(project, '--flow-target={"targt": "x"}').stderr
