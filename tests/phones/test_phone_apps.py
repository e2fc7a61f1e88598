"""Apps, their files, crashes, usage and location, through the real pymobiledevice3."""

import plistlib
import signal

import pytest

from support.agent import eventually
from support.reports import ips
from support.simulator import BUNDLE_ID, make_app

FOR_PHONES = {"CFBundleSupportedPlatforms": ["iPhoneOS"], "DTPlatformName": "iphoneos"}


def test_installing_and_its_failures(agent, project, phone):
    phone.add_app("com.apple.Maps", "Maps", ApplicationType="System")
    old = phone.add_app(BUNDLE_ID).start()
    built = make_app(project, CFBundleVersion="2", **FOR_PHONES)
    times = [file.stat().st_mtime_ns for file in built.iterdir()]
    assert [(row["bundle_id"], row["pid"]) for row in agent.ok("apps")["apps"]] == [
        (BUNDLE_ID, old.pid)
    ]

    agent.ok("install", app_path=built.name)  # the fake never finishes over a running app

    assert agent.ok("apps")["apps"][0]["build"] == "2" and old.pid is None
    assert [file.stat().st_mtime_ns for file in built.iterdir()] == times
    assert not any(phone.media.values())

    phone.install_error = ("ApplicationVerificationFailed", "No code signature found.")
    error = agent.fails("tool_failed", "launch", app_path=built.name)["error"]
    assert "No code signature" in error["message"] and "team" in error["hint"]

    phone.install_error, phone.on_install = None, phone.unplug
    assert "unplugged" in agent.fails("not_ready", "install", app_path=built.name)["summary"]
    phone.plug_in()

    agent.ok("uninstall", bundle_id=BUNDLE_ID, confirm=True)
    agent.fails("not_found", "uninstall", bundle_id=BUNDLE_ID, confirm=True)
    assert list(phone.apps) == ["com.apple.Maps"]


def test_a_container_is_listed_pulled_and_pushed(agent, project, phone):
    agent.configure(bundle_id=BUNDLE_ID)
    phone.add_app("com.apple.Maps", "Maps", ApplicationType="System")
    files, big = phone.add_app(BUNDLE_ID).files, bytes(range(256)) * 5000
    files |= {
        "/Documents/é/big.bin": big,
        "/Documents/empty": None,
        f"/Library/Preferences/{BUNDLE_ID}.plist": plistlib.dumps({"units": "metric"}),
    }

    listed = agent.ok("container", path="Documents")["files"]
    assert [row["path"] for row in listed] == [
        "Documents/empty/",
        "Documents/é/",
        "Documents/é/big.bin",
    ]
    agent.ok("container", action="pull", path="Documents", local_path="copy")
    assert (project / "copy/é/big.bin").read_bytes() == big and (project / "copy/empty").is_dir()
    agent.ok("container", action="pull", path="Documents/é/big.bin", local_path="one.bin")
    agent.ok("container", action="push", local_path="copy", path="tmp/again")
    assert files["/tmp/again/é/big.bin"] == (project / "one.bin").read_bytes() == big
    assert "metric" in str(agent.ok("container", action="defaults"))

    assert "/nowhere" in agent.fails("not_found", "container", path="nowhere")["summary"]
    agent.fails("not_found", "container", bundle_id="com.example.none")
    agent.fails("denied", "container", bundle_id="com.apple.Maps")
    agent.fails("unsupported", "container", what="app")


@pytest.mark.parametrize("version", ["16.7.2", "18.5"])
def test_location_usage_and_a_crash(agent, usbmuxd, warm_worker, version):
    phone = usbmuxd.add_phone(version)
    app = phone.add_app(BUNDLE_ID)
    phone.on_launch = lambda app: app.log("up")
    phone.crash_reports["/Retired/Weather-2020-01-01-000000.ips.synced"] = ips(time=1.6e9).encode()
    phone.crash_reports["/Analytics.txt"] = b"no report"
    agent.ok("launch", bundle_id=BUNDLE_ID, ready="up")

    for place in ((51.5, -0.12), (48.0, 2.0)):
        assert agent.ok("configure", location=f"{place[0]},{place[1]}")["warnings"]
        eventually(lambda place=place: phone.location == place)
    assert "12.5" in str(agent.ok("metrics", duration_s=1)) and phone.location
    agent.ok("configure", location="clear")
    eventually(lambda: phone.location is None)
    agent.fails("unsupported", "configure", appearance="dark")

    name = "Weather-2026-01-02-105909.ips"
    phone.unmoved_reports[f"/{name}"] = ips(pid=app.pid).encode()
    app.end(signal=signal.SIGSEGV)

    crash = eventually(lambda: agent.ok("status").get("crash"))
    assert (crash["report"], crash["signal"]) == (name, "SIGSEGV")
    assert crash["frames"][0]["symbol"] == "refresh"
    assert agent.ok("crashes", target=phone.udid)["count"] == 2
    agent.ok("crash_delete", target=phone.udid, name=name, confirm=True)
    assert f"/{name}" not in phone.crash_reports and len(phone.crash_reports) == 2
