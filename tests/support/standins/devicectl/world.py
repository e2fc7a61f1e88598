"""What the subcommands share: the devices that Xcode knows, and how devicectl fails."""

import contextlib
import sys
import uuid
from dataclasses import dataclass

from support import standins


@dataclass
class Invocation:
    options: dict
    operands: list


class Failure(Exception):
    """A CoreDevice error. Each text after the first is that of a nested error."""

    def __init__(self, code, *texts):
        self.code = code
        self.texts = texts

    def to_json(self, depth=0):
        facts = {"NSLocalizedDescription": {"string": self.texts[depth]}}
        if depth + 1 < len(self.texts):
            facts["NSUnderlyingError"] = {"error": self.to_json(depth + 1)}
        domain = "FBSOpenApplicationErrorDomain" if depth else "com.apple.dt.CoreDeviceError"
        return {"domain": domain, "code": 1 if depth else self.code, "userInfo": facts}


def need(condition, why="undocumented arguments"):
    if not condition:
        standins.reject(sys.argv[1:], why)


@contextlib.contextmanager
def device(invocation):
    """One phone's saved state. Everything else waits meanwhile, so do not block in here."""
    udid = invocation.options["--device"]
    with standins.state("devicectl") as world:
        devices = world.get("devices", [])
        # The real tool takes these too, and would pick among namesakes.
        need(all(udid != one["name"] for one in devices), "a name instead of the UDID")
        found = [d for d in devices if d["udid"] == udid and d["connection"] != "unavailable"]
        if not found:
            raise Failure(1000, "The specified device was not found.")
        yield found[0]


def record(found, json_version):
    """As `list devices` and `info details` give it. JSON 5 comes without its deprecated fields."""
    hardware = {
        "udid": found["udid"],
        "ecid": found["ecid"],
        "platform": found["platform"],
        "marketingName": found["model"],
        "reality": found["reality"],
    }
    connection = {"pairingState": found["pairing"]}
    if found["connection"] != "unavailable":
        connection["transportType"] = found["transport"]
    mode = "enabled" if found["developer_mode"] else "disabled"
    visibility = {"visibilityClass": found.get("visibility", "default")}
    if json_version >= 5:
        properties = {
            "hardware": hardware,
            "connection": connection | {"state": found["connection"]},
            "software": {"osVersionNumber": {"stringValue": found["version"]}},
            "state": {"name": found["name"], "developerModeStatus": {mode: {}}} | visibility,
        }
        return {"identifier": found["identifier"], "properties": properties}
    return {
        "identifier": found["identifier"],
        **visibility,
        "hardwareProperties": hardware,
        "connectionProperties": connection | {"tunnelState": found["connection"]},
        "deviceProperties": {
            "name": found["name"],
            "osVersionNumber": found["version"],
            "developerModeStatus": mode,
            "ddiServicesAvailable": found["has_image"],
        },
    }


def json_version():
    with standins.state("devicectl") as world:
        return world.get("json_version", 2)


class Xcode:
    """The test's side."""

    def __init__(self, stand_ins, json_version=2):
        stand_ins.install("xcrun")
        stand_ins.install("devicectl", on_path=False)
        with standins.state("devicectl") as world:
            world.update(json_version=json_version, devices=[], faults=[])

    def add_device(self, udid, **changes):
        found = {
            "udid": udid,
            "identifier": str(uuid.uuid4()).upper(),
            "ecid": int(udid[-12:], 16),
            "name": "Test iPhone",
            "version": "18.5",
            "model": "iPhone 13",
            "platform": "iOS",
            "reality": "physical",
            "pairing": "paired",
            "connection": "connected",
            "transport": "wired",
            "developer_mode": True,
            "has_image": True,
            "is_locked": False,
        } | changes
        with standins.state("devicectl") as world:
            world["devices"].append(found)
        return found

    def change(self, udid, **changes):
        with standins.state("devicectl") as world:
            next(one for one in world["devices"] if one["udid"] == udid).update(changes)

    def fail(self, words, *texts, code=1, times=1, hang=False):
        """Fail calls that have these words; -1 times is for ever. With no text it just dies."""
        fault = {"words": words.split(), "texts": texts, "code": code, "times": times, "hang": hang}
        with standins.state("devicectl") as world:
            world["faults"].append(fault)
