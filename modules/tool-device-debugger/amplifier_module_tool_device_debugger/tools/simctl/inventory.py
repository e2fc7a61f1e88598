"""`simctl list -j`: simulators, runtimes and device types, from Xcode 8 on."""

import json
import re
from dataclasses import dataclass
from typing import Any

from ...core.documents import MISSHAPEN, typed
from .runner import Simctl, is_udid, unreadable

_RUNTIME_KEY = re.compile(r"(?:.*\.SimRuntime\.)?([A-Za-z]+)[- ](\d{1,9}(?:[-.]\d{1,9})*)")
_PLATFORM_NAMES = {"xrOS": "visionOS"}


@dataclass(frozen=True)
class Simulator:
    udid: str
    name: str
    state: str
    runtime: str  # an identifier, or in old lists a name
    problem: str | None  # why it is unavailable
    device_type: str | None
    data_path: str | None
    last_used: str  # ISO 8601 in UTC, or empty

    @property
    def os(self) -> str:
        platform, version = split_runtime(self.runtime)
        return f"{platform} {'.'.join(map(str, version))}".strip()


@dataclass(frozen=True)
class Runtime:
    identifier: str  # two builds of one version share it
    name: str
    version: str
    build: str
    problem: str | None
    device_types: list[str]  # those it supports; empty when the list does not say


@dataclass(frozen=True)
class DeviceType:
    identifier: str
    name: str


@dataclass(frozen=True)
class Inventory:
    simulators: list[Simulator]
    runtimes: list[Runtime]
    device_types: list[DeviceType]


def split_runtime(key: str) -> tuple[str, tuple[int, ...]]:
    """("iOS", (17, 2)) from a runtime's identifier or name."""
    found = _RUNTIME_KEY.match(key)
    if not found:
        return key.rpartition(".")[2], ()
    return _PLATFORM_NAMES.get(found[1], found[1]), tuple(map(int, re.split("[-.]", found[2])))


def parse_inventory(text: str) -> Inventory:
    try:
        # The first run after an Xcode update prints notes before the JSON.
        start = re.search(r"^[ \t]*(\{)", text, re.MULTILINE)
        listed = json.JSONDecoder().raw_decode(text, start.start(1) if start else 0)[0]
        if not listed.keys() & {"devices", "runtimes", "devicetypes"}:
            raise unreadable("list", text)
        return Inventory(
            [
                _simulator(runtime, entry)
                for runtime, entries in listed.get("devices", {}).items()
                for entry in entries
                if is_udid(entry.get("udid", ""))
            ],
            [_runtime(entry) for entry in listed.get("runtimes", [])],
            [_device_type(entry) for entry in listed.get("devicetypes", [])],
        )
    except MISSHAPEN:
        raise unreadable("list", text) from None


def list_simulators(simctl: Simctl) -> list[Simulator]:
    return parse_inventory(simctl.without_device("list", "devices", "-j").stdout).simulators


def list_runtimes(simctl: Simctl) -> list[Runtime]:
    return parse_inventory(simctl.without_device("list", "runtimes", "-j").stdout).runtimes


def list_device_types(simctl: Simctl) -> list[DeviceType]:
    return parse_inventory(simctl.without_device("list", "devicetypes", "-j").stdout).device_types


def _simulator(runtime: str, entry: dict[str, Any]) -> Simulator:
    return Simulator(
        udid=entry["udid"],
        name=typed(entry["name"], str),
        state=typed(entry["state"], str),
        runtime=runtime,
        problem=_problem(entry),
        device_type=_text(entry, "deviceTypeIdentifier") or None,
        data_path=_text(entry, "dataPath") or None,
        last_used=_text(entry, "lastUsedAt") or _text(entry, "lastBootedAt"),
    )


def _runtime(entry: dict[str, Any]) -> Runtime:
    return Runtime(
        identifier=typed(entry["identifier"], str),
        name=typed(entry["name"], str),
        version=_text(entry, "version"),
        build=_text(entry, "buildversion"),
        problem=_problem(entry),
        device_types=[
            typed(kind["identifier"], str) for kind in entry.get("supportedDeviceTypes", [])
        ],
    )


def _device_type(entry: dict[str, Any]) -> DeviceType:
    return DeviceType(typed(entry["identifier"], str), typed(entry["name"], str))


def _text(entry: dict[str, Any], key: str) -> str:
    """Read an optional string, so that a value of another type does not spoil the whole list."""
    value = entry.get(key)
    return value if isinstance(value, str) else ""


def _problem(entry: dict[str, Any]) -> str | None:
    # Before Xcode 10.1 there is only the sentence; 10.1 spells the flag "YES" or "NO".
    sentence = entry.get("availability", "(available)")
    if entry.get("isAvailable", sentence == "(available)") in (True, "YES"):
        return None
    reason = sentence.strip("() ").removeprefix("unavailable, ").removeprefix("available")
    return str(entry.get("availabilityError") or reason or "unavailable")
