"""A phone app's CPU and memory, as Instruments samples them."""

from ..abilities.measuring import Meter, Reading
from .worker import worker_for

_INTERVAL_S = 0.5
_STARTING_S = 30.0


class DeviceMeter(Meter):
    memory_kind = "footprint"

    def readings(self, pid: int, duration_s: float) -> tuple[list[Reading], bool]:
        samples = worker_for(self.call, self.target).ask(
            "usage",
            "measuring the app",
            duration_s + _STARTING_S,
            pid=pid,
            duration_s=duration_s,
            interval_s=_INTERVAL_S,
        )
        readings = [
            Reading(one["at_s"], one["cpuUsage"], one["physFootprint"], one["threadCount"])
            for one in samples
            if one["physFootprint"] is not None
        ]
        return readings, bool(samples) and samples[-1]["at_s"] >= duration_s
