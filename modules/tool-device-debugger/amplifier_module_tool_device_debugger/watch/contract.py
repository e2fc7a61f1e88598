"""Inputs and outputs of `wait` and `status`."""

from typing import Self

from pydantic import Field, model_validator

from ..capture.contract import CaptureRequest, CaptureRow, alone_with_job
from ..core.contract import Cursor, Limit, NumberedLine, Output, Regex, Reply
from ..core.roles import PathText, Verbatim
from ..crash.contract import CrashBrief


class Wait(CaptureRequest):
    match: Regex | None = Field(None, description="The line to wait for.")
    since: Cursor | None = Field(None, description="Only lines after this one count. Default 0.")
    job: Verbatim | None = Field(None, description="A build, test or clean to wait for instead.")

    @model_validator(mode="after")
    def _job_or_line(self) -> Self:
        return alone_with_job(self, "capture", "target", "match", "since")


class Status(CaptureRequest):
    capture: Verbatim | None = Field(
        None, description="Default: this session's and this project's."
    )
    limit: Limit = Field(10, description="How many captures to return.")


class WaitReply(Reply):
    capture: Verbatim | None = None
    line: NumberedLine | None = None
    cursor: int | None = None
    lines: list[NumberedLine] = Field([], description="The last lines, when none matched.")
    crash: CrashBrief | None = None


class JobRow(Output):
    job: Verbatim
    kind: str
    title: str
    progress: str | None = None


class StatusReply(Reply):
    captures: list[CaptureRow] = []
    jobs: list[JobRow] = []
    log_path: PathText | None = None
    crash: CrashBrief | None = None
