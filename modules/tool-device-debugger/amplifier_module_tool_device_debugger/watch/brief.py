"""The brief that goes, unasked, into any reply that notices a dead app."""

from ..capture.record import Capture
from ..core.call import Call
from ..crash.contract import CrashBrief

# A debugger stops at these. It gets no chance with SIGKILL.
_FAULTS = ("SIGABRT", "SIGBUS", "SIGFPE", "SIGILL", "SIGSEGV", "SIGTRAP")


def brief_for(call: Call, capture: Capture) -> CrashBrief | None:
    """None unless the app died: a clean exit or a termination is no crash.

    Where the exit status was not observed, a report or the app's last lines decide.
    """
    if capture.hold and capture.hold.is_fault:
        from ..debug.holding import held_crash

        return held_crash(call, capture, capture.hold)
    ending = capture.ending
    if ending is None or ending.is_termination or ending.exit_code == 0:
        return None
    # Most calls find the app alive, and need none of this.
    from ..crash.inquest import inquest

    return inquest(call, capture, ending)


def hint_to_locate(crash: CrashBrief | None, retry: str) -> str | None:
    """How to find a fault that left neither a stack nor a source line."""
    if crash and crash.signal in _FAULTS and not (crash.frames or crash.source or crash.debugger):
        return f"For its stack and variables, {retry} with debug=true. Then fix the cause."
    return None
