"""Finding a tier's targets and abilities."""

from typing import TypeVar

from ..core.call import Call
from ..core.errors import DebuggerError
from .abilities.base import Ability, TierTable
from .target import TRAITS, Target, Tier

A = TypeVar("A", bound=Ability)


def _table_of(tier: Tier) -> TierTable:
    """Import a tier on first use, so that a call does not pay for the other two."""
    match tier:
        case "host":
            from .host.abilities import HOST

            return HOST
        case "simulator":
            from .simulator.table import SIMULATOR

            return SIMULATOR
        case "device":
            from .device.table import DEVICE

            return DEVICE


def all_tiers() -> list[Tier]:
    return list(TRAITS)


def list_tier(call: Call, tier: Tier) -> list[Target]:
    return _table_of(tier).list_targets(call)


def list_tiers(call: Call, tiers: list[Tier]) -> tuple[list[Target], list[DebuggerError]]:
    """The targets of the tiers that answer, and the errors of those that do not."""
    targets: list[Target] = []
    failures = []
    for tier in tiers:
        try:
            targets += list_tier(call, tier)
        except DebuggerError as error:
            call.scope.check_cancelled()
            failures.append(error)
    return targets, failures


def implementation(tier: Tier, ability: type[A]) -> type[A] | None:
    """The tier's class for this ability, or None if the tier lacks it."""
    return next((kind for kind in _table_of(tier).abilities if issubclass(kind, ability)), None)


def tiers_with(ability: type[Ability]) -> list[Tier]:
    return [tier for tier in all_tiers() if implementation(tier, ability)]


def ability_of(call: Call, target: Target, ability: type[A]) -> A:
    if found := implementation(target.tier, ability):
        return found(call, target)
    raise cannot(target.tier, ability)


def cannot(tier: Tier, ability: type[Ability]) -> DebuggerError:
    return DebuggerError(
        "unsupported",
        f"The {tier} tier cannot {ability.does}.",
        f"That needs a {' or '.join(tiers_with(ability))} target; doctor says what is ready here.",
    )
