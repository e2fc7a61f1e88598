"""Finding a tier's targets and abilities."""

import functools
import importlib
import importlib.util
from types import ModuleType
from typing import TypeVar, cast, get_args

from ..core.call import Call
from ..core.errors import DebuggerError
from .abilities.ability import Ability
from .target import Target, Tier

A = TypeVar("A", bound=Ability)


@functools.cache
def _module(tier: Tier, name: str) -> ModuleType | None:
    package = f"{__package__}.{tier}"
    if importlib.util.find_spec(f"{package}.{name}"):
        return importlib.import_module(f"{package}.{name}")
    return None


def all_tiers() -> list[Tier]:
    return list(get_args(Tier))


def list_tier(call: Call, tier: Tier) -> list[Target]:
    """From the tier's `listing.py`: best first, and empty when its tools are not installed."""
    module = _module(tier, "listing")
    return cast(list[Target], module.list_targets(call)) if module else []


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
    module = _module(tier, ability.__module__.rpartition(".")[2])
    return getattr(module, tier.title() + ability.__name__, None)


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
