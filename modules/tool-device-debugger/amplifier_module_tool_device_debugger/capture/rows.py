"""A capture as a row of a reply."""

from ..core.call import Call
from ..core.text import one_line
from ..targets.abilities.launching import Launcher
from ..targets.tiers import ability_of
from .contract import CaptureRow
from .record import Capture


def is_app_running(call: Call, capture: Capture) -> bool | None:
    if capture.app.is_log_only or capture.is_out_of_sight:
        return None
    if capture.status in ("running", "exited"):
        return capture.status == "running"
    if capture.target.traits.has_local_pids and capture.process and capture.process.is_alive():
        return True  # known without importing the tier
    return ability_of(call, capture.target, Launcher).is_running(capture.app, capture.process)


def row_of(call: Call, capture: Capture) -> CaptureRow:
    return synced_row(call, *capture.synced(call.scope))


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
