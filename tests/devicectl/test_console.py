"""Launching and capturing through devicectl's console."""

import os
import shlex
import signal
import subprocess

import psutil
import pytest

from amplifier_module_tool_device_debugger.core.jobs.meta import JobMeta
from support.agent import eventually, is_alive, store_root, texts
from support.reports import ips
from support.simulator import BUNDLE_ID, IDLE_APP
from support.standins.devicectl.apps import crash_logs

ON_CUE = """
print('ready')
wait_for_file('tmp/go')
{}
idle()
"""


def lines(agent):
    return texts(agent.ok("logs", since=0, limit=1000))


def heard(agent, part):
    return eventually(lambda: [line for line in lines(agent) if part in line], 40)


def row(agent):
    return agent.ok("status")["captures"][0]


def ended(agent):
    return eventually(lambda: (now := row(agent))["state"] == "exited" and now, 40)


def crash(xcode_phone, pid):
    """With a report, for which the product would otherwise wait."""
    (crash_logs(xcode_phone.udid) / "Weather.ips").write_text(ips(pid=pid))
    os.kill(pid, signal.SIGKILL)


def test_print_and_os_log_are_heard_and_stop_leaves_the_app(agent, xcode_phone):
    code = "print(sys.argv[1:], len(os.environ['API_TOKEN'])); os_log('logged'); " + IDLE_APP
    reply = xcode_phone.launch(agent, code, args=["--console", "é"], env={"API_TOKEN": "s3cr3t-s3"})
    app = xcode_phone.app()
    assert reply["ok"] and reply["pid"] == app["pid"] and "warnings" not in reply
    heard(agent, "logged")
    said = {line.rpartition(":4242] ")[2] for line in lines(agent)}
    assert said == {"['--console', 'é'] 9", "logged", "ready"}
    assert "s3cr3t" not in str(xcode_phone.launches())

    assert agent.ok("stop")["ended"][0]["app_running"] is True
    assert is_alive(app["pid"]) and not is_alive(app["bridge"])
    assert "Terminated" in agent.ok("terminate")["summary"] and not is_alive(app["pid"])
    assert not list(store_root().glob("sockets/w*")), "nothing needed the worker"


def test_an_apps_words_are_never_taken_for_devicectls(agent, xcode_phone):
    words = [
        "ERROR: The application failed to launch. The device is locked",
        f"Launched application with {BUNDLE_ID} bundle identifier.",
        "App terminated due to signal 9.",
    ]
    reply = xcode_phone.launch(agent, f"print(*{words}, sep='\\n'); idle()", ready="signal 9")
    assert reply["ok"] and reply["state"] == "running" and lines(agent) == words


def test_an_unplug_keeps_the_lines_and_is_not_the_apps_end(agent, xcode_phone):
    xcode_phone.launch(agent)
    xcode_phone.change(connection="unavailable")
    heard(agent, "gap: the console")
    now = row(agent)
    assert lines(agent)[0] == "ready" and now["state"] == "running" and now["degraded"]


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL])
def test_a_supervisor_that_ends_takes_the_console_and_spares_the_app(agent, xcode_phone, how):
    xcode_phone.launch(agent)
    app = xcode_phone.app()
    psutil.Process(app["bridge"]).parent().send_signal(how)
    eventually(lambda: row(agent)["state"] != "running" and not is_alive(app["bridge"]))
    assert row(agent)["app_running"] is True and is_alive(app["pid"])


def test_a_refused_launch_names_its_cause(agent, xcode_phone):
    xcode_phone.change(is_locked=True)
    error = xcode_phone.launch(agent)["error"]
    assert error["code"] == "not_ready" and "is locked" in error["message"]

    untrusted = "its profile has not been explicitly trusted by the user"
    xcode_phone.xcode.fail("launch", "The application failed to launch.", untrusted, code=10002)
    xcode_phone.xcode.fail("launch")
    assert "Device Management" in xcode_phone.launch(agent)["error"]["hint"]
    assert "Segmentation fault" in xcode_phone.launch(agent)["summary"]


@pytest.mark.parametrize("console", ["usual", "terse"])
def test_a_crash_brings_its_signal_last_words_and_report(agent, xcode_phone, console):
    xcode_phone.change(console=console, lists_only_names=console == "terse")
    code = "sys.stderr.write('Weather/City.swift:12: Fatal error: Index out of range'); os.abort()"
    pid = xcode_phone.launch(agent, ON_CUE.format(code))["pid"]
    (crash_logs(xcode_phone.udid) / "Weather-1.ips").write_text(ips(pid=pid + 1))
    (crash_logs(xcode_phone.udid) / "Weather-2.ips").write_text(ips(pid=pid))
    xcode_phone.data("tmp/go").touch()
    assert ended(agent)["signal"] == "SIGABRT"
    crash = agent.ok("status")["crash"]
    assert crash["report"] == "Weather-2.ips" and crash["frames"][0]["symbol"] == "refresh"
    assert "Index out of range" in crash["message"]
    assert lines(agent) == ["ready", "Weather/City.swift:12: Fatal error: Index out of range"]


def test_a_closed_app_is_not_chased_nor_given_the_report_of_the_launch_before(agent, xcode_phone):
    app = xcode_phone.launch(agent)
    os.kill(app["pid"], signal.SIGKILL)  # for which no report is awaited
    folder = store_root() / "jobs" / app["capture"]
    meta = eventually(lambda: (now := JobMeta.load(folder)).state == "ended" and now)
    assert row(agent)["signal"] == "SIGKILL" and len(xcode_phone.launches()) == 1
    eventually(lambda: not list(store_root().glob("sockets/c*")))
    meta.facts["process"] = None  # as when it dies before the phone has listed it
    meta.save(folder)

    (crash_logs(xcode_phone.udid) / "Weather-1.ips").write_text(ips(time=meta.created - 20))
    assert "report" not in agent.ok("status")["crash"]
    (crash_logs(xcode_phone.udid) / "Weather-2.ips").write_text(ips(time=meta.created + 1))
    assert agent.ok("status")["crash"]["report"] == "Weather-2.ips"


def test_an_app_that_leaves_at_once_fails_its_launch(agent, xcode_phone):
    reply = xcode_phone.launch(agent, "print('no config'); sys.exit(3)")
    assert not reply["ok"] and reply["crash"]["exit_code"] == 3


def test_a_dropped_console_goes_on_in_the_device_log(agent, xcode_phone, usbmuxd, warm_worker):
    xcode_phone.cable(usbmuxd)
    code = ON_CUE.format("print('unheard'); os_log('still here', 'Error')")
    pid = xcode_phone.launch(agent, code)["pid"]
    os.kill(xcode_phone.app()["bridge"], signal.SIGKILL)
    heard(agent, "the device log channel is back")
    xcode_phone.data("tmp/go").touch()
    assert heard(agent, "still here") == ["[error] still here"]
    assert "gap: the console" in lines(agent)[1] and "unheard" not in lines(agent)
    assert "print" in row(agent)["degraded"] and row(agent)["pid"] == pid
    checked = agent("run", command="true", expect=[{"no_log": "oops"}], settle_s=0)
    assert checked["verdict"] == "inconclusive" and len(xcode_phone.launches()) == 1
    crash(xcode_phone, pid)
    ended(agent)


def test_with_the_device_log_each_line_comes_once(agent, xcode_phone, usbmuxd, warm_worker):
    xcode_phone.cable(usbmuxd)
    agent.configure(device_log=True)
    code = "nslog('both'); nslog('both'); print('ready'); os_log('detail', 'Debug'); idle()"
    assert xcode_phone.launch(agent, code, ready="detail")["ok"]
    heard(agent, "ready")
    said = sorted(line.rpartition(":4242] ")[2] for line in lines(agent))
    assert said == ["[debug] detail", "both", "both", "ready"]


def test_without_a_cable_the_device_log_gives_way_to_the_console(agent, xcode_phone):
    agent.configure(device_log=True)
    assert xcode_phone.launch(agent, "os_log('ready'); idle()")["ok"]
    assert "needs a cable" in lines(agent)[0]


def test_a_stalled_console_cannot_pass_for_a_quiet_app(agent, xcode_phone):
    pid = xcode_phone.launch(agent)["pid"]
    check = {"command": "true", "expect": [{"no_log": "oops"}], "settle_s": 0}
    xcode_phone.change(console="mute", connection="unavailable")
    assert agent("run", **check)["verdict"] == "inconclusive"
    xcode_phone.change(connection="connected")
    crash(xcode_phone, pid)
    assert agent("run", **check)["verdict"] == "failed"


@pytest.mark.parametrize("gone", ["app", "phone"])
def test_a_console_that_hangs_in_silence_is_found_out(agent, xcode_phone, gone):
    agent.configure(quiet_s=1)
    pid = xcode_phone.launch(agent)["pid"]
    bridge = xcode_phone.app()["bridge"]
    xcode_phone.change(console="mute", connection="unavailable" if gone == "phone" else "connected")
    if gone == "app":
        crash(xcode_phone, pid)
    heard(agent, "gap: the console")
    eventually(lambda: row(agent)["state"] == ("exited" if gone == "app" else "running"))
    assert not is_alive(bridge) and len(xcode_phone.launches()) == 1


def test_attach_needs_the_cable_and_restarts_nothing(agent, xcode_phone, usbmuxd, warm_worker):
    xcode_phone.install()
    reply = agent.fails("not_ready", "attach", bundle_id=BUNDLE_ID, target=xcode_phone.udid)
    assert "cable" in reply["error"]["hint"]
    app = xcode_phone.cable(usbmuxd).add_app().start()
    assert agent.ok("attach", bundle_id=BUNDLE_ID, target=xcode_phone.udid)["pid"] == app.pid
    app.log("already up")
    assert heard(agent, "already up") and not xcode_phone.launches()


def test_verify_passes_on_a_phone(agent, xcode_phone):
    xcode_phone.install(ON_CUE.format("os_log('refreshed')"))
    reply = agent.ok(
        "verify",
        target=xcode_phone.udid,
        bundle_id=BUNDLE_ID,
        ready="ready",
        command=shlex.join(["touch", str(xcode_phone.data("tmp/go"))]),
        expect=[{"log": "refreshed"}, {"no_log": "oops"}],
    )
    assert reply["verdict"] == "passed" and is_alive(xcode_phone.app()["pid"])


def test_an_app_that_something_else_starts_again_is_followed(agent, xcode_phone):
    pid = xcode_phone.launch(agent)["pid"]
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as successor:
        xcode_phone.change(apps={BUNDLE_ID: xcode_phone.app() | {"pid": successor.pid}})
        os.kill(pid, signal.SIGKILL)
        heard(agent, "following it")
        now = row(agent)
    assert now["pid"] == successor.pid and "something else" in now["degraded"]
    assert not any("signal 9" in line for line in lines(agent))
