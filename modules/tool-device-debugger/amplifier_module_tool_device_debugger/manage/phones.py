"""Reporting a phone's state, and preparing it for development."""

from ..targets.abilities.system import PhoneSetup, PhoneState
from ..targets.device.worker import has_route, ios_version
from ..targets.target import Target
from ..tools.phone import PhoneFault
from .models import DeviceInfoReply, SetupReply


def obstacles(target: Target, state: PhoneState) -> dict[str, PhoneFault]:
    """Return what keeps an app from launching, keyed by cause, in the order to fix it."""
    # Xcode mounts an image when it needs one, and has a tunnel of its own.
    lacks_xcode = not has_route(target, "devicectl")
    found = {
        "locked": state.is_locked,
        "developer_mode_off": state.has_developer_mode is False,
        "no_image": lacks_xcode and state.has_disk_image is False,
        "no_tunnel": lacks_xcode and (17,) <= ios_version(target) < (17, 4),
    }
    return {cause: PhoneFault(cause, target.name) for cause, applies in found.items() if applies}


def device_info(phone: PhoneSetup) -> DeviceInfoReply:
    target, state = phone.target, phone.state()
    faults = list(obstacles(target, state).values())
    ecid = target.facts.get("ecid")
    return DeviceInfoReply(
        summary=faults[0].message if faults else f"{target.label} runs {target.os}.",
        target=target.id,
        name=target.name,
        model=target.facts.get("model"),
        os=target.os,
        os_build=state.os_build,
        ecid=str(ecid) if ecid else None,  # as a number it would not survive JavaScript
        core_device_id=target.facts.get("core_device_id"),
        connection="cable" if target.facts.get("is_wired") else "network",
        routes=target.facts["routes"],
        locked=state.is_locked,
        developer_mode=state.has_developer_mode,
        ddi_mounted=state.has_disk_image,
        battery_percent=state.battery_percent,
        free_bytes=state.free_bytes,
        warnings=[f"{fault.message} {fault.hint}" for fault in faults],
    )


def enable_developer_mode(phone: PhoneSetup) -> SetupReply:
    target, changed = phone.target, phone.enable_developer_mode()
    summary = f"Developer Mode was on already; {target.label} was not restarted."
    if changed:
        summary = f"{target.label} restarted with Developer Mode on; mount_ddi comes next."
    elif (1,) < ios_version(target) < (16,):
        summary = f"{target.os} has no Developer Mode and needs none; nothing was done."
    return SetupReply(summary=summary, target=target.id, changed=changed)


def mount_ddi(phone: PhoneSetup) -> SetupReply:
    target, changed = phone.target, phone.mount_disk_image()
    how = "is now" if changed else "was already"
    return SetupReply(
        summary=f"The developer disk image {how} mounted on {target.label}.",
        target=target.id,
        changed=changed,
    )
