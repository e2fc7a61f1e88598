"""Provisioning profiles that have run out, or are about to. An app stops opening when its does."""

import contextlib
import fnmatch
from datetime import UTC, datetime, timedelta

from ..core.call import Call
from ..core.errors import DebuggerError
from ..core.text import counted, one_line
from ..targets.device.worker import worker_for
from ..targets.target import Target
from ..tools.provisioning import Profile, local_profiles, read_profile
from .contract import HealthCheck

_SOON = timedelta(days=2)
_ABANDONED = timedelta(days=30)
_NAMED = 3


def profile_check(call: Call, phones: list[Target]) -> HealthCheck | None:
    now, bundle_id = datetime.now(UTC), call.settings.bundle_id
    every = local_profiles() + [p for phone in phones for p in _installed(call, phone)]
    # A renewed profile lies beside the one that it replaced.
    newest = {p.app_id: p for p in sorted(every, key=lambda p: p.expires) if p.devices}.values()
    own = [p for p in newest if bundle_id and fnmatch.fnmatchcase(bundle_id, p.app_id)]
    profiles = [max(own, key=lambda p: p.expires)] if own else list(newest)
    profiles = [p for p in profiles if own or p.expires > now - _ABANDONED]
    if not profiles:
        return None
    profiles.sort(key=lambda profile: profile.expires)
    if due := [profile for profile in profiles if profile.expires < now + _SOON]:
        return HealthCheck(
            name="profiles",
            status="warn",
            detail=" ".join(_describe(profile, now) for profile in due[-_NAMED:]),
            remediation="Build and install the app again once it has expired, which renews it.",
        )
    detail = f"{counted(len(profiles), 'development profile')}. {_describe(profiles[0], now)}"
    return HealthCheck(name="profiles", status="ok", detail=detail)


def _installed(call: Call, phone: Target) -> list[Profile]:
    """Asked only of a worker that is up for other reasons."""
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
