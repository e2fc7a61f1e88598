"""A process that changes hands: from a person's lldb to us, or from us to a coding agent."""

import contextlib
from pathlib import Path

from ..capture.hold import DebuggerFacts
from ..core.call import Call
from ..core.documents import Json
from ..core.errors import DebuggerError
from ..core.jobs import control
from ..core.jobs.job import Job
from ..core.jobs.starting import start_job
from .session import KIND, PREFIX, find_session
from .supervising import BorrowSpec, borrow


def share(call: Call, socket: str, is_served: bool) -> Job:
    """Make a job of the plugin's socket. The plugin itself decides who may steer."""
    facts = DebuggerFacts(control=True, socket=socket, is_borrowed=True, is_served=is_served)
    spec = BorrowSpec(Path(socket))
    return start_job(call, KIND, "a process in lldb", borrow, spec, prefix=PREFIX, facts=facts)


def stopped_brief(call: Call, job: Job) -> Json:
    brief = call.invoke({"operation": "debug_inspect", "job": job.id})
    if not brief["ok"]:
        raise DebuggerError.from_json(brief["error"])
    if brief["state"] != "stopped":
        raise DebuggerError("not_ready", "No process is stopped.", "Run one to a stop first.")
    return brief


def source_folder(call: Call, socket: str) -> Path | None:
    """Where the stopped code's source is, unless the call's project has it already."""
    with contextlib.suppress(DebuggerError):
        state = control.ask(
            socket, {"request": "state", "arguments": {}}, call.scope, "asking lldb"
        )
        file = Path(state.get("own_file") or "")
        is_too_wide = Path.home().resolve().is_relative_to(call.project.root)
        if file.is_file() and (is_too_wide or not file.resolve().is_relative_to(call.project.root)):
            return file.parent
    return None


def restrict(call: Call, job: str, may_control: bool) -> None:
    """From now on nothing unsafe, whatever a call says, and control only if granted."""
    find_session(call, job).ask(call.scope, "restrict", control=may_control)
