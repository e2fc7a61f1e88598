"""Inputs and outputs of `save_flow`, `run_flow` and `report`."""

from pydantic import Field

from ..core.models import Reply, Request, TargetRequest, Variables
from ..core.roles import PathText, Prose, ReplyFields, Verbatim
from ..verify.models import Trial, VerifyReply
from ..verify.verdict import Verdict


class SaveFlow(Request):
    path: PathText = Field(min_length=1, description="The *.flow.yaml to write.")
    goal: Prose | None = Field(None, description="Default: the last one that was stated.")
    force: bool = Field(False, description="Replace the file if it exists.")


class SavedFlow(Reply):
    path: PathText
    steps: int
    variables: list[str] = Field([], description="Secrets that a replay must be given.")
    warnings: list[str] = []


class RunFlow(Trial, TargetRequest):
    path: PathText = Field(min_length=1, description="A *.flow.yaml.")
    variables: Variables = Field(
        {}, description="Values for ${NAME}. They override the environment."
    )
    screenshots: bool = Field(True, description="Keep the screen after each action, for report.")
    keep_app: bool = Field(False, description="Leave the app that the flow launched running.")


class FlowReply(VerifyReply):
    file: Verbatim | None = None
    line: int | None = Field(None, description="Where in the file it failed.")
    step: int | None = Field(None, description="Which step failed, from 1.")
    errors: list[ReplyFields] = Field([], description="The errors of a failed build.")


class Report(Request):
    id: Verbatim | None = Field(
        None, description="The run id from a reply. Default: this project's latest."
    )
    path: PathText | None = Field(
        None, min_length=1, description="An .html or .md to write. Default: both, in the store."
    )


class ReportReply(Reply):
    run: Verbatim
    verdict: Verdict | None = None
    path: PathText
    markdown_path: PathText | None = None
    warnings: list[str] = []
