"""Whether a debugger is keeping an app from running."""

import contextlib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..core.errors import DebuggerError
from ..core.files import read_record, write_record
from ..core.jobs import control
from ..core.jobs.job import Job, find_job
from ..core.jobs.meta import ONCE_SET, Facts
from ..core.scope import Scope
from ..core.text import one_line

_FILE = "debugger.json"
_VERSION = 1
_ANSWER_S = 5.0


@dataclass(frozen=True)
class DebuggerFacts(Facts):
    """What a debugger's job stores. It is defined here because a capture reads it too."""

    control: bool = False  # whether callers may steer the process without asking each time
    target: str | None = field(default=None, metadata=ONCE_SET)  # its id
    socket: str | None = field(default=None, metadata=ONCE_SET)  # lldb's, once it has attached
    capture: str | None = field(default=None, metadata=ONCE_SET)  # its id
    pid: int | None = field(default=None, metadata=ONCE_SET)
    is_borrowed: bool = field(default=False, metadata=ONCE_SET)  # the lldb is a person's
    is_served: bool = field(default=False, metadata=ONCE_SET)  # they share it with every project


@dataclass(frozen=True)
class Hold:
    job: str  # the debugger's job id
    is_fault: bool
    description: str  # completes "The app ..."

    @property
    def hint(self) -> str:
        if self.is_fault:
            return "debug_inspect looks around the fault. Then fix it, and start the app again."
        return "debug_inspect shows where; debug_step action=continue or debug_stop lets it go on."


def describe_stop(state: dict[str, Any]) -> str:
    """Describe lldb's state in words that complete "The app ..."."""
    how = "crashed and is held" if state["is_fault"] else "is stopped"
    return f"{how} in the debugger {describe_place(state['place'])} ({one_line(state['reason'])})"


def describe_place(place: dict[str, Any]) -> str:
    name = place.get("symbol") or f"{place.get('image')}+{place.get('image_offset', 0):#x}"
    line = f", {Path(place['file']).name}:{place['line']}" if place.get("file") else ""
    return one_line(f"at {one_line(name, 80)}{line}")


def note_debugger(capture: Job, debugger: Job) -> None:
    write_record(capture.folder / _FILE, _VERSION, {"job": debugger.id})


def debugger_of(capture: Job, even_ended: bool = False) -> Job | None:
    """Return the job of the debugger that is attached to the capture's app, if any."""
    if record := read_record(capture.folder / _FILE, _VERSION):
        with contextlib.suppress(DebuggerError):
            job = find_job(capture.store, record["job"])
            return job if even_ended or job.meta().state != "ended" else None
    return None


def hold_by(debugger: Job | None) -> Hold | None:
    """Ask lldb whether it has the app stopped. A stored answer could be out of date."""
    if debugger and (socket := DebuggerFacts.of(debugger.meta()).socket):
        with contextlib.suppress(DebuggerError):
            message = {"request": "state", "arguments": {}}
            state = control.ask(socket, message, Scope().within(_ANSWER_S), "asking lldb")
            if state["state"] == "stopped":
                return Hold(debugger.id, state["is_fault"], describe_stop(state))
    return None


def end_debugger(debugger: Job, kill: bool) -> None:
    """Detach from the app, or kill it, and wait. Cancellation does not interrupt this."""
    with contextlib.suppress(DebuggerError):
        debugger.ask(Scope().within(_ANSWER_S), "finish", kill=kill)
    debugger.stop()
