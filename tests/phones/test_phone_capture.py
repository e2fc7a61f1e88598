"""Launching and capturing through the real pymobiledevice3, against a fake phone."""

import os
import signal
import time

import pytest

from support.agent import Agent, eventually, texts
from support.fakephone import logs
from support.fakephone.fixtures import png, worker_pids

APP = "com.example.weather"
UIKIT = "/System/Library/Frameworks/UIKit.framework/UIKit"


def captured(agent):
    return texts(agent.ok("logs", since=0, limit=1000, max_bytes=10**6))


def has_line(agent, part):
    return any(part in line for line in captured(agent))


@pytest.mark.parametrize("version", ["16.7.2", "18.5"])
def test_an_app_is_launched_heard_once_and_left_running(agent, usbmuxd, warm_worker, version):
    phone = usbmuxd.add_phone(version, clock_ahead_s=-3600)
    app = phone.add_app()
    namesake = phone.add_app("com.example.other").start()

    def speak(app):
        app.log("first", subsystem="com.example", category="net", level="Error")
        app.print("printed\n")
        app.nslog("both ways")
        namesake.log("another app with the same name")
        app.log("layout chatter", UIKIT, level="Debug")
        app.log("up")

    phone.on_launch = speak
    launched = agent.ok("launch", bundle_id=APP, args=["-x", "é"], env={"A": "1"}, ready="^up")

    assert launched["pid"] == app.pid and launched["target"] == phone.udid
    assert app.launched_with == (["-x", "é"], {"NSUnbufferedIO": "YES", "A": "1"})
    eventually(lambda: has_line(agent, "both ways"))
    assert sorted(line.rpartition("] ")[2] for line in captured(agent)) == [
        "both ways",
        "first",
        "printed",
        "up",
    ]
    assert texts(agent.ok("logs", since=0, level="error")) == ["[error] [com.example:net] first"]
    assert ("tunnel:com.apple.instruments.dtservicehub" in phone.used) == (version == "18.5")

    assert agent.ok("stop")["ended"][0]["app_running"] and app.pid
    assert "Terminated" in agent.ok("terminate")["summary"]
    assert app.pid is None and namesake.pid

    phone.on_launch = lambda app: None
    agent.ok("launch", bundle_id=APP, ready="")
    app.print("Fatal error: Index out of range\n")
    app.end(signal=signal.SIGKILL)
    row = eventually(lambda: [r for r in agent.ok("status")["captures"] if r["state"] == "exited"])
    assert row[0]["signal"] == "SIGKILL" and has_line(agent, "Index out of range")


def test_an_unplug_loses_no_line_leaves_a_gap_and_relaunches_nothing(agent, usbmuxd, warm_worker):
    phone = usbmuxd.add_phone("18.5", clock_ahead_s=-3600)
    app = phone.add_app()
    phone.on_launch = lambda app: app.log("up")
    pid = agent.ok("launch", bundle_id=APP, ready="up")["pid"]
    for number in range(500):
        app.log(f"line {number}")
    phone.unplug()

    eventually(lambda: has_line(agent, "gap: the device log channel dropped"))
    assert [t for t in captured(agent) if t.startswith("line")] == [f"line {n}" for n in range(500)]
    (row,) = agent.ok("status")["captures"]
    assert row["state"] == "running" and "app_running" not in row
    seen = {"operation": "wait", "match": "line 499", "since": 0}
    assert agent("run", steps=[seen], settle_s=0)["verdict"] == "inconclusive"
    assert "The device tier" in agent.fails("unsupported", "open_url", url="https://a.b")["summary"]
    assert "Plug it in" in agent.fails("not_ready", "screenshot")["error"]["hint"]

    phone.plug_in()
    eventually(lambda: has_line(agent, "end of gap"))
    # The phone's clock is an hour behind, which must not put this line before the window.
    waiting = agent.ok("logs")["cursor"]
    app.log("back")
    assert agent.ok("wait", match="^back", since=waiting)["line"][1] == "back"
    reply = agent("run", command="true", expect=[{"no_log": "boom"}], settle_s=0.1)
    assert reply["verdict"] == "inconclusive" and app.pid == pid
    phone.screen = png()
    agent.ok("screenshot")  # through a new tunnel


def test_attach_needs_no_disk_image_and_outlives_the_worker(agent, project, cold_phone):
    phone = cold_phone
    phone.has_image = False
    app = phone.add_app()
    other = Agent(project, owner="other")
    assert "not running" in other.fails("not_ready", "attach", bundle_id=APP)["summary"]
    assert APP in agent.fails("not_found", "attach", bundle_id=APP[:-1])["error"]["hint"]
    pid = app.start().pid

    assert "print" in agent.ok("attach", process="Weather")["warnings"][0]
    (worker,) = worker_pids()
    os.kill(worker, signal.SIGKILL)

    eventually(lambda: has_line(agent, "end of gap"))
    app.log("heard again")
    agent.ok("wait", match="heard again", since=0)
    assert app.pid == pid and len(worker_pids()) == 1


def test_an_old_relay_is_read_and_a_silent_one_restarted(agent, phone):
    phone.lacks.add("com.apple.os_trace_relay")
    agent.configure(quiet_s=2)
    agent.ok("attach", process="locationd")
    eventually(lambda: phone.log_readers)
    for text in ("one", "two\nlines"):
        phone.log(text, 57, "/usr/libexec/locationd", "/usr/libexec/locationd")
        agent.ok("wait", match=text.split()[-1], since=0)
    phone.log("locationd is only mentioned")

    eventually(lambda: has_line(agent, "end of gap"))
    assert [t for t in captured(agent) if "device-debugger" not in t] == ["one", "two", "lines"]


def test_records_are_read_across_any_break_and_nonsense_leaves_a_gap(agent, phone):
    agent.ok("attach", process="locationd")
    (wire,) = eventually(lambda: list(phone.log_readers))
    path = "/usr/libexec/locationd"
    first, second = (
        logs.trace_frame(logs.Entry(text, 57, path, path, time.time())) for text in ("one", "two")
    )
    phone.log_readers.pop(wire)  # so that nothing else is written into a record
    wire.send(first + second[:3])
    agent.ok("wait", match="one", since=0)
    wire.send(second[3:] + b"not a record")

    eventually(lambda: has_line(agent, "end of gap"))
    assert [t for t in captured(agent) if "device-debugger" not in t] == ["one", "two"]


def test_silence_proves_nothing_while_the_whole_phone_is_silent(agent, phone):
    phone.add_app()
    agent.ok("launch", bundle_id=APP, ready="")
    check = {"command": "true", "expect": [{"no_log": "boom"}], "settle_s": 0}

    reply = agent("run", **check)
    assert reply["verdict"] == "inconclusive" and has_line(agent, "may have stalled")

    with phone.chattering():
        assert agent.ok("run", **check)["verdict"] == "passed"


def test_a_refused_launch_names_its_cause(agent, phone):
    phone.add_app()

    def refusal(code="not_ready"):
        error = agent.fails(code, "launch", bundle_id=APP)["error"]
        return f"{error['message']} {error['hint']}"

    phone.launch_error = "Unable to launch because the device was not, or could not be, unlocked."
    assert "is locked" in refusal()
    phone.launch_error = "Its profile has not been explicitly trusted by the user."
    assert "VPN & Device Management" in refusal()
    phone.has_image = False
    assert "mount_ddi" in refusal()
    phone.developer_mode = False
    assert "enable_developer_mode" in refusal()
    phone.is_locked = True
    assert "Unlock" in refusal()
