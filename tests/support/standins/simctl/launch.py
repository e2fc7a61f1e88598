"""The app is a real process: its bundle's executable, in a session of its own."""

import os
import signal
import subprocess
from pathlib import Path

from support import standins
from support.standins.simctl import world

_PREFIX = "SIMCTL_CHILD_"
# On Linux, a process that stopped itself would stop once more when its debugger resumed it.
_WAIT_FOR_DEBUGGER = (
    "while grep -q '^TracerPid:.0$' /proc/$$/status; do sleep 0.02; done"
    if Path("/proc/self").exists()
    else "kill -STOP $$"
)


def main(argv):
    count = next((i for i, word in enumerate(argv) if not word.startswith("-")), len(argv))
    options = dict(word.partition("=")[::2] for word in argv[:count])
    is_console = options.pop("--console-pty", None) is not None
    world.need(options.keys() <= {"--stdout", "--stderr", "--terminate-running-process", "-w"})
    world.need(len(argv) >= count + 2)
    udid, bundle_id, *args = argv[count:]
    with world.device(udid) as device:
        if bundle_id not in device["apps"]:
            text = f'The request to open "{bundle_id}" failed.'
            world.fail("FBSOpenApplicationServiceErrorDomain", 4, text)
        if "--terminate-running-process" in options:
            world.kill_app(device, bundle_id)
        if not world.running_pid(device, bundle_id):
            device["pids"][bundle_id] = _start(udid, device, bundle_id, args, options)
        pid = device["pids"][bundle_id]
        print(f"{bundle_id}: {pid}", flush=True)
    if is_console:  # it blocks, and passes signals on
        signal.signal(signal.SIGTERM, lambda number, _: os.kill(pid, number))
        os.waitpid(pid, 0)


def _start(udid, device, bundle_id, args, options):
    app = device["apps"][bundle_id]
    env = {name[len(_PREFIX) :]: v for name, v in os.environ.items() if name.startswith(_PREFIX)}
    env |= {
        "PATH": os.environ["PATH"],
        "HOME": app["data"],
        "PYTHONUTF8": "1",
        "SIMULATOR_UDID": udid,
        "SIMULATOR_HOST_HOME": os.environ["HOME"],
        "STANDINS_UNIFIED_LOG": str(world.unified_log(udid)),
        standins.FOLDER_VARIABLE: str(standins.folder()),
    }
    name, value = device.get("unbuffered_by", ("NSUnbufferedIO", "YES"))
    if env.get(name) == value:
        env["PYTHONUNBUFFERED"] = "1"
    stdout, stderr = (_output(udid, device, options.get(flag)) for flag in ("--stdout", "--stderr"))
    if device.get("drops_stdout"):  # reported too: the file is made, and stays empty
        stdout = subprocess.DEVNULL
    waiting = ["/bin/sh", "-c", f'{_WAIT_FOR_DEBUGGER}; exec "$@"', "sh"] if "-w" in options else []
    return subprocess.Popen(
        [*waiting, Path(app["app"]) / app["info"]["CFBundleExecutable"], *args],
        env=env,
        cwd=app["data"],
        stdin=subprocess.DEVNULL,
        stdout=stdout,
        stderr=stderr,
        start_new_session=True,
    ).pid


def _output(udid, device, path):
    """All three have been reported: inside the simulator's disk, as given, and no file at all."""
    where = device.get("output_files", "inside")
    if not path or where == "nowhere":
        return subprocess.DEVNULL
    file = world.data_path(udid) / path.lstrip("/") if where == "inside" else Path(path)
    return file.open("ab") if file.parent.is_dir() else subprocess.DEVNULL
