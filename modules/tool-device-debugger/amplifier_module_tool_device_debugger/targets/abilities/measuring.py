"""Looking at a running process from outside."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar, Literal

from ...tools.reports.model import Sample
from .ability import Ability


@dataclass(frozen=True)
class Reading:
    at_s: float  # since the window opened
    cpu_percent: float | None  # of one core, since the reading before
    memory_bytes: int
    threads: int | None = None


class Meter(Ability, ABC):
    does = "measure CPU and memory"
    memory_kind: ClassVar[Literal["resident", "footprint"]]

    @abstractmethod
    def readings(self, pid: int, duration_s: float) -> tuple[list[Reading], bool]:
        """Readings over the window, and whether the process lasted through it."""


class Sampler(Ability, ABC):
    does = "sample a process's stacks"

    @abstractmethod
    def sample(self, pid: int, name: str, duration_s: float) -> tuple[Sample, str]:
        """The sample, and the full text behind it."""
