"""Inputs and outputs of `launch` and `attach`."""

from typing import Any, Self

from pydantic import Field, model_validator

from ..build.contract import BuildOptions
from ..core.contract import BundleId, NumberedLine, Regex, Reply, TargetRequest, Variables, Words
from ..core.settings.model import Push
from ..crash.contract import CrashBrief

BUILD_PARAMETERS = tuple(BuildOptions.model_fields)
IOS_PARAMETERS = (*BUILD_PARAMETERS, "app_path", "bundle_id")


class Watch(TargetRequest):
    goal: str | None = Field(None, description="What you mean to prove.")
    push: Push | None = Field(None, description="How new lines reach you. Default: context.")
    match: Regex | None = Field(None, description="Push only the lines that match.")


class Attach(Watch):
    bundle_id: BundleId | None = Field(None, description="A running app.")
    process: str | None = Field(None, min_length=1, description="A process's name.")
    predicate: str | None = Field(None, min_length=1, description="A unified log predicate.")

    @model_validator(mode="after")
    def _names_one_thing(self) -> Self:
        if sum(map(bool, (self.bundle_id, self.process, self.predicate))) > 1:
            raise ValueError("pass only one of bundle_id, process and predicate")
        return self


class Launch(BuildOptions, Watch):
    app_path: str | None = Field(None, min_length=1, description="iOS: a built .app to install.")
    bundle_id: BundleId | None = Field(
        None, description="iOS: on its own, an installed app to launch with no build."
    )
    program: str | None = Field(None, description="Host: a path, or a name on PATH.")
    args: Words | None = Field(None, description="The app's arguments.")
    env: Variables | None = Field(None, description="Variables for the app.")
    ready: Regex | None = Field(None, description="Wait for the log line that says the app is up.")
    force: bool = Field(False, description="Build even if nothing seems to have changed.")
    debug: bool = Field(False, description="Run it under lldb, which holds it at a fault.")


class LaunchReply(Reply):
    goal: str | None = None
    capture: str | None = None
    target: str | None = None
    app: dict[str, Any] = Field({}, description="iOS: the bundle id and build that is running.")
    pid: int | None = None
    state: str | None = None
    cursor: int | None = None
    log_path: str | None = None
    lines: list[NumberedLine] = []
    crash: CrashBrief | None = None
    warnings: list[str] = []
