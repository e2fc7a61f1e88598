"""Apple's own accessibility audit of what is on the screen."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

from .ability import Ability


@dataclass(frozen=True)
class SystemIssue:
    kind: str  # in snake case, such as contrast or hit_region
    frame: tuple[float, ...] | None  # x, y, width and height in points
    remark: str = ""


class SystemAudit(Ability, ABC):
    does = "run Apple's accessibility audit"

    @abstractmethod
    def issues(self) -> list[SystemIssue]: ...
