"""Apple's `device` command, for the real lldb. Like Apple's, it returns before it has attached."""

import json
import os
import re
import threading

import lldb

_LATE_S = 0.5


def device(debugger, command, result, _):
    world = json.loads(os.environ["STANDINS_LLDB_DEVICE"])
    if command.removeprefix("select ") in world["udids"]:
        return
    found = re.fullmatch(r"process attach --pid (\d+)", command)
    if not found or world["is_refusing"]:
        result.SetError("Not allowed to attach to process." if found else f"bad: {command}")
        return
    owner = lldb.SBDebugger.FindDebuggerWithID(debugger.GetID())
    threading.Timer(_LATE_S, _attach, [owner, int(found[1])]).start()


def _attach(debugger, pid):
    debugger.GetSelectedTarget().Attach(lldb.SBAttachInfo(pid), lldb.SBError())


def __lldb_init_module(debugger, _):
    debugger.HandleCommand(f"command script add -f {__name__}.device device")
