"""start_wda: building, starting, adopting and stopping a runner."""

import os
import signal
import threading
from pathlib import Path

import pytest

from support import standins
from support.agent import eventually, is_alive
from support.fakephone.ports import serve_ports
from support.screens import Screen, install_axe, widget
from support.standins.wda import Runner
from support.standins.wda.process import port_in

RUNNER = {"name": "WebDriverAgentRunner-Runner", "bundle_id": "com.example.wda.xctrunner"}
CANNOT_BACKGROUND = (
    "Failed to initialize for UI testing: Error Domain=com.apple.dt.xctest.ui-testing.error "
    'Code=10300 "Failed to background test runner within 30.0s."'
)


def runner_code(udid, is_simulator):
    return (
        f"sys.path.insert(0, {str(Path(standins.__file__).parents[2])!r})\n"
        f"from support.standins.wda.process import serve\nserve({udid!r}, {is_simulator})"
    )


def runner_pid():
    with standins.state("wda") as saved:
        return saved["pid"]


def doctor(agent):
    return [check for check in agent.ok("doctor")["checks"] if check["name"] == "webdriveragent"]


def xcodebuild_says(text, **fault):
    usual = {
        "words": ["test-without-building"],
        "stdout": text,
        "stderr": "",
        "hang": False,
        "exit_code": 65,
    }
    with standins.state("xcodebuild") as saved:
        saved["faults"] = [usual | fault]


@pytest.fixture
def checkout(agent, stand_ins):
    stand_ins.install("xcodebuild")
    (agent.project / "wda/WebDriverAgent.xcodeproj").mkdir(parents=True)
    agent.configure(wda_project="wda")


@pytest.fixture
def elsewhere(simulator):
    runner = Runner(simulator.udid, "26.5", is_simulator=True)
    yield runner
    runner.close()


def test_it_is_built_signed_and_stopped_on_a_phone(agent, bare_phone, checkout, stand_ins):
    assert "signing_team" in agent.fails("build_failed", "start_wda")["error"]["hint"]
    agent.configure(signing_team="ABCDE12345")
    started = agent.ok("start_wda")
    signed = "PRODUCT_BUNDLE_IDENTIFIER=dev.devicedebugger.abcde12345.WebDriverAgentRunner"
    assert signed in stand_ins.calls("xcodebuild")[-1] and started["version"] == "16.7.0"
    again = agent.ok("start_wda")
    assert again["job"] == started["job"] and "already up" in again["summary"]
    assert "Maps" in agent.ok("ui_dump")["outline"] and "warnings" not in started
    log = str(agent.ok("details", id=started["job"]))
    assert "ServerURLHere" in log and "hunter2" not in log
    agent.ok("start_wda", action="stop")
    assert not is_alive(runner_pid())
    assert "start_wda" in agent.fails("unsupported", "key", key="home")["error"]["hint"]


def test_an_installed_runner_is_started_and_its_death_shown(
    agent, bare_phone, xcode_phone, warm_worker
):
    assert "Clone" in agent.fails("not_found", "start_wda")["error"]["hint"]
    xcode_phone.install(runner_code(bare_phone.udid, False), **RUNNER)
    started = agent.ok("start_wda")  # only devicectl's side of the phone has the runner
    assert "devicectl started it" in started["warnings"][0]
    job = started["job"]
    bare_phone.unplug()
    assert "cable" in agent.fails("not_ready", "start_wda", timeout_s=30)["error"]["hint"]
    bare_phone.plug_in()
    os.kill(runner_pid(), signal.SIGKILL)
    eventually(lambda: job not in str(agent.ok("status")))
    reply = agent.fails("not_ready", "key", key="home")
    assert "has ended" in reply["summary"] and "signal 9" in reply["output"]


def test_a_call_that_joins_a_slow_start_falls_back_too(agent, bare_phone, xcode_phone, warm_worker):
    xcode_phone.install(runner_code(bare_phone.udid, False), **RUNNER)
    bare_phone.add_app(RUNNER["bundle_id"], RUNNER["name"])
    may_fail = threading.Event()
    bare_phone.on_launch = lambda app: may_fail.wait(60)
    bare_phone.automation_error = "Timed out while enabling automation mode."
    agent.fails("timeout", "start_wda", timeout_s=3)
    threading.Timer(1, may_fail.set).start()
    assert "devicectl started it" in agent.ok("start_wda")["warnings"][0]


def test_the_worker_starts_a_runner_that_xcode_27_cannot(agent, usbmuxd, xcode_phone, warm_worker):
    phone = usbmuxd.add_phone("18.5", has_image=False)
    app = phone.add_app(RUNNER["bundle_id"], RUNNER["name"])
    xcode_phone.install(f"print({CANNOT_BACKGROUND!r}); sys.exit(1)", **RUNNER)
    runner = Runner(phone.udid, "18.5", is_simulator=False)
    serve_ports(phone, lambda port: port == 8100 and app.pid and runner.server_port)
    reply = agent.fails("tool_failed", "start_wda")
    assert "10300" in reply["summary"] and "mount_ddi" in reply["error"]["hint"]

    phone.has_image = True
    assert "warnings" not in agent.ok("start_wda") and len(xcode_phone.launches()) == 1
    runner.close()


@pytest.mark.parametrize("version", ["16.7.2", "18.5"])
def test_without_xcode_the_worker_runs_an_installed_runner(
    agent, usbmuxd, warm_worker, stand_ins, version
):
    phone = usbmuxd.add_phone(version, has_image=False)
    app = phone.add_app(RUNNER["bundle_id"], RUNNER["name"])
    runner = Runner(phone.udid, version, is_simulator=False)
    runner.version = "9.15.3"
    serve_ports(phone, lambda port: port == 8100 and app.pid and runner.server_port)
    assert "mount_ddi" in agent.fails("not_ready", "start_wda")["error"]["hint"]
    phone.has_image = True

    started = agent.ok("start_wda")
    assert port_in(app.launched_with[1], is_simulator=False) == 8100
    assert "ignores USE_IP" in started["warnings"][0]
    eventually(lambda: "All tests" in str(agent.ok("details", id=started["job"])))
    agent.ok("start_wda", action="stop")
    assert app.pid is None

    runner.close()
    phone.automation_error = "Timed out while enabling automation mode."
    assert "Enable UI Automation" in agent.fails("not_ready", "start_wda")["error"]["hint"]


def test_a_runner_that_is_up_does_not_pass_for_the_one_being_built(on_phone, agent, checkout):
    assert "something else" in on_phone.started["warnings"][0]
    agent.fails("build_failed", "start_wda", path="wda")


def test_on_a_simulator_it_returns_to_the_app_and_gives_way_to_axe(
    agent, simulator, stand_ins, checkout
):
    install_axe(stand_ins)
    screen = Screen(agent, simulator, "wda")
    screen.show(widget("button", "Save"))
    pid = screen.launch()["pid"]
    assert "warnings" not in agent.ok("start_wda")
    assert "Save" in agent.ok("ui_dump")["outline"] and not stand_ins.calls("axe")
    os.kill(runner_pid(), signal.SIGKILL)
    assert "Save" in agent.ok("ui_dump")["outline"] and stand_ins.calls("axe")
    assert simulator.pid_of() == pid


def test_an_installed_runner_on_a_simulator_is_restarted_by_force(agent, simulator):
    simulator.install(runner_code(simulator.udid, True), **RUNNER)
    simulator.install(name="Twin", bundle_id="org.WebDriverAgentRunner.xctrunner")
    assert len(agent.fails("ambiguous", "start_wda")["candidates"]) == 2
    agent.fails("not_found", "start_wda", bundle_id="com.example.other")
    agent.ok("start_wda", bundle_id="com.example.wda")
    first = runner_pid()
    agent.ok("start_wda", force=True)
    assert not is_alive(first) and is_alive(runner_pid())


def test_a_runner_that_never_starts_shows_its_log_and_holds_nothing_up(agent, simulator, checkout):
    xcodebuild_says("Testing started\n", hang=True)
    eventually(
        lambda: "Testing" in agent.fails("timeout", "start_wda", timeout_s=1.5).get("output", "")
    )
    assert agent.ok("screenshot")["path"]
    assert "Testing" in agent.fails("not_ready", "ui_dump")["output"]
    assert [check["status"] for check in doctor(agent)] == ["warn"]


def test_a_phone_that_is_not_ready_is_explained(agent, bare_phone, checkout):
    for said, hang, remedy in [
        ("Timed out while enabling automation mode.", False, "Enable UI Automation"),
        ("its Developer App Certificate is not trusted", False, "Device Management"),
        ("Error: Unlock Test iPhone to Continue", True, "Unlock it"),
    ]:
        xcodebuild_says(said + "\n", hang=hang)
        assert remedy in agent.fails("not_ready", "start_wda", timeout_s=60)["error"]["hint"]
    bare_phone.unplug()
    assert "may still be up" in agent.ok("start_wda", action="stop")["summary"]


def test_wda_url_serves_only_the_target_that_it_is_on(agent, simulator, simulators, elsewhere):
    older, twin = simulators.add("Older", runtime="iOS-18-4"), simulators.add("Twin")
    Screen(agent, simulator, "wda").show(widget("button", "Save"))
    agent.configure(wda_url=elsewhere.url + "/")
    agent.fails("mismatch", "ui_dump", target=older.udid)
    agent.fails("mismatch", "start_wda", target=older.udid)
    assert twin.udid in agent.fails("ambiguous", "ui_dump", target=simulator.udid)["summary"]
    assert "adopted" in agent.ok("start_wda", target=simulator.udid)["summary"]
    assert "Save" in agent.ok("ui_dump", target=simulator.udid)["outline"]
    agent.fails("ambiguous", "ui_dump", target=twin.udid)
    assert [check["status"] for check in doctor(agent)] == ["ok"]


def test_a_url_where_nothing_answers_is_not_adopted(agent, simulator, elsewhere):
    elsewhere.close()
    assert elsewhere.url in agent.fails("not_ready", "start_wda", wda_url=elsewhere.url)["summary"]
    assert "jobs" not in agent.ok("status")


@pytest.mark.parametrize(
    ("parameters", "cause"),
    [
        ({"wda_url": "localhost:8100"}, "scheme"),
        ({"wda_url": "http://127.0.0.1:81000"}, "port"),
        ({"wda_url": "http://127.0.0.1:1", "path": "x"}, "do not apply"),
        ({"action": "stop", "force": True}, "only target"),
    ],
)
def test_bad_input_is_named(agent, parameters, cause):
    assert cause in agent.fails("invalid_input", "start_wda", **parameters)["summary"]
