"""What a Mac is like before anything has been set up on it."""

import shutil
import signal
import subprocess
import threading
from pathlib import Path

import psutil
import pytest

from amplifier_module_tool_device_debugger.core.processes import (
    ProcessId,
    StopPolicy,
    end_leftovers,
)
from support import reports, standins
from support.agent import eventually, store_root, texts
from support.screens import install_axe
from support.simulator import BUNDLE_ID, make_app
from support.xcode_phone import FOR_DEVICE, xcode_phone  # noqa: F401 (a fixture)
from support.xcode_project import XcodeProject

TEAM = (
    "    TEAM = {isa = XCBuildConfiguration; buildSettings = {DEVELOPMENT_TEAM = ABCDE12345; }; };"
)
LINKS = {"CFBundleURLTypes": [{"CFBundleURLSchemes": ["weather"]}]}
SHOWS_LINK = """
print('ready')
wait_for_file(link := Path.home() / 'tmp/url')
print('opened', link.read_text())
idle()
"""


@pytest.fixture
def iphone(simulators):
    """The newest iPhone, among simulators that are all shut down."""
    simulators.add("iPad (A16)", "Shutdown", kind="iPad-A16", lastUsedAt="2026-01-01T00:00:00Z")
    simulators.add("iPhone 16", "Shutdown", "iOS-18-6", "iPhone-16")
    return simulators.add("iPhone 17", "Shutdown")


def test_the_newest_iphone_is_booted_with_a_keyboard(agent, project, stand_ins, iphone):
    stand_ins.install("open")
    reply = agent.ok("launch", app_path=str(make_app(project)), ready="ready")
    assert reply["warnings"] == [f"iPhone 17 ({iphone.udid}) was not running, so it was booted."]
    assert iphone.get("hardware_keyboard")
    agent.ok("boot")
    assert stand_ins.calls("open") == [["-g", "-a", "Simulator"]]


def test_tests_run_on_the_newest_iphone(agent, project, stand_ins, iphone):
    xcode = XcodeProject(project, stand_ins)
    agent("test")
    assert f"platform=iOS Simulator,id={iphone.udid}" in xcode.runs("test")[0]


def test_a_charging_phone_is_chosen_only_if_the_project_can_be_signed(
    agent,
    project,
    stand_ins,
    iphone,
    xcode_phone,  # noqa: F811
):
    xcode = XcodeProject(project, stand_ins, "this does not compile")

    def destination():
        agent.fails("build_failed", "launch")
        argv = xcode.runs()[-1]
        return argv[argv.index("-destination") + 1].rpartition("=")[2]

    assert destination() == iphone.udid  # an identity, but no team
    xcode.set_targets({"Weather": "application"}, TEAM)
    assert destination() == xcode_phone.udid
    with standins.state("security") as keychain:
        keychain["identities"] = []
    assert destination() == iphone.udid


def test_a_built_app_goes_where_it_can_run_and_a_booted_simulator_wins(
    agent,
    project,
    iphone,
    xcode_phone,  # noqa: F811
):
    reply = agent.ok("launch", app_path=str(make_app(project)), ready="ready")
    assert reply["target"] == iphone.udid and "simulator build" in reply["warnings"][0]
    agent.ok("terminate")
    shutil.rmtree(store_root() / "projects")  # nothing is remembered
    assert agent.ok("launch", bundle_id=BUNDLE_ID, ready="ready")["target"] == iphone.udid


def test_derived_data_has_no_space(agent, project, stand_ins, simulator, tmp_path, monkeypatch):
    monkeypatch.delenv("XDG_CACHE_HOME", raising=False)
    xcode = XcodeProject(project, stand_ins)
    store = tmp_path / "Application Support"
    monkeypatch.setenv("DEVICE_DEBUGGER_HOME", str(store))
    folder = Path(agent.ok("build")["app_path"]).parents[3]
    assert " " not in str(folder)
    assert xcode.runs("-list")[0][-1] == str(folder / "SourcePackages")  # cloned only once

    # Where the first release kept it: that build serves until a source changes.
    earlier = store / "derived-data" / folder.name
    shutil.rmtree(folder)
    agent.ok("build", derived_data=str(earlier))
    assert not agent.ok("changes").get("needs_build")
    assert agent.ok("build")["app_path"].startswith(str(earlier)) and len(xcode.runs()) == 2

    xcode.edit("print('changed')")
    with xcode.state() as saved:
        saved["script_phase"] = "test -d $BUILD_DIR"
    assert agent.ok("build")["app_path"].startswith(str(folder))
    agent.fails("build_failed", "build", derived_data=str(earlier))
    agent.ok("prune", older_than_days=0, confirm=True)
    assert not folder.exists() and not earlier.exists()


def test_a_silent_death_waits_for_a_late_report(agent, project, simulator):
    folder, pid = reports.reports_folder(), project / "pid"

    def write_report():
        path = reports.simulator_path(simulator.udid)
        (folder / "Weather.ips").write_text(reports.ips(pid=int(pid.read_text()), path=path))

    simulator.launch(agent, f"print('ready'); wait_for_file({str(pid)!r}); os._exit(1)")
    late = threading.Timer(8, write_report)
    late.start()
    reply = agent("run", command=f"echo {simulator.pid_of()} > pid", settle_s=30)
    late.join()
    assert reply["verdict"] == "failed" and reply["crash"]["frames"][0]["symbol"] == "refresh"


def test_doctor_notices_axe_on_an_old_xcode_and_the_password_dialog(agent, stand_ins, simulator):
    install_axe(stand_ins)
    stand_ins.install("xcodebuild", "DevToolsSecurity")
    with standins.state("xcodebuild") as saved:
        saved.update(version="16.4", sdk="18.5")
    found = {c["name"]: c for c in agent.ok("doctor")["checks"] if c["status"] == "warn"}
    assert "Xcode 16" in found["axe"]["detail"]
    assert "iOS 18.5" in found["runtimes"]["detail"]
    assert "DevToolsSecurity -enable" in found["developer_tools"]["remediation"]

    with standins.state("xcodebuild") as saved:
        saved.clear()
    with standins.state("DevToolsSecurity") as saved:
        saved["is_enabled"] = True
    warned = {c["name"] for c in agent.ok("doctor")["checks"] if c["status"] != "ok"}
    assert not warned & {"axe", "runtimes", "developer_tools"}


def test_language_and_locale_reach_the_app(agent, project, simulator):
    app = make_app(project, "print('ready', *sys.argv[1:]); idle()")
    (app / "pt.lproj").mkdir()
    call = {"app_path": str(app), "args": ["-AppleLanguages", "(en)", "-x"], "ready": "ready"}
    reply = agent.ok("launch", language="pt_BR", locale="pt-BR", **call)
    assert texts(reply) == ["ready -x -AppleLanguages (pt-BR) -AppleLocale pt_BR"]
    assert "warnings" not in reply
    reply = agent.ok("restart", language="de")
    assert texts(reply) == ["ready -x -AppleLanguages (de) -AppleLocale pt_BR"]
    assert "no de localization (it has en, pt)" in reply["warnings"][-1]
    for wrong in ({"language": "German"}, {"language": "de) x"}, {"locale": "-x"}):
        agent.fails("invalid_input", "launch", **call, **wrong)
    assert (
        "language"
        in agent.fails("invalid_input", "launch", program="true", language="de")["summary"]
    )


@pytest.mark.parametrize("has_open_url", [True, False])
def test_open_url_on_a_phone(agent, xcode_phone, has_open_url):  # noqa: F811
    xcode_phone.change(has_open_url=has_open_url)
    xcode_phone.install(SHOWS_LINK, **LINKS)
    if not has_open_url:
        agent.fails("not_ready", "open_url", url="weather:oslo", target=xcode_phone.udid)
    agent.ok("launch", target=xcode_phone.udid, bundle_id=BUNDLE_ID, ready="ready")
    agent.ok("open_url", url="weather:oslo?a=1&b", settle_s=0)
    assert agent.ok("wait", match="opened", since=0)["line"][1] == "opened weather:oslo?a=1&b"


@pytest.mark.parametrize(("age_s", "is_ended"), [(0, True), (60, False)])
def test_a_leftover_whose_environment_is_hidden_is_known_by_its_start(age_s, is_ended):
    argv, options = ["sh", "-c", "env -i $0 600 >&- & echo $!; read x"], {"stdout": subprocess.PIPE}
    argv.append(shutil.which("sleep"))
    with subprocess.Popen(argv, stdin=subprocess.PIPE, start_new_session=True, **options) as shell:
        leader, child = ProcessId.of(shell.pid), psutil.Process(int(shell.stdout.readline()))
    leftover = ProcessId.of(child.pid)
    try:
        eventually(lambda: child.name() == "sleep" and not child.environ())
        recorded = ProcessId(leader.pid, leader.started - age_s)
        end_leftovers(recorded, StopPolicy(whole_group=True), "JOB", "c1234")
        assert leftover.is_alive() != is_ended
    finally:
        leftover.send(signal.SIGKILL)


def test_a_death_that_is_still_unexplained_says_that_a_report_may_come(agent, project, simulator):
    reports.reports_folder()
    simulator.launch(agent, f"print('ready'); wait_for_file({str(project / 'go')!r}); os._exit(1)")
    reply = agent("run", command="touch go", settle_s=30)
    assert reply["verdict"] == "inconclusive" and "may still come" in reply["error"]["hint"]
