"""Changing a target's settings, and reading them back where that is possible."""

from collections.abc import Callable
from functools import partial

from ...capture.lookup import target_for
from ...core.call import Call
from ...core.errors import DebuggerError
from ...targets.abilities.screen import Screen
from ...targets.abilities.system import Appearance, Location, StatusBar
from ...targets.target import Target
from ...targets.tiers import ability_of
from .models import Configure, ConfigureReply, place_of

_APPEARANCE = ("appearance", "text_size", "increase_contrast")
_READ_BACK_S = 1.0

Change = Callable[[], str | None]  # returns a caveat, if there is one


def configure(call: Call, request: Configure) -> ConfigureReply:
    target = target_for(call, Location, request.target)
    # All are planned first, so that a setting this tier lacks refuses the whole call.
    changes = _plan(call, request, target)
    if not changes:
        appearance = ability_of(call, target, Appearance)
        now = {name: value for name in _APPEARANCE if (value := appearance.read(name)) is not None}
        summary = f"Nothing was changed on {target.label}; these are its settings."
        return ConfigureReply(summary=summary, target=target.id, settings=now)
    given = request.given()
    reply = ConfigureReply(summary=f"Set {', '.join(changes)} on {target.label}.", target=target.id)
    with call.turn(target.id):
        for name, change in changes.items():
            try:
                reply.warnings += filter(None, [change()])
            except DebuggerError as error:
                raise error.with_evidence(target=target.id, settings=reply.settings) from None
            reply.settings[name] = "clear" if given[name] == {} else given[name]
    return reply


def _plan(call: Call, request: Configure, target: Target) -> dict[str, Change]:
    changes: dict[str, Change] = {}
    for option in _APPEARANCE:
        if (value := getattr(request, option)) is not None:
            appearance = ability_of(call, target, Appearance)
            changes[option] = partial(_change_appearance, appearance, option, value)
    if request.location:
        location = ability_of(call, target, Location)
        changes["location"] = partial(_simulate, location, request.location)
    if request.status_bar is not None:
        bar = ability_of(call, target, StatusBar)
        changes["status_bar"] = partial(bar.override, request.status_bar.given())
    if request.orientation:
        from ...ui.gestures import rotate

        screen = ability_of(call, target, Screen)
        changes["orientation"] = partial(rotate, screen, request.orientation)
    return changes


def _simulate(location: Location, text: str) -> str | None:
    location.simulate(place_of(text))
    return location.caveat


def _change_appearance(appearance: Appearance, option: str, value: str | bool) -> None:
    appearance.change(option, value)
    for _ in appearance.call.scope.within(_READ_BACK_S).polls(0.2):
        if (now := appearance.read(option)) == value:
            return
    if now is None:
        raise DebuggerError(
            "unsupported",
            f"{appearance.target.label} does not report {option}, so it may not have changed.",
            "Use a newer runtime, or check with a screenshot.",
        )
    raise DebuggerError(
        "mismatch",
        f"{option} was set to {value}, but reads back as {now}.",
        "Try again once the system has finished starting.",
    )
