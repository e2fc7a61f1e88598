import shutil
import subprocess

from support import standins
from support.standins.simctl import world


def start_launchd(udid, stdin):
    """A process that is listed as the simulator's launchd_sim, until its input closes."""
    argv = ["launchd_sim", "-", world.data_path(udid) / "var/run/launchd_bootstrap.plist"]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    return subprocess.Popen(argv, executable=shutil.which("cat"), stdin=stdin, **quiet)


def main(argv):
    world.need(argv[1:] == ["-b"])
    with world.device(argv[0], booted=False) as device:
        print(f"Monitoring boot status for {device['name']} ({argv[0]}).")
        if device["state"] != "Booted":  # with no window, there is no hardware keyboard
            device["hardware_keyboard"] = False
        device["state"] = "Booted"
        if (pipe := standins.folder() / "boots").exists():  # see support.resident.lasting_boots
            with pipe.open("rb") as held_open:
                device["launchd_sim"] = start_launchd(argv[0], held_open).pid
        for name in ("contacts", "keychain"):  # a first boot makes them
            with world.database(argv[0], name):
                pass
