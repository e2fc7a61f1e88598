"""A simulator's apps are processes of the Mac, and are measured as such."""

from ..host.measuring import HostMeter, HostSampler


class SimulatorMeter(HostMeter):
    pass


class SimulatorSampler(HostSampler):
    pass
