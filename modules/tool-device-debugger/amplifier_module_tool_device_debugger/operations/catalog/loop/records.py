"""Captures and jobs that exist: reading and ending them."""

from ....capture import models as captures
from ....core import store
from ....core.call import AsStep, Call
from ....core.documents import Json
from ....core.history import InFlows
from ....core.jobs.job import AREA as JOBS
from ....manage.store_models import (
    Prune,
    PruneReply,
    Status,
    StatusReply,
)
from ...registry import OverSsh, Risk, operation


def _is_stored_here(call: Call, parameters: Json) -> bool:
    """Whether the details asked for are this machine's own, such as a bug's traceback."""
    return any(call.store.entry(area, parameters["id"]).is_dir() for area in (store.AREA, JOBS))


@operation(
    Risk.READ_ONLY,
    example={"since": 120, "grep": "Weather"},
    positional="capture",
    as_step=AsStep(takes_capture=True),
)
def logs(call: Call, request: captures.Logs) -> captures.LogsReply:
    """Read the lines of a running or finished capture.

    To read on, pass the reply's cursor as since. Plain output has no log levels, so the level
    filter infers them from words such as "ERROR" and "warning:".
    """
    from ....capture.logs import read_logs

    return read_logs(call, request)


@operation(Risk.READ_ONLY, example={}, positional="capture")
def status(call: Call, request: Status) -> StatusReply:
    """Show the captures and jobs of this session and this project."""
    from ....manage.status import status

    return status(call, request)


@operation(
    Risk.CHANGES_STATE, example={}, idempotent=True, positional="capture", needs_settings=False
)
def stop(call: Call, request: captures.Stop) -> captures.StopReply:
    """Stop recording. The app stays up unless keep_app=false, and the log stays readable."""
    if request.job:
        from ....build.runs import stop_job

        return captures.StopReply(summary=stop_job(call, request.job))
    from ....capture.stop import stop

    return stop(call, request)


@operation(
    Risk.CHANGES_STATE,
    example={},
    idempotent=True,
    positional="capture",
    in_flows=InFlows.STEP,
    as_step=AsStep(takes_capture=True),
)
def terminate(call: Call, request: captures.Terminate) -> captures.StopReply:
    """End an app, and its capture with it."""
    from ....capture.stop import terminate

    return terminate(call, request)


@operation(
    Risk.READ_ONLY,
    example={"id": "d41c7", "grep": "error"},
    positional="id",
    over_ssh=OverSsh(stays_here=_is_stored_here),
)
def details(call: Call, request: captures.Details) -> captures.PageReply:
    """Read the full text behind a summary."""
    from ....capture.logs import read_details

    return read_details(call, request)


@operation(
    Risk.DESTRUCTIVE,
    example={"older_than_days": 7, "confirm": True},
    timeout_s=600,
    idempotent=True,
    over_ssh=OverSsh(also_runs_here=True),
)
def prune(call: Call, request: Prune) -> PruneReply:
    """Free space in the store, for every project. Running jobs are kept.

    It deletes old logs, details, screenshots and videos, runs and their reports, fetched files,
    symbols and the store's DerivedData. Files that you saved with path are not in the store.
    """
    from ....manage.prune import prune

    return prune(call, request)
