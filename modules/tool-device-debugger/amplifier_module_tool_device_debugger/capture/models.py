"""Inputs and outputs of the operations on captures."""

from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import BeforeValidator, Field, model_validator

from ..core.models import (
    BundleId,
    Cursor,
    Limit,
    NumberedLine,
    Output,
    Regex,
    Reply,
    Request,
    TargetRequest,
)
from ..core.roles import PathText, Prose, Verbatim


def _level_name(value: Any) -> Any:
    name = value.lower() if isinstance(value, str) else value
    return {"warn": "warning", "notice": "default"}.get(name, name) if name == str(name) else name


_LevelName = Annotated[
    Literal["debug", "info", "default", "warning", "error", "fault"], BeforeValidator(_level_name)
]


R = TypeVar("R", bound=Request)


def alone_with_job(request: R, *others: str) -> R:
    given = request.model_fields_set
    if "job" in given and (extra := [name for name in others if name in given]):
        raise ValueError(f"{extra[0]} does not apply to a job")
    return request


class CaptureRequest(TargetRequest):
    capture: Verbatim | None = Field(None, description="Default: the one running, else the latest.")


class Paging(Request):
    since: Cursor | None = Field(None, description="The last line already seen; 0 is the start.")
    until: Cursor | None = Field(None, description="The last line wanted.")
    grep: Regex | None = Field(None, description="Only lines that match.")
    tail: Limit | None = Field(None, description="Only the last N lines.")
    limit: Limit = Field(200, description="The most lines to return.")


class Logs(Paging, CaptureRequest):
    level: _LevelName | None = Field(None, description="Only lines of this level or above.")


class Details(Paging):
    id: str = Field(description="A details id from a reply, or a job or capture.")


class Stop(CaptureRequest):
    capture: Verbatim | None = Field(None, description="Default: all that the caller started.")
    keep_app: bool = Field(True, description="False ends the app too.")
    job: Verbatim | None = Field(None, description="A build, test, clean or Metro to end instead.")

    @model_validator(mode="after")
    def _job_or_capture(self) -> Self:
        return alone_with_job(self, "capture", "target", "keep_app")


class Terminate(CaptureRequest):
    bundle_id: BundleId | None = Field(None, description="iOS: any app, captured or not.")


class PageReply(Reply):
    lines: list[NumberedLine] = []
    cursor: int = 0
    more: bool = False
    log_path: PathText | None = None


class LogsReply(PageReply):
    capture: Verbatim | None = None
    state: str | None = None


class CaptureRow(Output):
    capture: Verbatim
    app: str
    target: Verbatim
    state: str
    app_running: bool | None = None
    pid: int | None = None
    cursor: int
    exit_code: int | None = None
    signal: str | None = None
    degraded: str | None = None
    goal: Prose | None = None
    yours: bool | None = None


class StopReply(Reply):
    ended: list[CaptureRow] = []
    warnings: list[str] = []
