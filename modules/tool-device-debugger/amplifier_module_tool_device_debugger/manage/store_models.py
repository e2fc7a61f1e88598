"""Inputs and outputs of `status` and `prune`, apart from the area's others so they load quickly."""

from pydantic import Field

from ..capture.models import CaptureRequest, CaptureRow
from ..core.models import Confirmable, Limit, Output, Reply, Request
from ..core.roles import PathText, Verbatim
from ..crash.summary_models import CrashSummary


class Status(CaptureRequest):
    capture: Verbatim | None = Field(
        None, description="Default: this session's and this project's."
    )
    limit: Limit = Field(10, description="How many captures to return.")


class JobRow(Output):
    job: Verbatim
    kind: str
    title: str
    progress: str | None = None


class StatusReply(Reply):
    captures: list[CaptureRow] = []
    jobs: list[JobRow] = []
    log_path: PathText | None = None
    crash: CrashSummary | None = None


class Prune(Confirmable, Request):
    older_than_days: float = Field(
        7, ge=0, description="Delete what ended at least this many days ago."
    )


class PruneReply(Reply):
    removed: int = 0
    freed_bytes: int = 0
