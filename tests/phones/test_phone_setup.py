"""Addressing a phone, pairing, Developer Mode and the disk image."""

import plistlib

import pytest

from support.agent import store_root
from support.fakephone.fixtures import png
from support.needs import need_program
from support.standins.devicectl.world import Xcode

UDID = "00008120-000A1B2C3D4E5F60"


def cache_images(home):
    """Where the library keeps what it has downloaded, so that it downloads nothing."""
    home = home / ".pymobiledevice3"
    old = home / "Xcode.app/Contents/Developer/Platforms/iPhoneOS.platform/DeviceSupport/16.7"
    new = home / "Xcode_iOS_DDI_Personalized"
    files = {
        old / "DeveloperDiskImage.dmg": b"image",
        old / "DeveloperDiskImage.dmg.signature": b"signature",
        new / "Image.dmg": b"image",
        new / "Image.trustcache": b"trust",
        new / "BuildManifest.plist": plistlib.dumps({"ProductBuildVersion": "27A5228h"}),
    }
    for file, data in files.items():
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(data)


@pytest.mark.parametrize("json_version", [2, 5])
def test_every_name_of_a_phone_resolves_to_its_udid(agent, stand_ins, json_version):
    xcode = Xcode(stand_ins, json_version)
    known = xcode.add_device(UDID, name="Anna’s iPhone", is_locked=True, developer_mode=False)
    xcode.add_device("00008120-0000000000000002", name="Other")
    names = ("anna's iphone", UDID.lower(), known["ecid"], hex(known["ecid"]), known["identifier"])

    for name in names[: 5 if json_version == 2 else 1]:
        reply = agent.ok("device_info", target=name)
        assert (reply["target"], reply["locked"], reply["developer_mode"]) == (UDID, True, False)

    addressed = {
        argv[argv.index("--device") + 1]
        for argv in stand_ins.calls("devicectl")
        if "--device" in argv
    }
    assert addressed == {UDID} and not list(store_root().glob("jobs/*"))
    assert "cable" in agent.fails("not_ready", "screenshot", target=UDID)["error"]["hint"]


def test_two_phones_with_one_name_are_never_guessed_between(agent, usbmuxd, warm_worker):
    meant, other = usbmuxd.add_phone(has_image=False), usbmuxd.add_phone()
    usbmuxd.phones.reverse()  # so that it is not the first device

    for named in ({}, {"target": "Test iPhone"}):
        candidates = agent.fails("ambiguous", "device_info", **named)["candidates"]
        assert {row["id"] for row in candidates} == {meant.udid, other.udid}
    assert not list(store_root().glob("jobs/*"))

    assert agent.ok("device_info", target=meant.ecid)["ddi_mounted"] is False
    assert meant.used and not other.used


def test_pairing_never_waits_for_the_user(agent, phone, warm_worker):
    need_program("openssl")
    phone.pair_record, phone.trust, phone.is_locked = None, "pending", True

    assert "is locked" in agent.fails("not_ready", "device_info")["summary"]
    phone.is_locked = False
    assert "Tap Trust" in agent.fails("not_ready", "device_info")["error"]["hint"]
    phone.trust = "denied"
    assert "Unplug it" in agent.fails("denied", "device_info")["error"]["hint"]
    phone.trust = "trusted"

    assert agent.ok("device_info")["battery_percent"] == 81 and phone.pair_record
    (record,) = warm_worker.home.rglob(f"{phone.udid}.plist")
    assert record.stat().st_mode & 0o077 == 0
    record.unlink()


@pytest.mark.parametrize("version", ["16.7.2", "18.5"])
def test_from_a_new_phone_to_a_screenshot(agent, usbmuxd, warm_worker, version):
    cache_images(warm_worker.home)
    phone = usbmuxd.add_phone(
        version, developer_mode=False, has_image=False, has_passcode=True, screen=png()
    )
    assert "Developer Mode off" in agent.fails("not_ready", "mount_ddi")["summary"]
    agent.fails("denied", "enable_developer_mode")

    refusal = agent.fails("denied", "enable_developer_mode", confirm=True)
    assert "passcode" in refusal["summary"] and phone.is_switch_revealed
    phone.has_passcode = False
    assert agent.ok("enable_developer_mode", confirm=True)["changed"]
    assert phone.developer_mode is True
    assert not agent.ok("enable_developer_mode", confirm=True)["changed"]

    assert "mount_ddi" in agent.fails("not_ready", "screenshot")["error"]["hint"]
    assert agent.ok("mount_ddi")["changed"] and not agent.ok("mount_ddi")["changed"]
    assert agent.ok("screenshot")["scale"] == 3


def test_before_17_4_only_the_tunnel_is_missing(agent, usbmuxd, warm_worker):
    usbmuxd.add_phone("17.2")

    assert "17.4" in agent.ok("device_info")["warnings"][0]
    assert "17.4" in agent.fails("unsupported", "screenshot")["error"]["hint"]


def test_devicectl_failures_are_read_to_their_cause(agent, stand_ins):
    xcode = Xcode(stand_ins)
    xcode.add_device(UDID)

    xcode.fail("details", "The operation failed.", "The device is passcode locked.")
    assert "is locked" in agent.fails("not_ready", "device_info")["summary"]
    xcode.fail("details", "Something new went wrong.")
    assert "Something new" in agent.fails("tool_failed", "device_info")["summary"]
    xcode.fail("details", hang=True)
    agent.fails("timeout", "device_info", timeout_s=1.5)
    xcode.fail("lockState", "The capability is not supported by this device.", code=1001)
    assert "locked" not in agent.ok("device_info")
