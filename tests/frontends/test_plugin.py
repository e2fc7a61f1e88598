"""The plugin. Events have the shapes that Claude Code 2.1.358 and Codex 0.177.3 sent."""

import json
import os
import re
import subprocess
import sys
import tomllib

import pytest
import yaml

from amplifier_module_tool_device_debugger.frontends.hook import answer_event
from support.agent import ROOT, store_root
from support.xcode_project import git

PLUGIN = ROOT / "plugins/device-debugger"
PACKAGING = tomllib.loads((ROOT / "modules/tool-device-debugger/pyproject.toml").read_text())
# What each host adds to the fields that they share.
EXTRAS = {
    "claude": {
        "SessionStart": {"source": "startup"},
        "Stop": {"prompt_id": "p1", "effort": {"level": "low"}, "background_tasks": []},
    },
    "codex": {
        "SessionStart": {"source": "startup", "model": "m", "permission_mode": "default"},
        "Stop": {"turn_id": "t1", "model": "m"},
    },
}


def read(name):
    return json.loads((PLUGIN / name).read_text())


class Host:
    def __init__(self, project):
        self.project, self.kind, self.session, self.send = project, "claude", "s1", answer_event

    def event(self, name, **fields):
        shared = {"session_id": self.session, "transcript_path": "/t", "cwd": str(self.project)}
        return self.send(shared | {"hook_event_name": name} | EXTRAS[self.kind][name] | fields)

    def start(self, **fields):
        assert self.event("SessionStart", **fields) is None

    def stop(self, **fields):
        usual = {"stop_hook_active": False, "permission_mode": "default"}
        return self.event("Stop", last_assistant_message="Done.", **usual | fields)

    def edit(self, total):
        (self.project / "app.py").write_text(f"print('total {total}')\n")


@pytest.fixture
def host(agent, project, monkeypatch):
    monkeypatch.delenv("CLAUDE_PROJECT_DIR", raising=False)
    host = Host(project)
    host.edit(1)
    agent.configure(gate=True)
    for words in (["init", "-q"], ["add", "-A"], ["commit", "-qm", "Start"]):
        git(project, *words)
    return host


@pytest.fixture
def installed(tmp_path):
    """Send an event to the command in hooks.json, with the script that an install would make."""
    module, function = PACKAGING["project"]["scripts"]["device-debugger-hook"].split(":")
    script = tmp_path / "bin/device-debugger-hook"
    script.parent.mkdir()
    script.write_text(
        f"#!{sys.executable}\nimport sys, {module} as hook\nhook.{function}()\n"
        "sys.exit('pydantic' in sys.modules)\n"
    )
    script.chmod(0o755)

    def send(event):
        name = event["hook_event_name"] if isinstance(event, dict) else "Stop"
        command = read("hooks/hooks.json")["hooks"][name][0]["hooks"][0]["command"]
        data = json.dumps(event).encode() if isinstance(event, dict) else event
        env = os.environ | {"PATH": f"{script.parent}:{os.environ['PATH']}"}
        done = subprocess.run(command, shell=True, input=data, env=env, capture_output=True)
        assert (done.returncode, done.stderr) == (0, b"")
        return json.loads(done.stdout) if done.stdout else None

    send.script = script
    return send


def verify(agent):
    agent.ok("run", command="cat app.py", expect=[{"output": "total"}])


@pytest.mark.parametrize("kind", EXTRAS)
def test_an_edit_blocks_until_it_is_verified(agent, host, installed, kind):
    host.kind, host.send = kind, installed
    host.start()
    host.edit(2)
    answer = host.stop()
    assert answer.keys() == {"decision", "reason"}
    assert answer["decision"] == "block" and "app.py" in answer["reason"]
    verify(agent)
    assert host.stop(stop_hook_active=True) is None


def test_it_blocks_once_then_tells_the_person_and_waits_for_another_edit(host):
    host.start()
    host.edit(2)
    assert host.stop()["decision"] == "block"
    (told,) = host.stop(stop_hook_active=True).items()
    assert told[0] == "systemMessage" and "ended unverified" in told[1]
    assert host.stop() is None
    host.edit(3)
    assert host.stop()["decision"] == "block"


def test_only_this_sessions_edits_count_even_if_committed_or_resumed(host, project):
    host.edit(2)
    host.start()
    (project / "README.md").write_text("Words.")
    assert host.stop() is None
    host.edit(3)
    git(project, "commit", "-qam", "Change")
    host.start(source="compact")
    host.start(source="resume")
    host.session = "another"
    host.start()
    assert host.stop() is None
    host.session = "s1"
    assert host.stop()["decision"] == "block"


def test_it_follows_the_project_when_the_agent_has_left_its_folder(host, monkeypatch, tmp_path):
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(host.project))
    host.start()
    host.edit(2)
    assert host.stop(cwd=str(tmp_path))["decision"] == "block"


@pytest.mark.parametrize("text", ["{}", '{"gate": false}', '{"gate": true, "ssh_host": "mac"}'])
def test_it_does_nothing_unless_the_project_opts_in(host, project, text):
    (project / ".device-debugger.json").write_text(text)
    host.start()
    host.edit(2)
    assert host.stop() is None and not store_root().exists()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_settings_as_people_save_them(host, project, encoding):
    text = '{\r\n  // on\r\n  "Gate": "yes",\r\n}\r\n'
    (project / ".device-debugger.json").write_bytes(text.encode(encoding))
    host.start()
    host.edit(2)
    assert host.stop()["decision"] == "block"


def test_a_session_whose_start_is_unknown_begins_at_its_first_stop(host):
    host.start()
    host.edit(2)
    next((store_root() / "sessions").iterdir()).write_text("{damaged")
    assert host.stop() is None
    host.edit(3)
    assert host.stop()["decision"] == "block"


def test_it_lets_the_agent_stop_where_nothing_can_run(host, project):
    (project / "Shop.xcodeproj").mkdir()
    host.start()
    host.edit(2)
    answer = host.stop()
    assert "decision" not in answer and "no xcodebuild" in answer["systemMessage"]
    (project / "Shop.xcodeproj").rmdir()
    host.edit(3)
    assert host.stop(permission_mode="plan").keys() == {"systemMessage"}


def test_no_error_of_ours_keeps_the_agent_from_stopping(host, project, installed, monkeypatch):
    host.start()
    host.edit(2)
    host.send = installed
    for broken in (b"", b"[1]"):
        assert installed(broken).keys() == {"systemMessage"}
    monkeypatch.setenv("DEVICE_DEBUGGER_HOME", str(project / "app.py"))
    assert host.stop().keys() == {"systemMessage"}
    (project / ".device-debugger.json").write_text('{"gate": tru}')
    assert "line 1" in host.stop()["systemMessage"]
    installed.script.unlink()
    assert host.stop() is None


def test_both_hosts_find_the_same_plugin_and_server():
    claude = json.loads((ROOT / ".claude-plugin/marketplace.json").read_text())["plugins"][0]
    codex = json.loads((ROOT / ".agents/plugins/marketplace.json").read_text())["plugins"][0]
    assert ROOT / claude["source"] == ROOT / codex["source"]["path"] == PLUGIN
    manifests = [read(f".{host}-plugin/plugin.json") for host in EXTRAS]
    assert {each["name"] for each in (claude, codex, *manifests)} == {PLUGIN.name}
    assert {each["version"] for each in manifests} == {PACKAGING["project"]["version"]}
    assert all((PLUGIN / manifests[1][key]).exists() for key in ("skills", "hooks"))
    for file in (".mcp.json", manifests[1]["mcpServers"]):
        (server,) = read(file)["mcpServers"].values()
        assert server["command"] in PACKAGING["project"]["scripts"]
        assert server["args"] == ["mcp", "--only", "core"]


def test_the_skill_has_front_matter_and_links_to_each_guide():
    folder = PLUGIN / "skills/device-debugger"
    _, front, body = (folder / "SKILL.md").read_text().split("---\n", 2)
    assert yaml.safe_load(front).keys() == {"name", "description"}
    assert (ROOT / "context/verification-loop.md").read_text() in body
    guides = {file.name for file in folder.iterdir()} - {"SKILL.md"}
    assert guides and set(re.findall(r"\]\((.+?\.md)\)", body)) == guides
