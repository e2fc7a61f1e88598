"""Xcode's lldb-dap: the real one, with `device` commands turned into an attach on this machine."""

import json
import os
import re
import subprocess
import sys
import threading

from support import standins

_ATTACH = re.compile(r"device select ([\w-]+)\ndevice process attach --pid (\d+)")


def _check_as_lldb_21(message):
    if message["arguments"].get("pathFormat") != "path":
        standins.reject(message, "lldb 21 requires pathFormat")
    if message["arguments"].get("$__lldb_sourceInitFile") is not False:
        standins.reject(message, "lldb 21 would run the user's ~/.lldbinit")


def main(argv):
    with standins.state("devicectl") as world:
        real, udids = world["lldb_dap"], [device["udid"] for device in world["devices"]]
        is_refusing = world.get("lldb_refuses")
    child = subprocess.Popen([real, *argv], stdin=subprocess.PIPE, bufsize=0)
    threading.Thread(target=lambda: os._exit(child.wait()), daemon=True).start()
    while header := sys.stdin.buffer.readline():
        sys.stdin.buffer.readline()
        message = json.loads(sys.stdin.buffer.read(int(header.split(b":")[1])))
        if message["command"] == "initialize":
            _check_as_lldb_21(message)
        if message["command"] == "attach":
            arguments = message["arguments"]
            found = _ATTACH.fullmatch("\n".join(arguments.pop("attachCommands", [])))
            if not found or found[1] not in udids or "pid" in arguments:
                standins.reject(message, "not an attach to a phone")
            if is_refusing:
                arguments |= {"attachCommands": ["device select"], "timeout": 1}
            else:
                arguments["attachCommands"] = [f"process attach --pid {found[2]}"]
        body = json.dumps(message).encode()
        child.stdin.write(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))
    child.stdin.close()
    return child.wait()
