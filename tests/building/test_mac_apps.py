"""A macOS scheme, built and run on the host tier. xcodebuild and log are stand-ins."""

import plistlib

import pytest

from support import debuggee, standins
from support.agent import eventually, texts
from support.reports import ips, reports_folder

APP = """
os_log('from the first moment', subsystem='com.example.weather')
print('ready', flush=True)
wait_for_file('go')
nslog('said twice')
os_log('another copy of the app', processID=1)
os_log('a helper', processID=2, processImagePath=sys.argv[0] + '-helper')
os_log('saved', level='Error')
wait_for_file('die')
os.abort()
"""


@pytest.fixture
def mac_app(xcode, stand_ins, monkeypatch):
    stand_ins.install("log")
    monkeypatch.setenv("STANDINS_UNIFIED_LOG", str(stand_ins.root / "mac.ndjson"))
    file = xcode.container / "project.pbxproj"
    file.write_text(file.read_text().replace("iphoneos", "macosx"))
    xcode.edit(APP)
    return xcode


def test_verify_builds_and_captures_a_mac_app(agent, mac_app, simulator):
    expect = [{"log": "saved"}, {"log": "said twice", "count": 1}, {"no_log": "another copy"}]
    reply = agent.ok("verify", ready="ready", command="touch go", expect=expect, settle_s=0.5)
    assert (reply["target"], reply["app"]["bundle_id"]) == ("host", "com.example.weather")
    lines = texts(agent.ok("logs", since=0))
    assert {"[com.example.weather] from the first moment", "a helper", "[error] saved"} < set(lines)
    assert ["platform=macOS" in argv for argv in mac_app.runs()] == [True]

    # The simulator is up, and must not answer in the Mac app's place.
    for operation, parameters in (
        ("tap", {"selector": "Save"}),
        ("ui_dump", {}),
        ("screenshot", {}),
    ):
        assert "host tier cannot" in agent.fails("unsupported", operation, **parameters)["summary"]
    agent.fails("mismatch", "launch", target=simulator.udid)

    path = "/Users/USER/*/Weather.app/Contents/MacOS/Weather"
    (reports_folder() / "Weather-1.ips").write_text(ips(pid=reply["pid"], path=path))
    crashed = agent.fails("verification_failed", "run", command="touch die", settle_s=5)
    assert crashed["verdict"] == "failed" and "Weather-1.ips" in str(crashed["crash"])


def test_a_mac_app_is_held_at_its_fault(agent, project, mac_app, stand_ins):
    contents = project / "Orders.app/Contents"
    (contents / "MacOS").mkdir(parents=True)
    debuggee.build(project).rename(contents / "MacOS/Orders")
    info = {"CFBundleIdentifier": "com.example.orders", "CFBundleExecutable": "Orders"}
    (contents / "Info.plist").write_bytes(plistlib.dumps(info))
    brief = agent.ok("debug_start", app_path="Orders.app")
    assert brief["source"]["line"] == debuggee.line_of("fault")
    assert stand_ins.calls("log")[0][-1] == 'processImagePath CONTAINS "/Orders.app/"'


def test_a_scheme_or_a_built_app_outranks_the_usual_target(agent, mac_app, simulator):
    agent.configure(target=simulator.udid)
    built = agent.ok("launch", scheme="Weather", ready="ready")
    path = agent.ok("build", scheme="Weather")["app_path"]
    again = agent.ok("launch", app_path=path, ready="ready")
    assert built["target"] == again["target"] == "host" and len(mac_app.runs()) == 1
    eventually(lambda: "first moment" in str(agent.ok("logs", since=0)))


def test_without_the_unified_log_absence_proves_nothing(agent, mac_app):
    with standins.state("log") as saved:
        saved["is_admin"] = False
    expect = [{"no_log": "saved"}]
    reply = agent("verify", ready="ready", command="touch go", expect=expect, settle_s=0.1)
    assert reply["verdict"] == "inconclusive" and "unified log" in reply["summary"]


def test_an_ios_scheme_is_not_built_for_the_host(agent, xcode):
    agent.fails("invalid_input", "launch", target="host", scheme="Weather")
    assert not xcode.runs()
