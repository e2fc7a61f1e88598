import shutil

import pytest

from support import standins


@pytest.fixture
def xcode(stand_ins, simulators):
    stand_ins.install("xcodebuild")


def examined(agent):
    reply = agent.ok("doctor")
    checks = {c["name"]: c for c in reply["checks"] if c.get("tier") == "simulator"}
    return reply, checks


def test_a_ready_mac(agent, xcode, simulator):
    reply, checks = examined(agent)
    assert reply["tiers"]["simulator"] and "Xcode 26.5 (17F42)" in checks["xcode"]["detail"]
    assert "iOS 26.5" in checks["runtimes"]["detail"]


@pytest.mark.skipif(bool(shutil.which("xcrun")), reason="this machine has Apple's tools")
def test_a_machine_without_xcode_is_told_what_it_can_do(agent):
    reply, checks = examined(agent)
    assert reply["ready"] and reply["tiers"]["host"] and not reply["tiers"]["simulator"]
    assert "host programs" in checks["xcode"]["remediation"]


def test_command_line_tools_get_the_fix_without_sudo(agent, xcode, tmp_path):
    (tmp_path / "home/Applications/Xcode.app/Contents/Developer").mkdir(parents=True)
    text = "xcode-select: error: tool 'xcodebuild' requires Xcode"
    with standins.state("xcodebuild") as saved:
        saved["faults"] = [
            {"words": [], "stdout": "", "stderr": text, "exit_code": 1, "hang": False}
        ]
    reply, checks = examined(agent)
    assert reply["summary"].endswith("first to fix: xcode.")
    assert "Applications/Xcode.app" in checks["xcode"]["remediation"]
    assert "DEVELOPER_DIR=" in checks["xcode"]["remediation"]
    assert checks["licence"]["remediation"] == "Fix xcode."


def test_every_check_runs_and_the_licence_comes_first(agent, xcode, simulators):
    with standins.state("xcodebuild") as saved:
        saved["license"] = False
    simulators.fault("runtimes", stdout='{"runtimes": []}')
    reply, checks = examined(agent)
    failed = [name for name, check in checks.items() if check["status"] == "fail"]
    assert failed == ["licence", "first_launch", "runtimes", "simulators"]
    assert reply["summary"].endswith("first to fix: licence.")


def test_developer_dir_is_checked_and_reaches_every_child(
    agent, xcode, simulator, project, stand_ins, monkeypatch
):
    monkeypatch.setenv("DEVICE_DEBUGGER_TRUST_PROJECT", "true")
    agent.configure(developer_dir="Xcode beta.app")
    assert "developer_dir" in examined(agent)[1]["xcode"]["detail"]
    xcrun = stand_ins.root / "bin/xcrun"
    spy = f"#!/bin/sh\necho \"$DEVELOPER_DIR\" >> '{project}/seen'\n"
    xcrun.write_text(xcrun.read_text().replace("#!/bin/sh\n", spy))
    simulator.launch(agent)
    assert set((project / "seen").read_text().splitlines()) == {str(project / "Xcode beta.app")}


def test_another_failure_is_not_blamed_on_the_licence(agent, xcode, simulator):
    fault = {"stdout": "", "stderr": "A plugin failed to load.", "exit_code": 70, "hang": False}
    with standins.state("xcodebuild") as saved:
        saved["faults"] = [fault | {"words": ["-showsdks"]}]
    licence = examined(agent)[1]["licence"]
    assert "unknown" in licence["detail"] and "-runFirstLaunch" in licence["remediation"]
