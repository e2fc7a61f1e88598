"""Inputs and outputs of `start_wda`."""

from typing import Literal, Self

from pydantic import Field, model_validator

from ..core.contract import BundleId, Reply, TargetRequest, Url
from ..core.roles import PathText, Verbatim


class StartWda(TargetRequest):
    path: PathText | None = Field(
        None, description="A checkout of WebDriverAgent to build. Default: the wda_project setting."
    )
    bundle_id: BundleId | None = Field(
        None, description="The installed runner to start. With path, the id to sign it with."
    )
    wda_url: Url | None = Field(None, description="The URL of a runner that is already running.")
    force: bool = Field(False, description="Restart the runner even if it answers.")
    action: Literal["start", "stop"] = Field("start", description="stop ends the runner.")

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        if self.wda_url and (self.path or self.bundle_id):
            raise ValueError("wda_url adopts a runner, so path and bundle_id do not apply")
        if self.action == "stop" and (self.names_a_runner or self.force):
            raise ValueError("action=stop takes only target")
        return self

    @property
    def names_a_runner(self) -> bool:
        return bool(self.path or self.bundle_id or self.wda_url)


class WdaReply(Reply):
    target: Verbatim
    job: Verbatim | None = Field(None, description="Pass it to details to read the runner's log.")
    url: str | None = None
    version: str | None = None
    warnings: list[str] = []
