"""doctor's checks of phones and signing."""

import plistlib
from datetime import UTC, datetime, timedelta
from pathlib import Path

from amplifier_module_tool_device_debugger.tools.usb import read_sysfs
from support import standins
from support.agent import store_root
from support.standins.devicectl.world import Xcode

UDID = "00008120-000A1B2C3D4E5F60"


def examine(agent):
    """Whether the tier is ready, and its worst check of each name."""
    reply = agent.ok("doctor")
    checks = [check for check in reversed(reply["checks"]) if check.get("tier") == "device"]
    return reply["tiers"]["device"], {check["name"]: check for check in checks}


def profile(bundle_id, days, **more):
    return {
        "Entitlements": {"application-identifier": f"TEAM123456.{bundle_id}"},
        "ExpirationDate": datetime.now(UTC).replace(tzinfo=None) + timedelta(days=days),
        "ProvisionedDevices": [UDID],
        **more,
    }


def test_with_no_phone_it_names_the_hubs_or_the_phone_that_usb_sees(agent, stand_ins):
    stand_ins.install("system_profiler")
    hub = {"_name": "USB2.0 Hub", "vendor_id": "0x05e3  (Genesys Logic, Inc.)"}
    with standins.state("system_profiler") as reports:
        reports["SPUSBDataType"] = [{"_name": "USB31Bus", "_items": [hub]}]

    is_ready, checks = examine(agent)
    assert not is_ready and checks["usbmuxd"]["status"] == "warn"
    assert "1 hub: USB2.0 Hub" in checks["phone"]["detail"]

    phone = {
        "_name": "iPhone",
        "USBDeviceKeyVendorID": "0x05ac",
        "USBDeviceKeyProductID": "0x12a8",
        "USBDeviceKeySerialNumber": UDID.replace("-", ""),
    }
    with standins.state("system_profiler") as reports:
        reports.clear()
        reports["SPUSBHostDataType"] = [{"_name": "USB 3.1 Bus", "_items": [phone]}]
    assert f"iPhone ({UDID})" in examine(agent)[1]["phone"]["detail"]
    assert not list(store_root().glob("jobs/*"))


def test_linux_usb_is_read_from_sysfs(tmp_path):
    devices = {
        "usb1": {"product": "xHCI", "bDeviceClass": "09"},
        "1-2": {"product": "Dock", "bDeviceClass": "09"},
        "1-2.1": {"idVendor": "05ac", "idProduct": "12a8", "serial": UDID.replace("-", "")},
        "1-2:1.0": {},
    }
    for port, files in devices.items():
        (tmp_path / "usb" / port).mkdir(parents=True)
        for name, text in files.items():
            (tmp_path / "usb" / port / name).write_text(f"{text}\n")

    found = [(one.parent, one.is_hub, one.udid) for one in read_sysfs(tmp_path / "usb")]

    assert found == [("xHCI", True, None), ("Dock", False, UDID)]


def test_each_obstacle_on_a_phone_is_a_check_with_a_remedy(agent, usbmuxd, phone):
    phone.profiles = [profile("com.example.free", 1, TimeToLive=7)]
    is_ready, checks = examine(agent)
    assert is_ready and "the image for 16.7" in checks["disk_image"]["detail"]
    assert checks["profiles"]["status"] == "warn" and "7 days" in checks["profiles"]["detail"]

    phone.developer_mode = phone.has_image = False
    is_ready, checks = examine(agent)
    assert not is_ready and "enable_developer_mode" in checks["developer_mode"]["remediation"]
    assert "mount_ddi" in checks["disk_image"]["remediation"]

    phone.is_locked = True
    assert examine(agent)[1]["lock"]["status"] == "fail"
    phone.trust = "pending"  # its pair record is stale, and doctor must not pair
    assert "not paired" in examine(agent)[1]["pairing"]["detail"]


def test_with_xcode_no_worker_is_needed_and_one_good_phone_is_enough(agent, usbmuxd, stand_ins):
    xcode = Xcode(stand_ins)
    xcode.add_device(UDID, has_image=False)
    usbmuxd.add_phone(name="New", pair_record=None)

    is_ready, checks = examine(agent)
    assert is_ready and checks["pairing"]["status"] == "warn"
    assert checks["disk_image"]["status"] == "ok" and not list(store_root().glob("jobs/*"))

    xcode.change(UDID, is_locked=True)
    assert not examine(agent)[0]


def test_identities_and_the_newest_profile_of_the_app(agent, stand_ins):
    stand_ins.install("security")
    folder = Path.home() / "Library/Developer/Xcode/UserData/Provisioning Profiles"
    folder.mkdir(parents=True)
    (folder / "broken.mobileprovision").write_bytes(b"<?xml broken </plist>")
    for name, app, days in (("a", "mine", -3), ("b", "mine", 5), ("c", "other", -1)):
        signed = b"0\x82" + plistlib.dumps(profile(f"com.example.{app}", days)) + b"\xa0"
        (folder / f"{name}.mobileprovision").write_bytes(signed)
    with standins.state("security") as keychain:
        keychain["identities"] = ['"Apple Development: A (X1)" (CSSMERR_TP_CERT_REVOKED)']

    checks = examine(agent)[1]
    assert checks["signing"]["status"] == "warn"
    assert "com.example.other expired" in checks["profiles"]["detail"]
    assert "mine" not in checks["profiles"]["detail"]

    agent.configure(bundle_id="com.example.mine")
    with standins.state("security") as keychain:
        keychain["identities"].append('"Apple Development: A (X2)"')
    checks = examine(agent)[1]
    assert (checks["signing"]["status"], checks["profiles"]["status"]) == ("ok", "ok")
