"""Stand-in simulators. `simulator` is a booted one; `simulators` makes more."""

import plistlib
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

from support import standins
from support.standins.simctl import install, world

BUNDLE_ID = "com.example.weather"
IDLE_APP = "print('ready'); idle()"


def python_app(code):
    """An executable's text. The code can use os, sys, time and all of `app_runtime`."""
    return (
        f"#!{sys.executable}\nimport sys; sys.path.insert(0, {str(Path(__file__).parent)!r})\n"
        f"from app_runtime import *\n{code}\n"
    )


def make_app(folder, code=IDLE_APP, name="Weather", bundle_id=BUNDLE_ID, **info):
    """A simulator build. `code` is Python, a script that starts with #!, or a binary's Path."""
    app = folder / f"{name}.app"
    app.mkdir(parents=True, exist_ok=True)
    if isinstance(code, Path):
        shutil.copy(code, app / name)
    else:
        (app / name).write_text(code if code.startswith("#!") else python_app(code))
    (app / name).chmod(0o755)
    usual = {
        "CFBundleIdentifier": bundle_id,
        "CFBundleExecutable": name,
        "CFBundleName": name,
        "CFBundleShortVersionString": "1.0",
        "CFBundleVersion": "1",
        "CFBundleSupportedPlatforms": ["iPhoneSimulator"],
        "DTPlatformName": "iphonesimulator",
    }
    (app / "Info.plist").write_bytes(plistlib.dumps(usual | info, fmt=plistlib.FMT_BINARY))
    return app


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

    def pid_of(self, bundle_id=BUNDLE_ID):
        with self.state() as device:
            return world.running_pid(device, bundle_id)

    def install(self, code=IDLE_APP, **app):
        """Put an app from `make_app` on it, behind the product's back."""
        install.install(self.udid, make_app(standins.folder() / "apps", code, **app))

    def launch(self, agent, code=IDLE_APP, name="Weather", bundle_id=BUNDLE_ID, **parameters):
        """Install an app, launch it through the tool, and return the reply.

        It waits for the app to print `ready`, unless given another `ready`, or None.
        """
        self.install(code, name=name, bundle_id=bundle_id)
        parameters = {"ready": "ready", **parameters}
        return agent("launch", target=self.udid, bundle_id=bundle_id, **parameters)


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
