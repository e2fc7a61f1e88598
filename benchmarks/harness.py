"""What every benchmark uses. A figure is a ratio to a baseline from the same run, or a size."""

import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Figure:
    name: str
    value: float
    limit: float | None  # None: measured and shown, with no target
    unit: str = "x"
    basis: str = ""  # the measurements behind a ratio
    is_floor: bool = False  # the limit is a minimum

    @property
    def is_met(self) -> bool:
        if self.limit is None:
            return True
        return self.value >= self.limit if self.is_floor else self.value <= self.limit


def seconds(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def compare(
    name: str,
    ours: Callable[[], object],
    baseline: Callable[[], object],
    limit: float,
    runs: int = 5,
) -> Figure:
    """The ratio of median times. Runs alternate, so that a busy machine slows both alike."""
    pairs = [(seconds(ours), seconds(baseline)) for _ in range(runs)]
    mine, theirs = (statistics.median(times) for times in zip(*pairs, strict=True))
    return Figure(name, mine / theirs, limit, basis=f"{mine * 1e3:.1f} ms / {theirs * 1e3:.1f} ms")
