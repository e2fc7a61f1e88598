"""Stand-in simulators. `simulator` is a booted one; `simulators` makes more."""

from dataclasses import dataclass

import pytest

from support import standins
from support.standins.simctl import world


@dataclass(frozen=True)
class Simulator:
    udid: str
    name: str

    @property
    def data_path(self):
        return world.data_path(self.udid)

    def state(self):
        """The stand-in's record of it, to read or change in a `with` block."""
        return world.device(self.udid, booted=False)

    def get(self, key):
        with self.state() as device:
            return device.get(key)

    def pid_of(self, bundle_id):
        with self.state() as device:
            return world.running_pid(device, bundle_id)


class Simulators:
    def __init__(self, stand_ins):
        self.stand_ins = stand_ins
        stand_ins.install("xcrun")
        stand_ins.install("simctl", on_path=False)

    def add(self, name="iPhone 17", state="Booted", runtime="iOS-26-5", kind="iPhone-17", **listed):
        """`listed` adds keys to its entry in `list`, such as lastUsedAt."""
        udid = world.add_device(
            name, world.RUNTIME + runtime, world.DEVICE_TYPE + kind, state, **listed
        )
        return Simulator(udid, name)

    def fault(self, *words, stdout="", stderr="", exit_code=0, hang=False, times=-1):
        """Answer like this, instead, whenever simctl's argv holds all of these words."""
        fault = {"stdout": stdout, "stderr": stderr, "exit_code": exit_code, "hang": hang}
        with standins.state("simctl") as saved:
            saved.setdefault("faults", []).append(fault | {"words": words, "times": times})

    def calls(self, subcommand):
        """The arguments of each call of one subcommand."""
        return [argv[1:] for argv in self.stand_ins.calls("simctl") if argv[0] == subcommand]

    def end_apps(self):
        with standins.state("simctl") as saved:
            for device in saved.get("devices", {}).values():
                for bundle_id in list(device["pids"]):
                    world.kill_app(device, bundle_id)


@pytest.fixture
def simulators(stand_ins):
    made = Simulators(stand_ins)
    yield made
    made.end_apps()


@pytest.fixture
def simulator(simulators):
    return simulators.add()
