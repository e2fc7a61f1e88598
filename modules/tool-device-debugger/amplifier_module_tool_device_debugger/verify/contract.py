"""Inputs and outputs of `verify`, `run` and `restart`."""

from typing import Any, Literal, Self

from pydantic import Field, model_validator

from ..capture.contract import CaptureRequest
from ..core.contract import Input, NumberedLine, Output, Regex, Request, Seconds
from ..core.roles import CallFields, PathText, Prose, ReplyFields, ShellLine, Verbatim
from ..launch.contract import Launch, LaunchReply
from ..ui.selector import Selecting, Selector
from .vetting import check_can_match, check_can_miss

Verdict = Literal["passed", "failed", "inconclusive"]
Step = CallFields


class Expectation(Input):
    log: Regex | None = Field(None, min_length=1, description="A line must match.")
    count: int | None = Field(None, ge=0, description="With log: exactly so many must.")
    json_schema: dict[str, Any] | None = Field(
        None, alias="schema", description="With log: the JSON in every such line must satisfy it."
    )
    no_log: Regex | None = Field(None, min_length=1, description="No line may match.")
    visible: Selecting | None = Field(None, description="An element must be visible.")
    not_visible: Selecting | None = Field(None, description="None may be on the screen.")

    @property
    def selector(self) -> Selector | None:
        """Set when this is about the screen rather than the log."""
        return self.visible or self.not_visible

    @model_validator(mode="after")
    def _is_one_check(self) -> Self:
        if [self.log, self.no_log, self.visible, self.not_visible].count(None) != 3:
            raise ValueError(
                "each expectation has exactly one of log, no_log, visible and not_visible"
            )
        if self.log is None and (self.count is not None or self.json_schema is not None):
            raise ValueError("count and schema go with log")
        if self.no_log or self.count == 0:
            check_can_match(self.no_log or self.log or "")
        elif self.log:
            check_can_miss(self.log)
        if self.json_schema is not None:
            from .line_schema import check_schema

            check_schema(self.json_schema)
        return self


class Provocation(Request):
    steps: list[Step] = Field(
        [], max_length=200, description="Calls to make in order, before any command."
    )
    command: ShellLine | None = Field(None, description="A shell line that provokes the app.")
    expect: list[Expectation] = Field(
        [],
        max_length=100,
        description="{log: RE, count?, schema?}, {no_log: RE}, {visible: SELECTOR} "
        "or {not_visible: SELECTOR}.",
    )
    settle_s: Seconds | None = Field(None, description="How long to watch after the command.")


class Verify(Provocation, Launch):
    keep_app: bool = Field(True, description="False ends the app after the verdict.")


class Run(Provocation, CaptureRequest):
    goal: Prose | None = Field(None, description="What you mean to prove.")


class Check(Output):
    expect: dict[str, Any]
    status: Verdict
    detail: str
    lines: list[NumberedLine] = Field([], description="The lines that decided it.")
    nearest: list[NumberedLine] = Field([], description="The closest lines, when none matched.")


class StepResult(Output):
    operation: Verbatim
    ok: bool
    summary: str
    code: Verbatim | None = None
    selector: dict[str, Any] | None = None
    changed: bool | None = None
    secure: bool | None = None
    path: PathText | None = None
    preview_path: PathText | None = None
    evidence: ReplyFields = Field({}, description="What a failed step's own reply added.")


class VerifyReply(LaunchReply):
    verdict: Verdict | None = None
    run: Verbatim | None = Field(None, description="The id that report takes.")
    exit_code: int | None = None
    duration_s: float | None = None
    output: str | None = Field(None, description="The tail of the command's output.")
    steps: list[StepResult] = Field([], description="Those that were taken.")
    checks: list[Check] = []
    outline: str | None = Field(None, description="The screen, when a step or a look at it failed.")
    screenshot: PathText | None = None
    since: int | None = None
    until: int | None = None
    new_lines: int | None = Field(None, description="How many lines the app logged in the window.")
    more: bool | None = Field(None, description="True when `lines` holds only the last of them.")
