"""The input and output of `prove`."""

from typing import Literal, Self

from pydantic import Field, model_validator

from ...core.models import NumberedLine, Output, Reply, Request, Variables
from ...core.roles import PathText, Prose, Verbatim
from ...verify.models import ChangedCode, Runs, Trial, Verify
from ...verify.verdict import Verdict
from ..models import RunFlow

Proof = Literal["proved", "not_discriminating", "not_fixed", "regressed", "inconclusive"]
# These say how to prove a check, and not which check it is.
OPTIONS = frozenset({*Request.model_fields, *Trial.model_fields, "fresh", "force", "goal"})


class Prove(Verify):
    path: PathText | None = Field(None, min_length=1, description="A flow to use as the check.")
    variables: Variables = Field({}, description="The flow's.")
    fresh: bool = Field(False, description="iOS: delete the app's data before each side.")

    @model_validator(mode="after")
    def _is_one_check(self) -> Self:
        if self.variables and not self.path:
            raise ValueError("variables are for a flow, so they need path")
        stray = self.model_fields_set - OPTIONS - RunFlow.model_fields.keys()
        if self.path and stray:
            raise ValueError(f"{min(stray)} does not apply, since the flow at path is the check")
        return self


class Side(Output):
    verdict: Verdict
    summary: str
    run: Verbatim | None = Field(None, description="The earlier run that served as this side.")
    capture: Verbatim | None = None
    runs: Runs | None = None
    crash: str | None = Field(None, description="Its message and source line.")
    errors: list[str] = Field([], description="The first errors of a failed build.")
    output: str | None = None
    lines: list[NumberedLine] = []
    screenshot: PathText | None = None


class ProveReply(Reply):
    proof: Proof
    goal: Prose | None = None
    base: Verbatim
    run: Verbatim | None = Field(None, description="The id that report takes.")
    before: Side
    after: Side
    changed_code: ChangedCode | None = None
    warnings: list[str] = []
