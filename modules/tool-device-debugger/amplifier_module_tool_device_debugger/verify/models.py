"""Inputs and outputs of `verify`, `run` and `restart`."""

from typing import Any

from pydantic import Field

from ..capture.models import CaptureRequest
from ..core.models import Input, Output, Reply, Request, Seconds
from ..core.roles import CallFields, PathText, Prose, ReplyFields, ShellLine, Verbatim
from ..crash.models import RuntimeIssue
from .expectations import USAGE, AnyExpectation
from .launch.models import Launch, LaunchReply
from .verdict import Check, Verdict

Step = CallFields


class CheckRequest(Request):
    steps: list[Step] = Field(
        [], max_length=200, description="Calls to make in order, before any command."
    )
    command: ShellLine | None = Field(None, description="A shell line that exercises the app.")
    expect: list[AnyExpectation] = Field([], max_length=100, description=f"{USAGE}.")
    settle_s: Seconds | None = Field(None, description="How long to watch after the command.")


class Trial(Input):
    """The parameters that `verify`, `run_flow` and `prove` share."""

    repeat: int = Field(1, ge=1, le=1000, description="How many runs, each with a fresh launch.")
    base: Verbatim | None = Field(None, min_length=1, description="The commit before the change.")


class Verify(Trial, CheckRequest, Launch):
    keep_app: bool = Field(True, description="False ends the app after the verdict.")


class Run(CheckRequest, CaptureRequest):
    goal: Prose | None = Field(None, description="What you mean to prove.")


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


class Runs(Output):
    passed: int
    failed: int
    inconclusive: int

    @property
    def total(self) -> int:
        return self.passed + self.failed + self.inconclusive


class VerifyReply(LaunchReply):
    verdict: Verdict | None = None
    run: Verbatim | None = Field(None, description="The id that report takes.")
    runs: Runs | None = Field(None, description="The verdicts of a repeat.")
    exit_code: int | None = None
    duration_s: float | None = None
    output: str | None = Field(None, description="The tail of the command's output.")
    steps: list[StepResult] = Field([], description="The steps that were taken.")
    checks: list[Check] = []
    issues: list[RuntimeIssue] = Field([], description="What the runtime reported in the window.")
    outline: str | None = Field(None, description="The screen, when a step or a look at it failed.")
    screenshot: PathText | None = None
    since: int | None = None
    until: int | None = None
    new_lines: int | None = Field(None, description="How many lines the app logged in the window.")
    more: bool | None = Field(None, description="True when `lines` holds only the last of them.")


class GateRequest(Request):
    base: Verbatim | None = Field(None, min_length=1, description="The commit before the change.")


class GateReply(Reply):
    files: list[PathText] = Field([], description="The changed sources that are not verified.")
    run: Verbatim | None = Field(None, description="The verdict that decided it, for report.")
    warnings: list[str] = []
