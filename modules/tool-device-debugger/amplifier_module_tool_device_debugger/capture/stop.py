"""Stopping captures and ending apps."""

import contextlib
from collections.abc import Iterator

from ..core.call import Call
from ..core.errors import DebuggerError
from ..core.jobs.job import STOP_S
from ..core.processes import end_with_descendants
from ..core.text import counted, one_line
from ..targets.target import APP_TIERS
from ..targets.tiers import ability_of
from .capture import Capture
from .hold import debugger_of, end_debugger
from .lookup import all_captures, on_target, require_capture, target_for
from .models import CaptureRow, Stop, StopReply, Terminate
from .overlap import mark_ended
from .state import Descendant

_UNDER_WAY = ("starting", "running")
_NAMED = 5


def stop(call: Call, request: Stop) -> StopReply:
    if request.capture:
        captures = [require_capture(call, request.capture, request.target)]
    else:
        captures = [
            capture
            for capture in on_target(call, all_captures(call), request.target)
            if call.owns(capture.meta.owner) and capture.meta.state != "ended"
        ]
        captures = [c for c in captures if c.status in _UNDER_WAY or not request.keep_app]
    was_running = sum(capture.status in _UNDER_WAY for capture in captures)
    apps_ended = 0
    detached = [] if request.keep_app else [d for c in captures for d in _detached(call, c)]
    for capture in captures:
        if request.keep_app:
            stop_recording(call, capture)
        else:
            apps_ended += end_app(call, capture, "stop with keep_app=false")
    rows = [synced_row(call, *capture.refreshed().synced(call.scope)) for capture in captures]
    parts = [f"Stopped {counted(was_running, 'capture')}"] if was_running else []
    parts = parts or ["That capture had ended" if request.capture else "You had no capture running"]
    if apps_ended:
        parts.append(f"terminated {counted(apps_ended, 'app')}")
    held = sum(capture.refreshed().hold is not None for capture in captures)
    if (alive := sum(row.app_running is True for row in rows) - held) > 0:
        parts.append(f"{counted(alive, 'app')} still running")
    if held:
        parts.append(f"{counted(held, 'app')} still held in the debugger, until debug_stop")
    parts += [f"also ended {gone}"] if (gone := _ended_among(detached)) else []
    return StopReply(summary="; ".join(parts) + ".", ended=rows, warnings=_survivors(detached))


def terminate(call: Call, request: Terminate) -> StopReply:
    if request.bundle_id:
        return _terminate_named(call, request, request.bundle_id)
    capture = require_capture(call, request.capture, request.target)
    return _terminate_captured(call, request, capture)


def is_app_running(call: Call, capture: Capture) -> bool | None:
    if capture.app.is_log_only or capture.is_out_of_sight:
        return None
    if capture.status in ("running", "exited"):
        return capture.status == "running"
    if capture.target.traits.has_local_pids and capture.process and capture.process.is_alive():
        return True  # known without importing the tier
    from ..targets.abilities.apps import Launcher

    return ability_of(call, capture.target, Launcher).is_running(capture.app, capture.process)


def synced_row(call: Call, capture: Capture, cursor: int) -> CaptureRow:
    ending, goal = capture.ending, capture.facts.goal
    return CaptureRow(
        capture=capture.id,
        app=capture.app.name,
        target=capture.target.id,
        state=capture.shown_state,
        app_running=is_app_running(call, capture),
        pid=capture.process.pid if capture.process else None,
        cursor=cursor,
        exit_code=ending.exit_code if ending else None,
        signal=ending.signal if ending else None,
        degraded=capture.degraded,
        goal=one_line(goal) if goal else None,
        yours=None if call.owns(capture.meta.owner) else False,
    )


def end_app(call: Call, capture: Capture, reason: str) -> bool:
    """End a capture's app, and with it the capture. False if the app was not running."""
    if capture.status == "exited":
        capture.job.stop()  # it may still be looking for a relaunch
        _end_detached(capture)
        return False
    mark_ended(call, capture)
    capture.tell("expect_end", reason=reason)
    if debugger := debugger_of(capture.job):  # a stopped process handles no other signal
        end_debugger(debugger, kill=True)
    try:
        from ..targets.abilities.apps import Launcher

        was_running = ability_of(call, capture.target, Launcher).terminate(
            capture.app, capture.process
        )
    except DebuggerError:
        capture.tell("expect_end", reason=None)
        raise
    capture.tell("sync")
    capture.job.stop()
    _end_detached(capture)
    return was_running or debugger is not None


def _end_detached(capture: Capture) -> None:
    """End the app's processes that left its session, in case no supervisor was there to do it."""
    if capture.target.traits.runs_programs and (tree := capture.refreshed().facts.tree):
        end_with_descendants([each.process for each in tree.detached])


def _detached(call: Call, capture: Capture) -> list[Descendant]:
    if not capture.target.traits.runs_programs:
        return []
    tree = capture.synced(call.scope)[0].facts.tree
    return [each for each in tree.detached if each.process.is_alive()] if tree else []


def _ended_among(detached: list[Descendant]) -> str | None:
    ended = [each for each in detached if not each.process.is_alive()]
    return f"{_named(ended)}, which had detached" if ended else None


def _survivors(detached: list[Descendant]) -> list[str]:
    alive = [each for each in detached if each.process.is_alive()]
    return [f"{_named(alive)} detached from the app, and could not be ended."] if alive else []


def _named(processes: list[Descendant]) -> str:
    more = f" and {len(processes) - _NAMED} more" if len(processes) > _NAMED else ""
    return ", ".join(map(str, processes[:_NAMED])) + more


@contextlib.contextmanager
def ending_apps(
    call: Call, target_id: str, reason: str, bundle_id: str | None = None
) -> Iterator[list[Capture]]:
    """Wrap an action that may end a target's apps, so that their exits do not count as crashes.

    Afterwards the list holds the captures whose app did end.
    """
    affected = [
        capture
        for capture in all_captures(call)
        if capture.status == "running"
        and capture.target.id == target_id
        and bundle_id in (None, capture.app.bundle_id)
    ]
    ended: list[Capture] = []
    for capture in affected:
        capture.tell("expect_end", reason=reason)
    try:
        yield ended
    finally:
        for capture in affected:
            capture.tell("expect_end", reason=None)  # the supervisor probes the app first
        ended += [now for capture in affected if (now := capture.refreshed()).status == "exited"]


def stop_recording(call: Call, capture: Capture) -> None:
    if capture.refreshed().meta.state == "starting":
        capture.job.stop()
        return
    capture.tell("stop_recording")
    if not capture.target.traits.runs_programs:  # a program's supervisor stays, to drain its pty
        capture.job.wait(call.scope.shielded(STOP_S))


def _terminate_named(call: Call, request: Terminate, bundle_id: str) -> StopReply:
    from ..targets.abilities.apps import Launcher

    target = target_for(call, Launcher, request.target, APP_TIERS)
    if request.capture or not target.traits.installs_apps:
        raise DebuggerError(
            "invalid_input",
            f"bundle_id does not go with {'capture' if request.capture else 'the host tier'}.",
            "Pass capture, or the bundle_id of an app on a simulator or a phone.",
        )
    for capture in all_captures(call):
        is_it = (capture.target.id, capture.app.bundle_id) == (target.id, bundle_id)
        if is_it and capture.status == "running":
            return _terminate_captured(call, request, capture)
    launcher = ability_of(call, target, Launcher)
    if launcher.terminate(launcher.installed_app(bundle_id), None):
        return StopReply(summary=f"Terminated {bundle_id} on {target.label}.")
    return StopReply(summary=f"Nothing to terminate: {bundle_id} is not running on {target.label}.")


def _terminate_captured(call: Call, request: Terminate, capture: Capture) -> StopReply:
    if (
        not request.capture
        and not call.is_same_session(capture.meta.owner)
        and capture.status != "exited"
    ):
        raise DebuggerError(
            "denied",
            f"{capture.app.name} was launched by someone else.",
            f"To end it all the same, pass capture={capture.id}.",
        )
    detached = _detached(call, capture)
    was_running = end_app(call, capture, "by a call to terminate")
    capture, gone = capture.refreshed(), _ended_among(detached)
    if was_running:
        summary = f"Terminated {capture.app.name}{f', and {gone}' if gone else ''}."
    elif gone:
        summary = f"Terminated {gone}; {capture.describe()} earlier."
    else:
        summary = f"Nothing to terminate: {capture.describe()}."
    return StopReply(
        summary=summary,
        warnings=_survivors(detached),
        ended=[synced_row(call, *capture.synced(call.scope))],
    )
