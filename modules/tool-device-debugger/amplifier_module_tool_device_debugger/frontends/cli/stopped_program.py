"""A program that is under the debugger for the length of one command."""

import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from ...core.call import Caller
from ...core.processes import ProcessId
from ...operations.dispatch import dispatch


@contextlib.contextmanager
def stopped_program(
    caller: Caller, argv: Sequence[str], breakpoints: Sequence[str], wait_s: float, keep: bool
) -> Iterator[dict[str, Any]]:
    """The brief of its first stop. Unless kept, the program is ended afterwards."""
    if not keep:
        caller = replace(caller, lease_holder=ProcessId.current())
    start = {
        "program": argv[0],
        "args": list(argv[1:]),
        "breakpoints": list(breakpoints),
        "control": bool(breakpoints),
        "duration_s": wait_s,
        "timeout_s": wait_s + 1800,
    }
    reply = dispatch({"operation": "debug_start", **start}, caller)
    job = reply.get("job")
    if reply.get("state") == "running":
        warnings = [f"It did not stop within {wait_s:g} s, so it was paused."]
        warnings += reply.get("warnings", [])
        pause = {"operation": "debug_step", "action": "pause", "control": True, "job": job}
        reply = dispatch(pause, caller)
        reply["warnings"] = warnings + reply.get("warnings", [])
    try:
        yield reply
    finally:
        if job and not keep:
            ending = {"operation": "debug_stop", "job": job, "keep_app": False}
            dispatch(ending, replace(caller, is_cancelled=lambda: False))
