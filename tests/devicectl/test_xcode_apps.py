"""Building for a phone, its apps and files, and its debugger, all through Xcode."""

import json
from pathlib import Path

import pytest

from amplifier_module_tool_device_debugger.tools import lldb_dap
from amplifier_module_tool_device_debugger.tools.devicectl import apps
from support import debuggee, standins
from support.agent import eventually, is_alive, texts
from support.fakephone.fixtures import png
from support.needs import corpus_cases, need_program
from support.reports import ips
from support.simulator import BUNDLE_ID, make_app
from support.standins.devicectl.apps import crash_logs
from support.xcode_phone import FOR_DEVICE
from support.xcode_project import XcodeProject


@pytest.fixture
def phone(agent, xcode_phone):
    agent.configure(target=xcode_phone.udid)
    return xcode_phone


def test_launch_signs_installs_and_replaces_the_running_app(agent, phone, stand_ins):
    project = XcodeProject(agent.project, stand_ins)
    assert "signing_team" in agent.fails("build_failed", "launch")["error"]["hint"]
    agent.configure(signing_team="ABCDE12345")
    first = agent.ok("launch", ready="ready")
    assert f"platform=iOS,id={phone.udid}" in project.runs()[-1]
    second = agent.ok("restart")
    assert is_alive(second["pid"]) and not is_alive(first["pid"])


def test_apps_are_installed_listed_and_removed(agent, phone):
    pid = phone.launch(agent)["pid"]
    agent.ok("stop")
    assert [(app["bundle_id"], app["pid"]) for app in agent.ok("apps")["apps"]] == [
        (BUNDLE_ID, pid)
    ]
    assert [app["name"] for app in agent.ok("apps", what="system")["apps"]] == ["Safari"]
    newer = make_app(agent.project, name="My Wéather", CFBundleVersion="2", **FOR_DEVICE)
    agent.ok("install", app_path=str(newer))
    assert not is_alive(pid) and agent.ok("apps")["apps"][0]["build"] == "2"
    assert agent.ok("launch", bundle_id=BUNDLE_ID, ready="ready")["pid"] == phone.app()["pid"]
    agent.ok("uninstall", bundle_id=BUNDLE_ID, confirm=True)
    assert phone.app() is None
    assert "not installed" in agent.fails("not_found", "launch", bundle_id=BUNDLE_ID)["summary"]


def test_an_install_that_fails_says_why(agent, phone):
    app = {"app_path": str(make_app(agent.project, **FOR_DEVICE))}
    phone.xcode.fail("install", "Failed to install.", "The device disconnected.")
    assert "unplugged" in agent.fails("not_ready", "install", **app)["summary"]
    phone.change(developer_mode=False)
    assert "Developer Mode off" in agent.fails("not_ready", "install", **app)["summary"]
    phone.change(developer_mode=True, ignores_installs=True)
    assert "is not on it" in agent.fails("tool_failed", "install", **app)["summary"]
    phone.xcode.fail("install", hang=True)
    agent.fails("timeout", "install", timeout_s=2, **app)


def test_a_container_is_listed_pushed_to_and_pulled(agent, phone, stand_ins):
    phone.install()
    agent.configure(bundle_id=BUNDLE_ID)
    (agent.project / "seed/deep").mkdir(parents=True)
    (agent.project / "seed/a b.txt").write_text("one")
    (agent.project / "seed/deep/é.txt").write_text("three")
    agent.ok("container", action="push", local_path="seed", path="Documents/seed")
    assert agent.ok("container", path="Documents/seed")["files"] == [
        {"path": "Documents/seed/a b.txt", "bytes": 3},
        {"path": "Documents/seed/deep/"},
        {"path": "Documents/seed/deep/é.txt", "bytes": 5},
    ]
    agent.ok("container", action="pull", path="Documents", local_path="all")
    assert (agent.project / "all/seed/deep/é.txt").read_text() == "three"
    assert sum("from" in argv for argv in stand_ins.calls("devicectl")) == 1
    agent.ok("container", action="pull", path="Documents/seed/a b.txt", local_path="one")
    assert (agent.project / "one").read_text() == "one"
    agent.fails("not_found", "container", path="Documents/none")


@pytest.mark.parametrize(("one_level", "listings"), [(False, 1), (True, 3)])
def test_a_pull_reaches_every_level(agent, phone, stand_ins, one_level, listings):
    phone.install()
    phone.change(lists_one_level=one_level)
    (deep := Path(phone.app()["data"], "Documents/Documents")).mkdir(parents=True)
    (deep / "note").write_text("kept")
    agent.ok("container", action="pull", bundle_id=BUNDLE_ID, path="Documents", local_path="all")
    assert (agent.project / "all/Documents/note").read_text() == "kept"
    assert sum("files" in argv for argv in stand_ins.calls("devicectl")) == listings


def test_crash_reports_are_listed_with_the_retired_ones(agent, phone):
    (retired := crash_logs(phone.udid) / "Retired").mkdir()
    (retired / "Weather-2026-01-02-030405.ips").write_text(ips())
    assert "Weather-2026-01-02-030405.ips" in json.dumps(agent.ok("crashes"))


def test_without_a_cable_a_screenshot_needs_xcode_27(agent, phone):
    assert "cable" in agent.fails("not_ready", "screenshot")["error"]["hint"]
    (agent.project / "screen.png").write_bytes(png())
    phone.change(screenshot=str(agent.project / "screen.png"))
    assert agent.ok("screenshot")["scale"] == 3


@pytest.fixture
def debuggable(agent, phone, stand_ins):
    with standins.state("devicectl") as world:
        world["lldb_dap"] = need_program("lldb-dap", "lldb-dap-19")
    phone.install(debuggee.build(agent.project))
    stand_ins.install("lldb-dap", on_path=False)
    return phone


def test_the_debugger_takes_the_app_before_it_runs(agent, debuggable):
    reply = agent.ok("debug_start", bundle_id=BUNDLE_ID, args=["null"], timeout_s=90)
    assert reply["frames"][0]["line"] == debuggee.line_of("fault")
    assert "--start-stopped" in debuggable.launches()[0]
    eventually(lambda: "ready for null" in texts(agent.ok("logs", since=0)))
    agent.ok("terminate")
    assert not is_alive(reply["pid"])


def test_lldb_is_given_the_built_app(agent, debuggable):
    (built,) = (standins.folder() / "apps").rglob("*.app")
    reply = agent.ok("debug_start", app_path=str(built), args=["null"], timeout_s=90)
    assert reply["frames"][0]["line"] == debuggee.line_of("fault")
    with standins.state("devicectl") as world:
        assert world["lldb_program"] == str(built)


def test_an_app_that_lldb_cannot_take_is_not_left_frozen(agent, debuggable):
    with standins.state("devicectl") as world:
        world["lldb_refuses"] = True
    reply = agent("debug_start", bundle_id=BUNDLE_ID, timeout_s=90)
    assert not reply["ok"] and "Not allowed to attach" in reply["output"]
    assert not is_alive(debuggable.app()["pid"])


def test_an_attach_that_never_comes_is_not_blamed_on_signing(agent, debuggable, monkeypatch):
    monkeypatch.setattr(lldb_dap, "_PROCESS_S", 0)
    reply = agent.fails("timeout", "debug_start", bundle_id=BUNDLE_ID, timeout_s=90)
    assert "did not appear" in reply["summary"] and not is_alive(debuggable.app()["pid"])


def test_an_older_phone_has_no_debugger(agent, usbmuxd):
    target = usbmuxd.add_phone().udid
    reply = agent.fails("unsupported", "debug_start", target=target, bundle_id=BUNDLE_ID)
    assert "iOS 17" in reply["error"]["hint"]


@pytest.mark.parametrize(
    ("path", "entry"), corpus_cases("devicectl", lambda e: e["file"] == "info-apps-one-app.json")
)
def test_a_real_list_of_apps(path, entry):
    [app] = map(apps.read_app, json.loads(path.read_text())["result"]["apps"])
    assert (app.bundle_id, app.version, app.kind) == ("com.example.flutterApp", "1.0.0", "User")
    assert app.path.parts[:2] == ("/", "var") and app.path.name == "Runner.app"


@pytest.mark.parametrize(
    ("path", "entry"), corpus_cases("devicectl", lambda e: e["file"] == "launch-success.json")
)
def test_a_real_process_is_matched_to_its_app(path, entry):
    said = json.loads(path.read_text())["result"]["process"]
    folder = apps.path_of(said["executable"].removesuffix("Runner"))
    assert apps.process_of(folder, [apps.read_process(said)]).pid == 15443
