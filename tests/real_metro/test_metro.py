"""The loop against React Native's own Metro, inspector proxy, error handling and LogBox."""

import json
import os
import shutil
import socket
from pathlib import Path

import pytest

from support.agent import eventually
from support.needs import need_program
from support.xcode_project import XcodeProject

HERE = Path(__file__).parent
PACKAGES = HERE.parents[1] / ".venv-metro/node_modules"
FORECAST = """\
export function show() {
  const city = undefined;
  console.log('degrees: ' + city.degrees);
}

export function recover() {
  try {
    JSON.parse('{');
  } catch (error) {
    console.error(error);
  }
  console.error('RangeError: only words');
  console.log('recovered');
}

export function guarded() {
  ErrorUtils.applyWithGuard(() => new Array(-1));
}
"""


@pytest.fixture
def port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@pytest.fixture
def checkout(stand_ins, simulator, tmp_path, port):
    node = str(need_program("node"))
    assert PACKAGES.is_dir(), "Run these tests with make test-metro."
    os.mkfifo(tmp_path / "taps")
    words = [node, str(HERE / "device.js")], [str(PACKAGES), str(tmp_path / "taps")]
    native = f"os.execv({node!r}, {words[0]} + sys.argv[:1] + {words[1]} + sys.argv[1:])"

    def made(root):
        shutil.copytree(HERE / "app", root, dirs_exist_ok=True)
        (root / "node_modules").symlink_to(PACKAGES)
        (root / "src").mkdir()
        (root / "src/forecast.js").write_text(FORECAST)
        (root / ".gitignore").write_text("node_modules\n")
        (root / ".device-debugger.json").write_text(json.dumps({"metro_port": port}))
        return XcodeProject(root, stand_ins, native, within="ios")

    return made


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def test_throw_edit_and_pass_without_a_second_build(agent, project, checkout, tmp_path, port):
    repo, script = checkout(project), project / "src/forecast.js"
    tap = f"> {tmp_path}/taps echo"

    thrown = agent("verify", goal="It shows", ready="ready", command=f"{tap} show", timeout_s=170)
    assert thrown.get("verdict") == "failed" and "crash" not in thrown, thrown
    assert "degrees" in thrown["summary"] and "at forecast.js:3" in thrown["summary"], thrown
    (issue,) = thrown["issues"]
    assert (issue["kind"], issue["file"]) == ("javascript_exception", "src/forecast.js")
    assert issue["source"] == "console.log('degrees: ' + city.degrees);"
    (job,) = [job["job"] for job in agent.ok("status")["jobs"] if job["kind"] == "metro"]
    assert job in thrown["warnings"][0]

    caught = agent.ok("run", command=f"{tap} recover", expect=[{"log": "recovered"}])
    assert [issue["kind"] for issue in caught["issues"]] == ["javascript_error"] * 2
    not_fatal = agent("run", command=f"{tap} guarded", expect=[{"log": "Invalid array"}])
    assert not_fatal["issues"][0]["kind"] == "javascript_exception"
    assert (not_fatal["verdict"], not_fatal["issues"][0]["line"]) == ("passed", 17)  # as expected

    def restarted(text, is_seen):
        """Metro's watcher takes a moment to see an edit."""
        script.write_text(text)
        return eventually(lambda: is_seen(reply := agent("restart", expect=shown)) and reply)

    shown = [{"log": "degrees: 21"}]
    broken = restarted(FORECAST.replace("undefined", ""), lambda reply: "errors" in reply)
    assert broken["error"]["code"] == "build_failed"
    assert (broken["errors"][0]["file"], broken["errors"][0]["line"]) == ("src/forecast.js", 2)
    lost = restarted(f"\nimport './Badge';\n{FORECAST}", lambda reply: "Badge" in reply["summary"])
    assert (lost["errors"][0]["file"], lost["errors"][0]["line"]) == ("src/forecast.js", 2)
    fixed = restarted(FORECAST.replace("undefined", "{degrees: 21}"), lambda reply: reply["ok"])
    assert fixed["verdict"] == "passed" and len(repo.runs()) == 1

    metro = next(check for check in agent.ok("doctor")["checks"] if check["name"] == "metro")
    assert metro["detail"] == f"Metro serves this checkout on port {port}."
    other = checkout(tmp_path / "another checkout")
    refused = agent.fails("mismatch", "launch", project=str(other.root))
    assert str(project) in refused["summary"]

    agent.ok("stop", job=job)
    eventually(lambda: not listens(port))
