"""Inputs and outputs of `launch`, `attach` and `debug_start`."""

import re
from typing import Annotated, Self

from pydantic import AfterValidator, Field, model_validator

from ...build.models import BuildOptions
from ...core.models import (
    Arguments,
    BundleId,
    Environment,
    NumberedLine,
    Regex,
    Reply,
    Request,
    Seconds,
    TargetRequest,
)
from ...core.roles import MayHoldPath, PathText, Prose, ReplyFields, Role, ShellLine, Verbatim
from ...core.settings.model import Push
from ...crash.models import CrashSummary
from ...debug.models import Lines
from ...network.models import Network

BUILD_PARAMETERS = tuple(BuildOptions.model_fields)
IOS_PARAMETERS = (*BUILD_PARAMETERS, "app_path", "bundle_id", "language", "locale")
_ATTACH_PARAMETERS = {"pid", "capture", "target", "control", "breakpoints", "duration_s", "debug"}


def _check_language(text: str) -> str:
    if not re.fullmatch(r"[A-Za-z]{2,3}([-_][A-Za-z0-9]{2,8}){0,3}", text):
        raise ValueError("must be a language code, such as de, pt-BR or zh-Hans")
    return text.replace("_", "-")


def _check_locale(text: str) -> str:
    if not re.fullmatch(r"[A-Za-z]{2,3}([-_][A-Za-z0-9]{2,8}){0,3}(@[\w=;-]{1,80})?", text):
        raise ValueError("must be a locale identifier, such as de_DE")
    return re.sub(r"^([^@]*)-([A-Z]{2}|\d{3})(?=@|$)", r"\1_\2", text)


class Watch(TargetRequest):
    goal: Prose | None = Field(None, description="What you mean to prove.")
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
    app_path: PathText | None = Field(
        None, min_length=1, description="iOS: a built .app to install."
    )
    bundle_id: BundleId | None = Field(
        None, description="iOS: on its own, an installed app to launch with no build."
    )
    language: Annotated[str, AfterValidator(_check_language)] | None = Field(
        None, description="iOS: such as de."
    )
    locale: Annotated[str, AfterValidator(_check_locale)] | None = Field(
        None, description="iOS: such as de_DE."
    )
    program: MayHoldPath | None = Field(None, description="Host: a path, or a name on PATH.")
    args: Arguments | None = Field(None, description="The app's arguments.")
    env: Environment | None = Field(None, description="Variables for the app.")
    ready: Regex | None = Field(None, description="Wait for the log line that says the app is up.")
    build_command: ShellLine | None = Field(None, description="A shell line that builds it first.")
    ready_port: int | None = Field(
        None, ge=1, le=65535, description="Wait until the app listens on this TCP port."
    )
    network: Network | bool | None = Field(
        None, description="true, or an object: record and stub HTTP. See topic=network."
    )
    force: bool = Field(False, description="Build even if nothing seems to have changed.")
    debug: bool = Field(False, description="Run it under lldb, which holds it at a fault.")


class DebugStart(Launch):
    debug: bool = Field(True, description="Always true here.")
    pid: int | None = Field(None, gt=1, lt=2**31, description="Attach to this process.")
    capture: Verbatim | None = Field(None, description="Attach to this capture's app.")
    control: bool = Field(False, description="Allow stepping and breakpoints.")
    breakpoints: Annotated[Lines, Role.MAY_HOLD_PATH] = Field(
        [], max_length=50, description="With control: each a file:line or a function."
    )
    duration_s: Seconds | None = Field(None, description="How long to wait for a stop. Default 20.")

    @model_validator(mode="after")
    def _is_launch_or_attach(self) -> Self:
        if not self.debug:
            raise ValueError("debug cannot be false here; launch starts an app with no debugger")
        if self.pid and self.capture:
            raise ValueError("pass pid or capture, not both")
        stray = self.model_fields_set - _ATTACH_PARAMETERS - Request.model_fields.keys()
        if stray and (self.pid or self.capture):
            raise ValueError(f"{min(stray)} is for a launch, and pid and capture attach")
        return self


class LaunchReply(Reply):
    goal: Prose | None = None
    capture: Verbatim | None = None
    target: Verbatim | None = None
    app: ReplyFields = Field({}, description="iOS: the running app's bundle id and build.")
    pid: int | None = None
    state: str | None = None
    cursor: int | None = None
    log_path: PathText | None = None
    lines: list[NumberedLine] = []
    crash: CrashSummary | None = None
    warnings: list[str] = []
