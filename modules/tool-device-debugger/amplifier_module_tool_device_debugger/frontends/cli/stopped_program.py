"""A program that is under the debugger for the length of one command."""

import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from ...core.call import Call
from ...core.processes import ProcessId
from ...core.project import absolute
from ...operations.dispatch import dispatch


@contextlib.contextmanager
def stopped_program(
    call: Call, argv: Sequence[str], breakpoints: Sequence[str], wait_s: float, keep: bool
) -> Iterator[dict[str, Any]]:
    """The brief of its first stop. Unless kept, the program is ended afterwards."""
    caller = call.caller
    # With --project, a path is still relative to where the person stands.
    program = str(absolute(argv[0], caller.working_dir)) if "/" in argv[0] else argv[0]
    common = {"project": str(call.project.start)}
    if not keep:
        caller = replace(caller, lease_holder=ProcessId.current())
    start = {
        "program": program,
        "args": list(argv[1:]),
        "breakpoints": list(breakpoints),
        "control": bool(breakpoints),
        "duration_s": wait_s,
        "timeout_s": wait_s + 1800,
    }
    reply = dispatch({"operation": "debug_start", **start, **common}, caller)
    job = reply.get("job")
    if reply.get("state") == "running":
        warnings = [f"It did not stop within {wait_s:g} s, so it was paused."]
        warnings += reply.get("warnings", [])
        pause = {"operation": "debug_step", "action": "pause", "control": True, "job": job}
        reply = dispatch(pause | common, caller)
        reply["warnings"] = warnings + reply.get("warnings", [])
    try:
        yield reply
    finally:
        if job and not keep:
            ending = {"operation": "debug_stop", "job": job, "keep_app": False}
            dispatch(ending, replace(caller, is_cancelled=lambda: False))
