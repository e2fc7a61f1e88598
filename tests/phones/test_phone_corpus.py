"""What devicectl, system_profiler and a phone's syslog really print."""

import re
from collections import Counter
from dataclasses import asdict

import pytest

from amplifier_module_tool_device_debugger.core.text import decode_saved
from amplifier_module_tool_device_debugger.tools import usb
from amplifier_module_tool_device_debugger.tools.devicectl.devices import read_device, read_devices
from amplifier_module_tool_device_debugger.tools.devicectl.runner import read_envelope
from amplifier_module_tool_device_debugger.tools.phone import read_record
from support.needs import corpus_cases

CAUSES = {
    "device locked": "locked",
    "device not found": "absent",
    "capability not supported by this device": "no_service",
}


def like(expected, found):
    """Of what was found, the part that the expectation speaks of."""
    return {key: found.get(key) for key in expected}


@pytest.mark.parametrize(("path", "entry"), corpus_cases("devicectl"))
def test_devicectl_envelopes(path, entry):
    expect, envelope = entry["expect"], read_envelope(path.read_bytes())

    assert envelope.succeeded == (expect["outcome"] == "success")
    assert envelope.info.get("jsonVersion") == expect["json_version"]
    links = [{"domain": link.domain, "code": link.code, **link.texts} for link in envelope.errors]
    chain = expect.get("error_chain", [])
    assert [like(*pair) for pair in zip(chain, links, strict=True)] == chain
    if chain:
        assert envelope.fault("The phone").cause == CAUSES[expect["cause"]]
    assert read_envelope(path.read_bytes()[:200]) is None


@pytest.mark.parametrize(
    ("path", "entry"), corpus_cases("devicectl", lambda e: {"devices", "device"} & set(e["expect"]))
)
def test_devicectl_devices(path, entry):
    expect, result = entry["expect"], read_envelope(path.read_bytes()).result
    devices = read_devices(result) if "devices" in expect else [read_device(result)]
    wanted = expect["devices"] if "devices" in expect else [expect["device"]]
    wanted = [{key: each[key] for key in each if key != "boot_state"} for each in wanted]  # unused

    assert [like(w, asdict(d)) for w, d in zip(wanted, devices, strict=True)] == wanted
    if "devices" in expect:
        assert sum(device.is_phone for device in devices) == expect["physical_ios_count"]
        assert sum(device.is_simulator for device in devices) == expect["simulator_count"]


@pytest.mark.parametrize(("path", "entry"), corpus_cases("usb"))
def test_usb_reports(path, entry):
    expect, buses = entry["expect"], usb.read_buses(path.read_bytes())
    devices = [device for bus in buses for device in usb.devices_on(bus)]

    assert (len(buses), len(devices)) == (expect["bus_count"], expect["usb_device_count_with_hubs"])
    assert [(d.name, d.product, d.serial, d.parent, d.udid) for d in devices if d.udid] == [
        tuple(row[key] for key in ("name", "product_id", "serial_num", "parent", "udid"))
        for row in expect["apple_mobile_devices"]
    ]


@pytest.mark.parametrize(
    ("path", "entry"), corpus_cases("logs", lambda e: e["file"].startswith("device-syslog"))
)
def test_device_syslog(path, entry):
    # The relay frames each record. A saved log has lost that, so each runs up to the next date.
    pieces = re.split(r"(?m)^(?=\0?\w{3} [ \d]\d \d\d:\d\d:)", decode_saved(path.read_bytes()))
    expect, records = entry["expect"], list(filter(None, map(read_record, pieces)))

    assert len(records) == expect["record_count"]
    assert sum(record.message.count("\n") + 1 for record in records) == expect["line_count"]
    if "levels" in expect:
        assert Counter(record.level for record in records) == expect["levels"]
    for sample in expect["samples"]:
        assert like(sample, asdict(records[sample["index"]]) | {"index": sample["index"]}) == sample
