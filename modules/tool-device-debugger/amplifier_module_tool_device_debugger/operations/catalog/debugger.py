"""A live debugger."""

from ...core.call import Call
from ...debug import models as debug
from ...verify.launch.models import DebugStart
from ..registry import LONG_S, Risk, operation


@operation(
    Risk.CHANGES_STATE,
    example={"program": "./orders", "control": True, "breakpoints": ["orders.c:42"]},
    timeout_s=LONG_S,
)
def debug_start(call: Call, request: DebugStart) -> debug.StopBrief:
    """Launch an app under lldb, or attach, and describe its first stop.

    The reply has the reason, the frames, the variables and the source. Attaching (pid or capture)
    stops the app at once, unless you give breakpoints. With ready, or duration_s=0, the call
    returns while the app is still running. See topic=debugging.
    """
    from ...verify.launch import attach

    return attach.start(call, request)


@operation(Risk.READ_ONLY, example={"variable": "order->customer", "frame": 1}, positional="what")
def debug_inspect(call: Call, request: debug.DebugInspect) -> debug.DebugInspectReply:
    """Show the stop, threads, frames or variables of the app under the debugger.

    It runs no code in the app. After the app resumes, it shows the last stop, marked stale.
    """
    from ...debug import operations

    return operations.inspect(call, request)


@operation(Risk.CHANGES_STATE, example={"lldb_command": "bt all"}, positional="lldb_command")
def debug_command(call: Call, request: debug.DebugCommand) -> debug.CommandReply:
    """Run a read-only lldb command, or any command with unsafe=true.

    Without unsafe, it refuses commands that resume, write, call a function (as po does) or run a
    shell.
    """
    from ...debug import operations

    return operations.command(call, request)


@operation(Risk.CHANGES_STATE, example={"action": "over", "control": True}, positional="action")
def debug_step(call: Call, request: debug.DebugStep) -> debug.StopBrief:
    """Step, continue, pause or run to a line, and describe the new stop. Needs control=true."""
    from ...debug import operations

    return operations.step(call, request)


@operation(
    Risk.CHANGES_STATE,
    example={"location": "orders.c:42", "condition": "id == 7", "control": True},
    positional="location",
)
def breakpoint(call: Call, request: debug.Breakpoint) -> debug.BreakpointReply:
    """Add, remove or list breakpoints and watchpoints. Changing them needs control=true."""
    from ...debug import operations

    return operations.change_breakpoints(call, request)


@operation(Risk.CHANGES_STATE, example={}, idempotent=True, positional="job", needs_settings=False)
def debug_stop(call: Call, request: debug.DebugStop) -> debug.StopBrief:
    """End the debugger: detach, or with keep_app=false kill the app.

    An app that was stopped at a fault crashes once it is detached.
    """
    from ...debug import operations

    return operations.stop(call, request)
