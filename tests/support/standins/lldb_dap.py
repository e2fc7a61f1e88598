"""Xcode's lldb-dap: the real one, with a `device` command that attaches on this machine."""

import json
import os
import plistlib
import subprocess
import sys
import threading
from pathlib import Path

from support import standins

_LOAD_DEVICE = f'command script import "{Path(__file__).with_name("lldb_device.py")}"'


def _check_as_lldb_21(message):
    if message["arguments"].get("pathFormat") != "path":
        standins.reject(message, "lldb 21 requires pathFormat")
    if message["arguments"].get("$__lldb_sourceInitFile") is not False:
        standins.reject(message, "lldb 21 would run the user's ~/.lldbinit")


def _as_local_attach(message):
    arguments = message["arguments"]
    if not arguments.get("attachCommands") or "pid" in arguments:
        standins.reject(message, "not an attach to a phone")
    if bundle := arguments.get("program"):  # only Apple's lldb looks inside a bundle
        arguments["initCommands"].remove("platform select remote-ios")
        info = plistlib.loads(Path(bundle, "Info.plist").read_bytes())
        arguments["program"] = str(Path(bundle, info["CFBundleExecutable"]))
    with standins.state("devicectl") as world:
        world["lldb_program"] = bundle
    arguments["initCommands"].append(_LOAD_DEVICE)


def main(argv):
    with standins.state("devicectl") as world:
        real, udids = world["lldb_dap"], [device["udid"] for device in world["devices"]]
        is_refusing = world.get("lldb_refuses")
    told = {"STANDINS_LLDB_DEVICE": json.dumps({"udids": udids, "is_refusing": is_refusing})}
    child = subprocess.Popen([real, *argv], stdin=subprocess.PIPE, bufsize=0, env=os.environ | told)
    threading.Thread(target=lambda: os._exit(child.wait()), daemon=True).start()
    while header := sys.stdin.buffer.readline():
        sys.stdin.buffer.readline()
        message = json.loads(sys.stdin.buffer.read(int(header.split(b":")[1])))
        if message["command"] == "initialize":
            _check_as_lldb_21(message)
        if message["command"] == "attach":
            _as_local_attach(message)
        body = json.dumps(message).encode()
        child.stdin.write(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))
    child.stdin.close()
    return child.wait()
