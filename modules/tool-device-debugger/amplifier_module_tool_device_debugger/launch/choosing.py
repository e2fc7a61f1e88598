"""Which tier and target a launch means."""

from collections.abc import Sequence

from ..capture.finding import nearby_captures, running_captures, target_for
from ..core.call import Call
from ..core.errors import DebuggerError
from ..targets.abilities.launching import Launcher
from ..targets.choice import ambiguous, find_target
from ..targets.recent import last_used
from ..targets.target import APP_TIERS, HOST_ID, Target
from ..targets.tiers import list_tiers
from .contract import IOS_PARAMETERS, Launch
from .ios_app import names_an_ios_app


def launch_target(call: Call, request: Launch, replaces: Sequence[str]) -> Target:
    for_ios = [name for name in IOS_PARAMETERS if name in request.model_fields_set]
    if request.program and for_ios:
        raise DebuggerError(
            "invalid_input",
            f"program names a host program, and {for_ios[0]} is for an iOS app.",
            "Pass one or the other.",
        )
    settings = call.settings
    named = request.target or (HOST_ID if request.program else settings.target)
    if for_ios and not request.target and named == HOST_ID:
        named = None  # the call outranks the settings
    if named:
        target = target_for(call, Launcher, named)
    elif for_ios or (not settings.program and names_an_ios_app(call)):
        target = ios_target(call, replaces)
    else:
        target = find_target(call, HOST_ID)
    stray = for_ios if target.traits.runs_programs else ["program"] if request.program else []
    if stray:
        raise DebuggerError(
            "invalid_input",
            f"{stray[0]} does not apply to the {target.tier} tier.",
            "program is for target=host; scheme, app_path and bundle_id are for iOS targets.",
        )
    return target


def ios_target(call: Call, replaces: Sequence[str]) -> Target:
    """The running app's target, else the one that is up, else the project's last."""
    # A restart goes where its app was, even if that has since crashed.
    replaced = [c for c in nearby_captures(call) if c.id in replaces and c.target.tier in APP_TIERS]
    in_use = {capture.target.id for capture in replaced or running_captures(call)}
    listed, failures = list_tiers(call, APP_TIERS)
    usable = [target for target in listed if not target.problem]
    up = [target for target in usable if target.is_running]
    # A watch that was booted along with its phone is not where an iOS app goes.
    up = [target for target in up if not target.os.startswith("watchOS")] or up
    has_booted_simulator = any(target.traits.is_simulated for target in up)
    last = None if has_booted_simulator else last_used(call)
    candidates = (
        [target for target in up if target.id in in_use]
        or [target for target in usable if target.id == last]
        or up
        or usable
        or [target for target in listed if target.state == "unpaired"]
    )
    if len(candidates) > 1:
        state = "are running" if up else "could run the app, and none is booted"
        raise ambiguous(f"{len(candidates)} targets {state}.", candidates)
    if candidates:
        return candidates[0]
    if failures:
        raise failures[0]
    raise DebuggerError(
        "not_ready",
        "This is an iOS app, and there is no usable simulator or phone here.",
        "doctor says what is missing. To run a program on this machine instead, pass program.",
    )
