"""The base of every ability, and the table in which a tier lists its own."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar

from ...core.call import Call
from ..target import Target


class Ability:
    """One thing that a tier can do. The constructor may raise if this one target cannot."""

    does: ClassVar[str]  # completes "The host tier cannot ..."

    def __init__(self, call: Call, target: Target) -> None:
        self.call = call
        self.target = target


@dataclass(frozen=True)
class TierTable:
    """How a tier finds its targets, and the class that implements each ability that it has."""

    # Best first, and empty when the tier's tools are not installed.
    list_targets: Callable[[Call], list[Target]]
    abilities: tuple[type[Ability], ...]
