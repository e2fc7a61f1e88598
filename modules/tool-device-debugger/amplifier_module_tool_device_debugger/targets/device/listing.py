"""One list of phones from devicectl and usbmux, each phone once. It starts no worker."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any, TypeVar

from ...core.call import Call
from ...core.errors import DebuggerError
from ...core.text import one_line
from ...tools import usb
from ...tools.devicectl.devices import CoreDevice, list_devices
from ...tools.devicectl.runner import Devicectl
from ...tools.phone import PhoneFault
from ..target import Target

T = TypeVar("T")
_PHONE_CLASSES = (None, "iPhone", "iPad", "iPod")


@dataclass(frozen=True)
class _UsbPhone:
    """A phone as usbmux sees it."""

    attachment: usb.Attachment
    is_paired: bool | None
    values: dict[str, Any] = field(default_factory=dict)


def list_targets(call: Call) -> list[Target]:
    failures: list[DebuggerError] = []

    def attempt(route: Callable[[Call], dict[str, T]]) -> dict[str, T]:
        try:
            return route(call)
        except DebuggerError as error:
            # A route that is not installed is no failure; Linux runs usbmuxd only for a phone.
            if error.code != "missing_tool" and not isinstance(error, PhoneFault):
                failures.append(error)
            elif isinstance(error, PhoneFault) and error.cause != "no_usbmuxd":
                failures.append(DebuggerError(error.code, f"devicectl: {error}", error.hint))
            return {}

    with ThreadPoolExecutor(1) as pool:
        slow = pool.submit(attempt, _known_to_xcode)
        plugged = attempt(_known_to_usbmux)
        known = slow.result()
    call.scope.check_cancelled()
    if failures and not (known or plugged):
        raise failures[0]
    targets = [_target(known.get(key), plugged.get(key)) for key in known | plugged]
    return sorted(targets, key=lambda t: (bool(t.problem), not t.is_running, t.name, t.id))


def _known_to_xcode(call: Call) -> dict[str, CoreDevice]:
    # Before pairing, a record may say nothing of what it is.
    devices = [
        device
        for device in list_devices(Devicectl(call.scope, call.tool_env))
        if device.is_phone or (device.platform is None and device.udid and not device.is_simulator)
    ]
    devices.sort(key=_is_reachable)  # of two records of one phone, the live one wins
    return {(device.udid or device.identifier).upper(): device for device in devices}


def _known_to_usbmux(call: Call) -> dict[str, _UsbPhone]:
    def ask(one: usb.Attachment) -> _UsbPhone:
        is_paired = usb.has_pair_record(call.scope, one.udid)
        return _UsbPhone(one, is_paired, usb.public_values(call.scope, one))

    with ThreadPoolExecutor() as pool:
        phones = list(pool.map(ask, usb.attached(call.scope)))
    return {
        phone.attachment.udid.upper(): phone
        for phone in phones
        if phone.values.get("DeviceClass") in _PHONE_CLASSES
    }


def _is_reachable(device: CoreDevice) -> bool:
    return device.pairing_state == "paired" and device.connection_state != "unavailable"


def _target(known: CoreDevice | None, plugged: _UsbPhone | None) -> Target:
    facts = _usbmux_facts(plugged) if plugged else {"routes": []}
    if known:
        facts = _with_xcode_facts(facts, known)
    udid, ecid, version = facts.pop("udid"), facts.get("ecid"), facts.get("version")
    name = one_line(str(facts.pop("name", None) or facts.get("model") or "iPhone"), 100)
    is_paired = "devicectl" in facts["routes"] or bool(plugged and plugged.is_paired is not False)
    is_awake = bool(facts.get("is_wired") or (known and known.connection_state == "connected"))
    state, fault = ("connected" if is_awake else "available"), None
    if not plugged and known and known.connection_state == "unavailable":
        state, fault = "unavailable", PhoneFault("absent", name)
    elif not is_paired:
        state, fault = "unpaired", PhoneFault("unpaired", name)
    aliases = [udid.replace("-", ""), facts.get("core_device_id")]
    if isinstance(ecid, int):
        aliases += [str(ecid), f"{ecid:#x}", f"0x{ecid:016x}", f"{ecid:x}", f"{ecid:016x}"]
    return Target(
        id=udid,
        name=name,
        tier="device",
        os=f"iOS {one_line(str(version or ''), 20)}".strip(),
        state=state,
        is_running=state == "connected",
        aliases=[alias for alias in dict.fromkeys(aliases) if alias and alias != udid],
        problem=f"{fault.message} {fault.hint}" if fault else None,
        facts=facts,
    )


def _usbmux_facts(phone: _UsbPhone) -> dict[str, Any]:
    keys = {
        "name": "DeviceName",
        "version": "ProductVersion",
        "model": "ProductType",
        "ecid": "UniqueChipID",
    }
    said = {fact: phone.values.get(key) for fact, key in keys.items()}
    return {
        "routes": ["usbmux"],
        "udid": phone.attachment.udid,
        "is_wired": phone.attachment.is_wired,
        **{fact: value for fact, value in said.items() if isinstance(value, str | int)},
    }


def _with_xcode_facts(facts: dict[str, Any], device: CoreDevice) -> dict[str, Any]:
    """Add what Xcode remembers of a phone. What the phone itself just reported wins."""
    remembered = {
        "udid": device.udid or device.identifier,
        "name": device.name,
        "version": device.os_version,
        "ecid": device.ecid,
        "core_device_id": device.identifier,
    }
    merged = {fact: value for fact, value in remembered.items() if value} | facts
    if device.marketing_name:
        merged["model"] = device.marketing_name
    # It lists older phones too, but cannot work with them.
    major = str(merged.get("version", "")).partition(".")[0]
    if _is_reachable(device) and not (major.isdecimal() and int(major) < 17):
        merged["routes"] = ["devicectl", *facts["routes"]]
        merged["is_wired"] = facts.get("is_wired") or device.transport == "wired"
    return merged
