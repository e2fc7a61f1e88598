"""Inputs and outputs of `audit`."""

from typing import Literal, Self

from pydantic import Field, model_validator

from ...core.models import Cursor, Limit, Output, Reply, TargetRequest
from ...core.roles import PathText, Verbatim

Severity = Literal["error", "warning"]
_APPLIES = {
    "accessibility": {"target"},
    "layout": {"target", "image", "capture", "since"},
    "localization": set(),
}


class Audit(TargetRequest):
    what: Literal["accessibility", "layout", "localization"] = Field(description="Which audit.")
    path: PathText | None = Field(
        None,
        min_length=1,
        description="A saved tree instead of a target. For localization, a file or a folder; "
        "default the project.",
    )
    image: PathText | None = Field(
        None, min_length=1, description="Layout: the screenshot that goes with a saved tree."
    )
    capture: Verbatim | None = Field(
        None, description="Layout: where to look for broken constraints."
    )
    since: Cursor | None = Field(None, description="Layout: look only after this line.")
    limit: Limit = Field(20, description="How many findings to list.")

    @model_validator(mode="after")
    def _applies(self) -> Self:
        if stray := (self.model_fields_set & _APPLIES["layout"]) - _APPLIES[self.what]:
            raise ValueError(f"{min(stray)} does not apply to the {self.what} audit")
        if self.path and self.target:
            raise ValueError("pass path for a saved tree or target for a live one, not both")
        if self.image and not self.path:
            raise ValueError("image goes with path, the saved tree that it shows")
        if self.path and self.since is not None and not self.capture:
            raise ValueError("with a saved tree, since needs capture")
        return self


class Finding(Output):
    rule: str
    severity: Severity
    message: str
    refs: list[str] = Field([], description="The elements concerned, as in ui_dump.")
    file: Verbatim | None = None
    line: int | None = Field(None, description="The line in the file, or else in the capture.")
    key: str | None = None
    language: str | None = None


class AuditReply(Reply):
    findings: list[Finding] = []
    counts: dict[str, int] = Field({}, description="Findings by rule, listed or not.")
    not_checked: list[str] = Field([], description="What this audit could not judge, and why.")
    drivable: bool | None = Field(None, description="Whether selectors can reach every control.")
    languages: list[str] = []
    target: Verbatim | None = None
    app: str | None = None
    capture: Verbatim | None = None
    warnings: list[str] = []
