"""The base of every ability.

A tier has the ability `abilities/screen.py:Screen` when its package has `screen.py` with a class
named after both, such as `SimulatorScreen`. There is no table to keep in step.
"""

from typing import ClassVar

from ...core.call import Call
from ..target import Target


class Ability:
    """An implementation may refuse in its constructor, when this one target lacks the means."""

    does: ClassVar[str]  # completes "The host tier cannot ..."

    def __init__(self, call: Call, target: Target) -> None:
        self.call = call
        self.target = target
