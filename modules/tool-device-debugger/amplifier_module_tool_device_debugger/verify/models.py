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
    coverage: bool = Field(False, description="Report which changed functions ran.")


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


class ChangedFunction(Output):
    file: Verbatim
    line: int
    function: Verbatim
    unreached_lines: list[int] = Field([], description="Its changed lines with a count of zero.")


class Unmeasured(Output):
    file: Verbatim
    reason: str


class ChangedCode(Output):
    base: Verbatim
    ran: list[ChangedFunction]
    not_run: list[ChangedFunction]
    not_measured: list[Unmeasured] = []
    more: dict[str, int] = Field({}, description="How many more each list has.")

    def shortened(self, keep: int) -> "ChangedCode":
        lists = {name: getattr(self, name) for name in ("ran", "not_run", "not_measured")}
        cut = {name: self.more.get(name, 0) + len(each[keep:]) for name, each in lists.items()}
        kept = {name: each[:keep] for name, each in lists.items()}
        return self.model_copy(update=kept | {"more": {name: n for name, n in cut.items() if n}})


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
    changed_code: ChangedCode | None = None
    requests: list[str] = Field([], description="The window's HTTP requests, a line each.")
    stubbed: int | None = Field(None, description="How many of them no real server answered.")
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
