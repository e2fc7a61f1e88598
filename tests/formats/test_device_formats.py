"""What simctl, devicectl, system_profiler and the system logs print."""

import json
import plistlib

import pytest

from amplifier_module_tool_device_debugger.targets.simulator.capture import OutputFile
from amplifier_module_tool_device_debugger.targets.source import NSLogDeduplicator
from amplifier_module_tool_device_debugger.tools.devicectl.apps import (
    process_of,
    read_app,
    read_process,
)
from amplifier_module_tool_device_debugger.tools.devicectl.devices import read_devices
from amplifier_module_tool_device_debugger.tools.devicectl.runner import read_envelope
from amplifier_module_tool_device_debugger.tools.phone import read_record
from amplifier_module_tool_device_debugger.tools.simctl.apps import parse_apps
from amplifier_module_tool_device_debugger.tools.simctl.inventory import parse_inventory
from amplifier_module_tool_device_debugger.tools.unified_log import LogParser
from amplifier_module_tool_device_debugger.tools.usb import devices_on, read_buses

UUID = "0A1B2C3D-0000-4000-8000-00000000ABCD"
PHONE = "00008120-000000000000BEEF"
RUNTIME = "com.apple.CoreSimulator.SimRuntime.iOS-12-1"
GONE = "runtime profile not found"
APPS = """\
{
    "com.example.ferry" =     {
        ApplicationType = User;
        CFBundleDisplayName = "F\\U00e4hre";
        CFBundleExecutable = Ferry;
        CFBundleIdentifier = "com.example.ferry";
        CFBundleVersion = 12;
        GroupContainers =         {
            "group.com.example.ferry" = "file:///data/Shared/AppGroup/0A/";
        };
        Path = "/data/Bundle/Application/0B/Ferry.app";
        SBAppTags =         (
        );
    };
}
"""


@pytest.mark.parametrize(
    ("key", "availability", "problem"),
    [
        ("iOS 12.1", {"availability": "(available)"}, None),
        (RUNTIME, {"availability": f"(unavailable, {GONE})"}, GONE),
        (RUNTIME, {"isAvailable": True}, None),
        (RUNTIME, {"isAvailable": False, "availabilityError": GONE}, GONE),
    ],
)
def test_simulators_as_each_xcode_lists_them(key, availability, problem):
    entry = {"state": "Shutdown", "name": "iPhone X", "udid": UUID, **availability}
    [found] = parse_inventory(json.dumps({"devices": {key: [entry]}})).simulators
    assert (found.udid, found.name, found.state) == (UUID, "iPhone X", "Shutdown")
    assert (found.os, found.problem) == ("iOS 12.1", problem)


def test_two_builds_of_a_runtime_share_an_identifier():
    runtime = {"identifier": RUNTIME, "name": "iOS 12.1", "version": "12.1", "isAvailable": True}
    listed = {"runtimes": [runtime | {"buildversion": build} for build in ("16B91", "16B92")]}
    found = parse_inventory(json.dumps(listed)).runtimes
    assert [(r.version, r.build) for r in found] == [("12.1", "16B91"), ("12.1", "16B92")]


@pytest.mark.parametrize(
    "text", [APPS, "\n".join(["{", *APPS.splitlines()[2:-2], "}"])], ids=["listapps", "appinfo"]
)
def test_a_simulators_app(text):
    [app] = parse_apps(text)
    assert (app.bundle_id, app.kind, app.name) == ("com.example.ferry", "User", "Fähre")
    assert (app.build, app.executable, len(app.groups)) == ("12", "Ferry", 1)


def test_appinfo_names_even_an_app_that_is_not_installed():
    assert parse_apps('{\n  CFBundleIdentifier = "org.a";\n  GroupContainers = {\n  };\n}\n') == []


def records_in(text):
    return list(filter(None, map(LogParser().parse, text.encode().splitlines())))


def test_the_ndjson_log_style():
    event = {"eventType": "logEvent", "eventMessage": "late", "messageType": "Error"}
    event |= {"subsystem": "com.example.ferry", "category": "net", "processID": 412}
    event |= {"timestamp": "2001-09-09 03:46:40.500000+0200", "processImagePath": "/F.app/Ferry"}
    lines = [event | {"eventType": "activityCreateEvent"}, event, {"count": 2, "finished": 1}]
    [record] = records_in("\n".join(map(json.dumps, lines)))
    assert record.text == "[error] [com.example.ferry:net] late"
    assert (record.pid, record.time, record.process_path) == (412, 1e9 + 0.5, "/F.app/Ferry")


def test_the_compact_log_style():
    fault, debug = records_in(
        "Timestamp               Ty Process[PID:TID]\n"
        "2026-03-04 09:10:11.120 F  Ferry[412:1a2b] [com.example.ferry:hull] a leak\n"
        "2026-03-04 09:10:11.121 Db Ferry Widget[413:1a2c] drawn\n"
    )
    assert (fault.text, fault.pid) == ("[fault] [com.example.ferry:hull] a leak", 412)
    assert (debug.text, debug.process_path) == ("[debug] drawn", "Ferry Widget")


def test_the_syslog_style_keeps_continuation_lines():
    head = "2026-03-04 09:10:11.120000+0100  localhost Ferry[412]: (Engine)"
    found = records_in(f"{head} stops:\n  Oban\n")
    assert [(r.pid, r.text) for r in found] == [(412, "stops:"), (412, "  Oban")]


def test_a_line_mirrored_to_stderr_answers_for_one_record(tmp_path):
    (tmp_path / "err").write_text("2026-03-04 09:10:11.120000+0100 Ferry[412:6699] cast off\n")
    echoes = NSLogDeduplicator(OutputFile("err", tmp_path, tmp_path).read)
    [record] = records_in('{"eventMessage": "cast off"}')
    assert [echoes.has(record, is_nslog=False) for _ in range(2)] == [True, False]


@pytest.mark.parametrize(("origin", "sender"), [("Ferry(Engine)", "Engine"), ("Ferry", None)])
def test_a_phones_syslog(origin, sender):
    record = read_record(f"\0Mar  4 09:10:11 Phone {origin}[412] <Warning>: stops:\n  Oban\n")
    assert (record.process, record.sender, record.pid) == ("Ferry", sender, 412)
    assert (record.level, record.message) == ("Warning", "stops:\n  Oban")


def error(domain, code, text, inner=None):
    facts = {"NSLocalizedDescription": {"string": text}}
    facts |= {"NSUnderlyingError": inner} if inner else {}
    return {"error": {"code": code, "domain": domain, "userInfo": facts}}


LOCKED = error("FBSOpenApplicationErrorDomain", 7, "The device was not, or could not be, unlocked.")


@pytest.mark.parametrize(
    ("code", "inner", "codes", "cause"),
    [
        (10002, LOCKED, [10002, 7], "locked"),
        (1000, None, [1000], "absent"),
        (1001, None, [1001], "no_service"),
    ],
)
def test_a_devicectl_failure(code, inner, codes, cause):
    document = error("com.apple.dt.CoreDeviceError", code, "It failed.", inner)
    data = json.dumps(document | {"info": {"jsonVersion": 2, "outcome": "failed"}}).encode()
    envelope = read_envelope(data)
    assert not envelope.succeeded and [link.code for link in envelope.errors] == codes
    assert envelope.fault("The phone").cause == cause
    assert read_envelope(data[:-5]) is None


HARDWARE = {"udid": PHONE, "ecid": 48879, "platform": "iOS", "reality": "physical"}
LINK = {"pairingState": "paired", "transportType": "wired"}
BEFORE_JSON_5 = {
    "hardwareProperties": HARDWARE,
    "connectionProperties": LINK | {"tunnelState": "disconnected"},
    "deviceProperties": {"name": "Deck", "osVersionNumber": "18.3", "osBuildUpdate": "22D60"}
    | {"developerModeStatus": "enabled"},
}
JSON_5 = {
    "hardware": HARDWARE,
    "connection": LINK | {"state": "disconnected"},
    "state": {"name": "Deck", "developerModeStatus": {"enabled": {"mode": 1}}},
    "software": {
        "osVersionNumber": {"components": [18, 3], "stringValue": "18.3"},
        "osBuildVersions": {"buildVersion": {"name": "22D60"}},
    },
}


@pytest.mark.parametrize("record", [BEFORE_JSON_5, {"properties": JSON_5}])
def test_a_phone_in_both_of_devicectls_layouts(record):
    [phone] = read_devices({"devices": [record | {"identifier": UUID}]})
    assert (phone.identifier, phone.udid, phone.ecid, phone.name) == (UUID, PHONE, 48879, "Deck")
    assert (phone.os_version, phone.os_build, phone.developer_mode) == ("18.3", "22D60", "enabled")
    assert (phone.pairing_state, phone.transport) == ("paired", "wired")
    assert phone.connection_state == "disconnected" and phone.is_phone


def test_watches_and_simulators_are_not_phones():
    kinds = [HARDWARE | {"platform": "watchOS"}, HARDWARE | {"reality": "simulated"}]
    found = read_devices(
        {"devices": [{"identifier": UUID, "hardwareProperties": k} for k in kinds]}
    )
    assert [(d.is_phone, d.is_simulator) for d in found] == [(False, False), (False, True)]


def test_a_phones_process_is_matched_to_its_app():
    folder = "file:///private/var/containers/Bundle/Application/0A/Night%20Ferry.app/"
    app = read_app({"bundleIdentifier": "com.example.ferry", "version": "2.1", "url": folder})
    assert (app.bundle_id, app.version) == ("com.example.ferry", "2.1")
    assert app.path.name == "Night Ferry.app"
    running = {1: "file:///sbin/launchd", 412: f"{folder}Ferry"}
    listed = [read_process({"processIdentifier": p, "executable": e}) for p, e in running.items()]
    assert process_of(app.path, listed).pid == 412


def test_a_phone_behind_a_hub_and_an_empty_usb_bus():
    apple = {"vendor_id": "apple_vendor_id", "serial_num": PHONE.replace("-", "")}
    phone = apple | {"_name": "iPhone", "product_id": "0x12a8"}
    keyboard = apple | {"_name": "Keyboard", "product_id": "0x0273", "Built-in_Device": "Yes"}
    hub = {"_name": "USB2.0 Hub", "vendor_id": "0x05e3", "product_id": "0x0610", "_items": [phone]}
    buses = [{"_name": "USB30Bus", "_items": [keyboard, hub]}, {"_name": "USB31Bus"}]
    used, empty = read_buses(plistlib.dumps([{"_dataType": "SPUSBDataType", "_items": buses}]))
    assert [(d.name, d.parent, d.is_hub, d.udid) for d in devices_on(used)] == [
        ("Keyboard", "USB30Bus", False, None),
        ("USB2.0 Hub", "USB30Bus", True, None),
        ("iPhone", "USB2.0 Hub", False, PHONE),
    ]
    assert not list(devices_on(empty))
