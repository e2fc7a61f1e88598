"""Which capture a call means, and which target its app is on."""

from collections.abc import Sequence

from ..core.call import Call
from ..core.errors import DebuggerError
from ..core.jobs.job import find_job, list_jobs
from ..targets.abilities.base import Ability
from ..targets.target import Target, Tier
from ..targets.tiers import cannot
from .capture import PREFIX, Capture


def all_captures(call: Call) -> list[Capture]:
    """List every caller's captures, newest first."""
    return [Capture(job, meta) for job, meta in list_jobs(call.store, PREFIX)]


def nearby_captures(call: Call) -> list[Capture]:
    """List the captures of the caller's session or of this project, newest first."""
    return [capture for capture in all_captures(call) if any(_closeness(call, capture))]


def running_captures(call: Call, target_id: str | None = None) -> list[Capture]:
    """The running captures that are closest to the caller, on one target if it is given."""
    return _closest(
        call,
        [
            capture
            for capture in nearby_captures(call)
            if capture.status == "running" and target_id in (None, capture.target.id)
        ],
    )


def on_target(call: Call, captures: list[Capture], target: str | None) -> list[Capture]:
    if not target:
        return captures
    from ..targets.choice import find_target

    target_id = find_target(call, target, [capture.target for capture in captures]).id
    return [capture for capture in captures if capture.target.id == target_id]


def find_capture(call: Call, capture_id: str | None, target: str | None = None) -> Capture | None:
    """The named capture, else the one that is running, else the latest."""
    if capture_id:
        return _named(call, capture_id, target)
    nearby = on_target(call, nearby_captures(call), target)
    # The caller's own crashed app matters more than another caller's running one.
    closest = _closest(call, nearby)
    running = [capture for capture in closest if capture.status == "running"]
    if len(running) > 1:
        raise DebuggerError(
            "ambiguous",
            f"{len(running)} captures are running.",
            "Pass capture as one of the candidates.",
            candidates=[
                {"capture": c.id, "app": c.app.name, "target": c.target.id} for c in running
            ],
        )
    return next(iter(running or closest), None)


def require_capture(call: Call, capture_id: str | None, target: str | None = None) -> Capture:
    if capture := find_capture(call, capture_id, target):
        return capture
    raise DebuggerError(
        "not_found", "There is no capture for this project yet.", "Start one with launch or verify."
    )


def target_for(
    call: Call, ability: type[Ability], named: str | None, tiers: Sequence[Tier] | None = None
) -> Target:
    """Choose a target, preferring the one that the running app is on."""
    from ..targets.choice import choose_target
    from ..targets.host.mac_app import is_mac_app

    running = running_captures(call)
    in_use = [capture.target for capture in running]
    # A Mac app's window is what is meant, so a simulator that happens to be up must not answer.
    is_chosen = named or call.settings.target or any(t.traits.installs_apps for t in in_use)
    if not is_chosen and any(is_mac_app(capture.app) for capture in running):
        from ..targets.abilities.screen import Display, Screen, VideoRecorder

        if issubclass(ability, (Screen, Display, VideoRecorder)):
            raise cannot("host", ability)
    return choose_target(call, ability, named, in_use, tiers)


def _named(call: Call, capture_id: str, target: str | None) -> Capture:
    job = find_job(call.store, capture_id)
    capture = Capture(job, job.meta())
    if capture.meta.kind != "capture":
        raise DebuggerError(
            "invalid_input",
            f"{capture_id} is a {capture.meta.kind} job, not a capture.",
            f"details id={capture_id} reads its log.",
        )
    if not on_target(call, [capture], target):
        raise DebuggerError(
            "invalid_input",
            f"Capture {capture_id} is on {capture.target.label}, not on that target.",
            "Leave out target: the capture settles it.",
        )
    return capture


def _closeness(call: Call, capture: Capture) -> tuple[bool, bool]:
    return call.is_same_session(capture.meta.owner), capture.meta.project == str(call.project.root)


def _closest(call: Call, captures: list[Capture]) -> list[Capture]:
    best = max((_closeness(call, capture) for capture in captures), default=None)
    return [capture for capture in captures if _closeness(call, capture) == best]
