"""A simulator whose screen is driven by the real fb-idb, through a stand-in companion."""

import contextlib
import os
import subprocess

import pytest

from support.screens import Screen, install_axe, install_idb
from support.standins.idb_companion import LIBRARY_PYTHON
from support.standins.simctl import world
from support.standins.simctl.bootstatus import start_launchd


class Boot:
    """The simulator's launchd_sim: a process that lasts as long as one boot."""

    def __init__(self, udid):
        self.udid = udid
        self.begin()

    def begin(self):
        self._process = start_launchd(self.udid, subprocess.PIPE)
        with world.device(self.udid) as device:
            device["launchd_sim"] = self._process.pid

    def end(self):
        self._process.kill()
        self._process.communicate()

    def again(self):
        self.end()
        self.begin()


@contextlib.contextmanager
def lasting_boots(stand_ins):
    """Give each simulator that is booted meanwhile a launchd_sim."""
    os.mkfifo(pipe := stand_ins.root / "boots")
    with pipe.open("r+b", buffering=0):
        yield
    pipe.unlink()


def need_library():
    if not (LIBRARY_PYTHON.parents[1] / ".ready").exists():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("run `make libraries` first")
    return str(LIBRARY_PYTHON)


def resident_screen(agent, simulator, stand_ins, version="1.5.1"):
    """AXe and idb are both installed. End the screen's `boot` afterwards."""
    install_axe(stand_ins)
    install_idb(stand_ins, version)
    agent.caller.config["idb_python"] = need_library()  # so that uv downloads nothing
    screen = Screen(agent, simulator, "resident")
    screen.boot = Boot(simulator.udid)
    return screen


@pytest.fixture
def resident(request, agent, simulator, stand_ins):
    """An indirect parameter gives the companion's version."""
    screen = resident_screen(agent, simulator, stand_ins, getattr(request, "param", "1.5.1"))
    yield screen
    screen.boot.end()
