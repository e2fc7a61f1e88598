"""What an assumption is, and what can come of checking one."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from .rig import Rig

Result = Literal["held", "did not hold", "not checked"]
Check = Callable[["Rig"], str]  # returns what it saw


class BrokenError(Exception):
    """The assumption did not hold. The text says what was seen instead."""


class UncheckedError(Exception):
    """Nothing was learned. The text says why."""


def expect(condition: object, otherwise: str) -> None:
    if not condition:
        raise BrokenError(otherwise)


@dataclass(frozen=True)
class Assumption:
    check: Check
    needs: tuple["Assumption", ...]

    @property
    def name(self) -> str:
        return f"{self.check.__module__.rpartition('.')[2]}.{self.check.__name__}"

    @property
    def statement(self) -> str:
        return " ".join((self.check.__doc__ or "").split())


def assumption(*needs: Assumption) -> Callable[[Check], Assumption]:
    """Declare an assumption, which is checked only if all those that it needs have held."""
    return lambda check: Assumption(check, needs)


@dataclass(frozen=True)
class AssumptionResult:
    check: str
    result: Result
    assumption: str
    detail: str
