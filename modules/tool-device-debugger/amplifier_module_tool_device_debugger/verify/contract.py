"""Inputs and outputs of `verify`, `run` and `restart`."""

from typing import Any, Literal, Self

from pydantic import Field, model_validator

from ..capture.contract import CaptureRequest
from ..core.contract import Input, NumberedLine, Output, Regex, Request, Seconds
from ..launch.contract import Launch, LaunchReply

Verdict = Literal["passed", "failed", "inconclusive"]


class Expectation(Input):
    log: Regex | None = Field(None, min_length=1, description="A line must match.")
    count: int | None = Field(None, ge=0, description="With log: exactly so many must.")
    json_schema: dict[str, Any] | None = Field(
        None, alias="schema", description="With log: the JSON in every such line must satisfy it."
    )
    no_log: Regex | None = Field(None, min_length=1, description="No line may match.")

    @model_validator(mode="after")
    def _is_one_check(self) -> Self:
        if (self.log is None) == (self.no_log is None):
            raise ValueError("each expectation has exactly one of log and no_log")
        if self.log is None and (self.count is not None or self.json_schema is not None):
            raise ValueError("count and schema go with log")
        if self.json_schema is not None:
            from .line_schema import check_schema

            check_schema(self.json_schema)
        return self


class Provocation(Request):
    command: str | None = Field(None, description="A shell line that provokes the app.")
    expect: list[Expectation] = Field(
        [], max_length=100, description="{log: RE, count?, schema?} or {no_log: RE}."
    )
    settle_s: Seconds | None = Field(None, description="How long to watch after the command.")


class Verify(Provocation, Launch):
    keep_app: bool = Field(True, description="False ends the app after the verdict.")


class Run(Provocation, CaptureRequest):
    goal: str | None = Field(None, description="What you mean to prove.")


class Check(Output):
    expect: dict[str, Any]
    status: Verdict
    detail: str
    lines: list[NumberedLine] = Field([], description="The lines that decided it.")
    nearest: list[NumberedLine] = Field([], description="The closest lines, when none matched.")


class VerifyReply(LaunchReply):
    verdict: Verdict | None = None
    run: str | None = Field(None, description="The id that report takes.")
    exit_code: int | None = None
    duration_s: float | None = None
    output: str | None = Field(None, description="The tail of the command's output.")
    checks: list[Check] = []
    since: int | None = None
    until: int | None = None
    new_lines: int | None = Field(None, description="How many lines the app logged in the window.")
    more: bool | None = Field(None, description="True when `lines` holds only the last of them.")
