"""Checks that a phone can be reached, is ready for development, and can be signed for."""

import contextlib
import fnmatch
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

from ...core.call import Call
from ...core.errors import DebuggerError
from ...core.programs import find_program
from ...core.text import counted, one_line
from ...targets.abilities.system import PhoneSetup, PhoneState
from ...targets.device.worker import has_route, ios_version, worker_for
from ...targets.target import Target
from ...targets.tiers import ability_of, list_tier
from ...tools import usb
from ...tools.phone import PhoneFault
from ...tools.pymobiledevice.supervisor import LIBRARY
from ...tools.usb import usb_devices
from ...tools.xcode.signing import Profile, development_identities, local_profiles, read_profile
from ..models import HealthCheck
from ..phones import obstacles
from .basics import failure, ok, warning

_SOON = timedelta(days=2)
_ABANDONED = timedelta(days=30)
_PROFILES_NAMED = 3
_PHONE_S = 60.0
_MAX_NAMES = 5
_CHECKS_BY_CAUSE = {
    "locked": "lock",
    "unpaired": "pairing",
    "untrusted": "pairing",
    "trust_denied": "pairing",
}


def check_phones(call: Call) -> Iterator[HealthCheck]:
    listed = list_tier(call, "device")
    phones = [phone for phone in listed if phone.state != "unavailable"]
    yield _usbmuxd(call)
    if not phones:
        yield _no_phone(call, listed)
    elif not LIBRARY.runner(call):
        missing = LIBRARY.missing()
        yield warning("pymobiledevice3", missing.message, missing.hint)
    with ThreadPoolExecutor() as pool:
        batches = list(pool.map(lambda phone: _examine(call, phone), phones))
    # One phone that works is enough for the tier to be ready.
    is_one_ready = any(all(check.status != "fail" for check in batch) for batch in batches)
    for check in (check for batch in batches for check in batch):
        if is_one_ready and check.status == "fail":
            check.status = "warn"
        yield check
    if profiles := _profile_check(call, phones):
        yield profiles


def check_signing(call: Call) -> Iterator[HealthCheck]:
    """Check that this Mac can sign apps. It only warns: an app signed elsewhere still runs."""
    if not find_program("security"):
        return
    if names := development_identities(call.scope):
        count = counted(len(names), "development identity", "development identities")
        yield ok("signing", f"{count}: {one_line(', '.join(names))}.")
    else:
        yield warning(
            "signing",
            "The keychain has no valid development identity, so a build for a phone fails.",
            "Add an Apple account in Xcode's settings (a free one will do), then "
            "create an Apple Development certificate under Manage Certificates.",
        )


def _usbmuxd(call: Call) -> HealthCheck:
    where = one_line(usb.address())
    try:
        count = len(usb.attached(call.scope))
    except DebuggerError as error:
        if isinstance(error, PhoneFault):
            error.message = f"usbmuxd does not answer at {where}."
        return warning("usbmuxd", error.message, error.hint)
    return ok("usbmuxd", f"{where}: {counted(count, 'device')}.")


def _no_phone(call: Call, absent: list[Target]) -> HealthCheck:
    detail = "No iPhone or iPad was found."
    remedy = "Plug one in with a data cable, unlock it, and allow the accessory if asked."
    if absent:
        detail += f" Xcode knows {_short_list([phone.name for phone in absent])}, now out of reach."
    try:
        devices = usb_devices(call.scope)
    except DebuggerError:
        devices = None
    plugged = [f"{device.name} ({device.udid})" for device in devices or () if device.udid]
    hubs = [d.name + " (built in)" * d.is_built_in for d in devices or () if d.is_hub]
    if plugged:
        detail += f" USB does show {_short_list(plugged)}."
        remedy = "Unlock it and replug it. On Linux, install or restart usbmuxd."
    elif hubs:
        detail += f" USB shows no phone, and {counted(len(hubs), 'hub')}: {_short_list(hubs)}."
        remedy += " Use a port on the computer itself: some hubs pass power but no data."
    elif devices is not None:
        detail += " USB shows no phone and no hub."
    return failure("phone", detail, remedy)


def _short_list(names: list[str]) -> str:
    more = f" and {len(names) - _MAX_NAMES} more" if len(names) > _MAX_NAMES else ""
    return ", ".join(one_line(name, 80) for name in names[:_MAX_NAMES]) + more


def _examine(call: Call, phone: Target) -> list[HealthCheck]:
    if phone.state == "unpaired":
        fault = PhoneFault("unpaired", phone.label)
        return [failure("pairing", fault.message, fault.hint)]
    try:
        call = call.with_scope(call.scope.within(_PHONE_S))
        state = ability_of(call, phone, PhoneSetup).state(may_pair=False)
    except DebuggerError as error:
        cause = error.cause if isinstance(error, PhoneFault) else ""
        return [failure(_CHECKS_BY_CAUSE.get(cause, "phone"), error.message, error.hint)]
    faults = obstacles(phone, state)

    def check(name: str, cause: str, fine: str | None) -> HealthCheck:
        if cause in faults:
            return failure(name, faults[cause].message, faults[cause].hint)
        if fine is None:
            return warning(name, f"{phone.name} did not say.", "Unlock it.")
        return ok(name, f"{phone.name} {fine}.")

    routes = " and ".join(phone.facts["routes"])
    unlocked = "is unlocked; a passcode, if set, shows only while it is locked"
    found = [
        check("pairing", "", f"({phone.id}, {phone.os}) trusts this computer, through {routes}"),
        check("lock", "locked", None if state.is_locked is None else unlocked),
        check("developer_mode", "developer_mode_off", _developer_mode(phone, state)),
        check("disk_image", "no_image", _disk_image(phone, state)),
    ]
    if "no_image" in faults:
        found[-1].detail += f" {phone.os} needs {_image_for(phone)}."
    return [*found, check("tunnel", "no_tunnel", None)] if "no_tunnel" in faults else found


def _developer_mode(phone: Target, state: PhoneState) -> str | None:
    if state.has_developer_mode:
        return "has Developer Mode on"
    return "needs none before iOS 16" if (1,) < ios_version(phone) < (16,) else None


def _disk_image(phone: Target, state: PhoneState) -> str | None:
    if state.has_disk_image:
        return f"has {_image_for(phone)} mounted"
    return "gets its image from Xcode when needed" if has_route(phone, "devicectl") else None


def _image_for(phone: Target) -> str:
    version = ios_version(phone)
    if not version or version >= (17,):
        return "a personalised image"
    return f"the image for {'.'.join(map(str, version[:2]))}"


def _profile_check(call: Call, phones: list[Target]) -> HealthCheck | None:
    """Warn of provisioning profiles that have expired or soon will: their apps stop opening."""
    now, bundle_id = datetime.now(UTC), call.settings.bundle_id
    every = local_profiles() + [p for phone in phones for p in _installed(call, phone)]
    # Renewal leaves the old profile on disk, so only each app's newest counts.
    newest = {p.app_id: p for p in sorted(every, key=lambda p: p.expires) if p.devices}.values()
    own = [p for p in newest if bundle_id and fnmatch.fnmatchcase(bundle_id, p.app_id)]
    profiles = [max(own, key=lambda p: p.expires)] if own else list(newest)
    profiles = [p for p in profiles if own or p.expires > now - _ABANDONED]
    if not profiles:
        return None
    profiles.sort(key=lambda profile: profile.expires)
    if due := [profile for profile in profiles if profile.expires < now + _SOON]:
        return warning(
            "profiles",
            " ".join(_describe(profile, now) for profile in due[-_PROFILES_NAMED:]),
            "Build and install the app again once it has expired, which renews it.",
        )
    detail = f"{counted(len(profiles), 'development profile')}. {_describe(profiles[0], now)}"
    return ok("profiles", detail)


def _installed(call: Call, phone: Target) -> list[Profile]:
    """List the phone's profiles if its worker is already running. This never starts one."""
    with contextlib.suppress(DebuggerError):
        worker = worker_for(call, phone).if_running(call.scope)
        signed = worker.ask("profiles", "listing profiles")
        return [profile for text in signed if (profile := read_profile(text.encode("latin-1")))]
    return []


def _describe(profile: Profile, now: datetime) -> str:
    verb = "expires" if profile.expires > now else "expired"
    free = " (free ones last 7 days)" if profile.is_free else ""
    when = f"{profile.expires:%Y-%m-%d %H:%M} UTC"
    return f"The profile of {one_line(profile.app_id, 80)} {verb} on {when}{free}."
