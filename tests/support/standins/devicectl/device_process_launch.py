"""Only with --console or --payload-url.

A phone's `console` may be "mute", when it hangs and passes nothing on,
or "terse", when it leaves the app's end out of its JSON.
"""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

from support import standins
from support.standins.devicectl.apps import deliver_url, disk, running_pid, url
from support.standins.devicectl.world import Failure, device, need
from support.standins.simctl.launch import _WAIT_FOR_DEBUGGER

OPTIONS = dict.fromkeys(
    ("--console", "--terminate-existing", "--start-stopped", "--no-activate"), False
) | {"--payload-url": True}
TAKES_OPERANDS = True
_PREFIX = "DEVICECTL_CHILD_"
_FAILED = "The application failed to launch."


def main(invocation):
    options, (bundle_id, *rest) = invocation.options, invocation.operands
    if "--payload-url" in options:
        need(not rest and "--console" not in options)
        with device(invocation) as found:
            if not (app := found.get("apps", {}).get(bundle_id)):
                raise Failure(10002, _FAILED, f"The application {bundle_id} is not installed.")
            return deliver_url(app, options["--payload-url"])
    need({"--console", "--terminate-existing"} <= options.keys() and rest[:1] in ([], ["--"]))
    need(not {"--quiet", "--timeout"} & options.keys(), "these would hide or end the console")
    _say("09:41:00  Acquired tunnel connection to device.")
    with device(invocation) as found:
        if found["is_locked"]:
            raise Failure(10002, _FAILED, "The device was not, or could not be, unlocked.")
        if not (app := found.get("apps", {}).get(bundle_id)):
            raise Failure(10002, _FAILED, f"The application {bundle_id} is not installed.")
        if pid := running_pid(app):
            os.kill(pid, signal.SIGKILL)
        child, output, log = _start(found, app, rest[1:], "--start-stopped" in options)
        app.update(pid=child.pid, bridge=os.getpid())
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda number, _: child.send_signal(number))
    _say(f"Launched application with {bundle_id} bundle identifier.")
    _say("Waiting for the application to terminate…")
    console = _relay(invocation, child, output, log)
    if (code := child.returncode) < 0:
        _say(f"App terminated due to signal {-code}.")
    else:
        _say(f"The app terminated with the exit code {code}.")
    executable = url(app, app["info"]["CFBundleExecutable"])
    result = {"process": {"processIdentifier": child.pid, "executable": executable}}
    ending = {"terminatingSignal": -code} if code < 0 else {"exitCode": code}
    return result if console == "terse" else result | {"terminationResult": ending}


def _start(phone, app, args, is_stopped):
    root = disk(phone["udid"])
    output, log = root / f"{os.getpid()}.out", root / "unified.log"
    env = {name[len(_PREFIX) :]: v for name, v in os.environ.items() if name.startswith(_PREFIX)}
    env |= {"PATH": os.environ["PATH"], "HOME": app["data"], "PYTHONUTF8": "1"}
    env |= {"STANDINS_UNIFIED_LOG": str(log), standins.FOLDER_VARIABLE: str(standins.folder())}
    env |= {"PYTHONUNBUFFERED": "1"} if env.get("NSUnbufferedIO") == "YES" else {}
    waiting = ["/bin/sh", "-c", f'{_WAIT_FOR_DEBUGGER}; exec "$@"', "sh"] if is_stopped else []
    log.touch()
    records = log.open("rb")
    records.seek(0, os.SEEK_END)
    child = subprocess.Popen(
        [*waiting, Path(app["copy"], app["info"]["CFBundleExecutable"]), *args],
        env=env,
        cwd=app["data"],
        stdin=subprocess.DEVNULL,
        stdout=output.open("ab"),
        stderr=subprocess.STDOUT,
        start_new_session=True,
    )
    return child, output.open("rb"), records if "OS_ACTIVITY_DT_MODE" in env else None


def _relay(invocation, child, output, log):
    while True:
        is_over = child.poll() is not None
        world = json.loads((standins.folder() / "devicectl.json").read_text())
        phone = next(d for d in world["devices"] if d["udid"] == invocation.options["--device"])
        if phone.get("console") == "mute":
            time.sleep(0.05)
            continue
        if phone["connection"] == "unavailable":
            raise Failure(4000, "The connection was invalidated.")
        for event in map(json.loads, log.readlines() if log else ()):
            if not event["senderImagePath"].endswith("/Foundation"):  # NSLog wrote to stderr
                name = Path(event["processImagePath"]).name
                _say(f"{event['timestamp']} {name}[{child.pid}:4242] {event['eventMessage']}")
        sys.stdout.buffer.write(output.read().replace(b"\n", b"\r\n"))
        sys.stdout.flush()
        if is_over:
            return phone.get("console")
        time.sleep(0.02)


def _say(line):
    sys.stdout.buffer.write(f"{line}\r\n".encode())
    sys.stdout.flush()
