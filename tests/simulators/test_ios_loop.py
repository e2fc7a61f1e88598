"""launch, verify and restart in an iOS repository."""

import json
from pathlib import Path

import pytest

from support.agent import Agent, is_alive
from support.simulator import BUNDLE_ID, make_app
from support.xcode_project import XcodeProject


def answering(project, answer):
    go = str(project / "go")
    return f"print('ready'); wait_for_file({go!r}); os_log({answer!r}); os.remove({go!r}); idle()"


def test_edit_verify_edit_restart(agent, project, stand_ins, simulator):
    repo = XcodeProject(project, stand_ins)
    repo.edit(answering(project, "total: 41"))
    ask = "touch go; while [ -e go ]; do sleep 0.02; done"
    first = agent.ok("verify", goal="It answers", command=ask, settle_s=1)
    assert first["app"]["bundle_id"] == BUNDLE_ID and first["target"] == simulator.udid

    wrong = agent("restart", expect=[{"log": "total: 42"}], settle_s=2, ready="ready")
    assert wrong["verdict"] == "failed" and wrong["checks"][0]["nearest"][0][1] == "total: 41"

    repo.edit("this is not a program")
    broken = agent.fails("build_failed", "restart")
    assert broken["errors"][0]["file"] == "Weather/main.swift" and is_alive(wrong["pid"])

    repo.edit(answering(project, "total: 42"))
    fixed = agent.ok("restart", settle_s=3)
    assert (fixed["verdict"], fixed["goal"]) == ("passed", "It answers")
    assert fixed["app"]["id"] != first["app"]["id"] and not is_alive(wrong["pid"])

    before = len(stand_ins.calls("xcodebuild"))
    assert agent.ok("launch", ready="ready")["app"]["id"] == fixed["app"]["id"]
    assert len(stand_ins.calls("xcodebuild")) == before


def test_restart_remembers_a_named_container_and_its_options(agent, project, stand_ins, simulator):
    repo = XcodeProject(project, stand_ins, within="apps/phone")
    named = "apps/phone/Weather.xcodeproj"
    first = agent.ok("launch", project=named, configuration="Release", ready="ready")
    repo.edit("print('ready again'); idle()")
    again = agent.ok("restart")
    assert again["lines"][0][1] == "ready again" and not is_alive(first["pid"])
    assert again["app"]["configuration"] == "Release"


def test_with_nothing_booted_launch_boots_the_last_used(agent, project, simulators, simulator):
    other = simulators.add("Other", "Shutdown", lastUsedAt="2999-01-01T00:00:00Z")
    call = {"app_path": str(make_app(project)), "ready": "ready"}
    agent.ok("shutdown")
    assert agent.ok("launch", **call)["target"] == other.udid
    agent.ok("shutdown")
    agent.ok("launch", target=simulator.name, **call)
    agent.ok("shutdown")
    reply = agent.ok("launch", **call)
    assert simulator.udid in reply["warnings"][0] and "booted" in reply["warnings"][0]


def test_restart_returns_to_its_simulator_after_the_app_has_ended(
    agent, project, simulators, simulator
):
    agent.ok("launch", app_path=str(make_app(project)), ready="ready")
    simulators.add("Other")
    agent.ok("terminate")
    assert agent.ok("restart")["target"] == simulator.udid


def test_an_installed_app_is_said_not_to_be_rebuilt(agent, project, stand_ins, simulator):
    repo = XcodeProject(project, stand_ins)
    assert "nothing was built" in simulator.launch(agent)["warnings"][0] and not repo.runs()


def test_xcodebug_settings_drive_the_launch(agent, project, stand_ins, simulators, simulator):
    XcodeProject(project, stand_ins, "print('ready', sys.argv[1:], os.environ['A']); idle()")
    other = simulators.add("Other")
    settings = {"bundleId": BUNDLE_ID, "device": "Other", "args": ["-x"], "environment": {"A": "1"}}
    (project / ".xcodebug.json").write_text(json.dumps(settings | {"scheme": "Weather"}))
    reply = agent.ok("launch", ready="ready")
    assert (reply["target"], reply["lines"][0][1]) == (other.udid, "ready ['-x'] 1")


@pytest.mark.parametrize(
    ("call", "named"),
    [
        ({"program": "true", "scheme": "Weather"}, "scheme"),
        ({"target": "host", "bundle_id": BUNDLE_ID}, "bundle_id"),
        ({"target": "iPhone 17", "program": "true"}, "program"),
        ({"app_path": "Weather.app", "configuration": "Release"}, "configuration"),
        ({"bundle_id": "--console"}, "bundle id"),
    ],
)
def test_parameters_that_do_not_apply_are_errors(agent, simulator, call, named):
    assert named in agent.fails("invalid_input", "launch", **call)["summary"]


def test_force_says_so_when_there_is_nothing_to_build(agent, project, simulator):
    for name, value in (("app_path", str(make_app(project))), ("bundle_id", BUNDLE_ID)):
        [warning] = agent.ok("launch", force=True, ready="ready", **{name: value})["warnings"]
        assert "Nothing was built" in warning and name in warning


def test_an_ios_repository_without_simulators_says_so(agent, project):
    (project / "Weather.xcodeproj").mkdir()
    assert "doctor" in agent.fails("not_ready", "verify", command="true")["error"]["hint"]


def test_a_device_build_is_refused_before_anything_is_removed(
    agent, project, simulators, simulator
):
    simulator.install()
    app = str(make_app(project, CFBundleSupportedPlatforms=["iPhoneOS"], DTPlatformName="iphoneos"))
    reply = agent.fails("mismatch", "install", app_path=app, fresh=True)
    assert "iOS device" in reply["summary"]
    agent.fails("mismatch", "launch", app_path=app)
    assert not simulators.calls("install") and not simulators.calls("uninstall")


def test_install_keeps_data_unless_fresh(agent, project, simulators, simulator):
    def note():
        return Path(simulator.get("apps")[BUNDLE_ID]["data"], "Documents/note")

    simulator.launch(agent)
    note().touch()
    make_app(project, CFBundleVersion="2")
    simulators.fault("install", times=1)
    assert "still has" in agent.fails("tool_failed", "install", app_path="Weather.app")["summary"]
    assert "terminated (it was reinstalled)" in agent.ok("status")["summary"]
    assert agent.ok("install", app_path="Weather.app")["app"]["version"] == "1.0 (2)"
    fresh, questions = {"app_path": "Weather.app", "fresh": True}, []
    refusing = Agent(project, ask_human=questions.append)
    assert "with fresh" in refusing.fails("denied", "install", **fresh)["summary"]
    refusing.ok("install", app_path="Weather.app")
    assert note().exists() and len(questions) == 1 and '"fresh": true' in questions[0]
    agent.ok("install", **fresh)
    assert not note().exists()


def test_an_install_with_no_effect_never_launches_the_old_build(
    agent, project, simulators, simulator
):
    simulator.install("print('old')")
    simulators.fault("install")
    reply = agent.fails("tool_failed", "launch", app_path=str(make_app(project, "print('new')")))
    assert "another build's Weather" in reply["summary"] and not simulators.calls("launch")


def test_a_missing_app_is_known_however_simctl_words_it(agent, project, simulators, simulator):
    simulators.fault("get_app_container", stderr="No such app\n", exit_code=1, times=1)
    agent.ok("install", app_path=str(make_app(project)))
    simulators.fault("get_app_container", stderr="Connection lost\n", exit_code=1)
    assert "lost" in agent.fails("tool_failed", "launch", bundle_id=BUNDLE_ID)["summary"]
