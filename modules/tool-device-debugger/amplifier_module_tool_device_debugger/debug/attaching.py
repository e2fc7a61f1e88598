"""Putting a process that is already running under the debugger."""

import os

import psutil

from ..capture.finding import all_captures, require_capture
from ..capture.record import Capture
from ..core.call import Call
from ..core.errors import DebuggerError
from ..core.processes import ProcessId
from ..core.text import one_line
from ..targets.choice import find_target
from ..targets.target import HOST_ID
from .connecting import Connector, DebugOptions
from .session import DebugSession, live_sessions


def attach(
    call: Call, wanted: DebugOptions, pid: int | None, capture_id: str | None, named: str | None
) -> DebugSession:
    """`named` is the target, if the call names one."""
    capture: Capture | None
    if capture_id:
        capture = require_capture(call, capture_id, named).synced(call.scope)[0]
        if capture.status == "exited" or not capture.process:
            raise DebuggerError(
                "not_ready",
                f"There is no process to attach to: {capture.describe()}.",
                "restart debug=true runs it again under the debugger.",
            )
        pid, target = capture.process.pid, capture.target
    else:
        assert pid
        target = find_target(call, named or HOST_ID)
        capture = _capture_of(call, pid, named and target.id)
        target = capture.target if capture else target
    name = capture.app.name if capture else f"process {pid}"
    if target.traits.has_local_pids:
        name = _local_name(capture.process if capture and capture.process else ProcessId.of(pid))
    for other in live_sessions(call):
        if (other.facts.pid, other.facts.target) == (pid, target.id):
            raise DebuggerError(
                "busy",
                f"{name} is under debugger {other.job.id} already.",
                "Call debug_inspect; debug_step and breakpoint take control=true themselves.",
                job=other.job.id,
            )
    return Connector(call, target, wanted).attach(name, pid, capture)


def _capture_of(call: Call, pid: int, target_id: str | None) -> Capture | None:
    for capture in all_captures(call):
        target = capture.target
        is_there = target.id == target_id if target_id else target.traits.has_local_pids
        is_its = capture.process is not None and capture.process.pid == pid
        if is_its and is_there and capture.meta.state != "ended":
            return capture
    return None


def _local_name(process: ProcessId) -> str:
    if not process.is_alive():
        raise DebuggerError(
            "not_found", f"There is no process {process.pid}.", "status shows each app's pid."
        )
    if process.pid in (os.getpid(), *(parent.pid for parent in psutil.Process().parents())):
        raise DebuggerError(
            "denied",
            f"Process {process.pid} is running this call, so stopping it would stop the caller.",
            "Pass the app's pid.",
        )
    return one_line(psutil.Process(process.pid).name(), 60)
