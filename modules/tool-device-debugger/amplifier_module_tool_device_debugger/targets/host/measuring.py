"""Measuring and sampling a process of this machine."""

import time

import psutil

from ...core.errors import DebuggerError
from ...tools.reports.model import Sample
from ...tools.sampling import sample_process
from ..abilities.measuring import Meter, Reading, Sampler

_MIN_INTERVAL_S = 0.25  # CPU time is counted in ticks, so a shorter interval is mostly noise
_MAX_READINGS = 400


class HostMeter(Meter):
    memory_kind = "resident"

    def readings(self, pid: int, duration_s: float) -> tuple[list[Reading], bool]:
        steps = max(1, min(_MAX_READINGS, int(duration_s / _MIN_INTERVAL_S)))
        readings: list[Reading] = []
        began = time.monotonic()
        try:
            process = psutil.Process(pid)
            for step in range(steps + 1):
                self.call.scope.pause(began + step * duration_s / steps - time.monotonic())
                self.call.scope.check("measuring")
                percent, memory = process.cpu_percent(), process.memory_info().rss
                threads = process.num_threads()
                if not process.is_running() or process.status() == psutil.STATUS_ZOMBIE:
                    return readings, False
                at_s = time.monotonic() - began
                readings.append(Reading(at_s, percent if step else None, memory, threads))
        except psutil.NoSuchProcess:
            return readings, False
        except psutil.AccessDenied:
            raise DebuggerError(
                "denied", f"Pid {pid} may not be measured.", "Name a process of your own."
            ) from None
        return readings, True


class HostSampler(Sampler):
    def sample(self, pid: int, name: str, duration_s: float) -> tuple[Sample, str]:
        return sample_process(self.call.scope, pid, name, duration_s, self.call.tool_env)
