"""Inputs and outputs of the operations on this machine, simulators, phones and running programs."""

from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from ..capture.models import CaptureRequest, alone_with_job
from ..core.models import (
    BundleId,
    Confirmable,
    Cursor,
    NumberedLine,
    Output,
    Regex,
    Reply,
    Request,
    Seconds,
    TargetRequest,
    Url,
)
from ..core.roles import PathText, Role, SecretText, Verbatim
from ..crash.models import CrashSummary
from ..targets.models import TargetRow
from ..targets.target import Tier

# simctl reads the first three as a choice of simulators, and `host` is a target already.
_RESERVED = ("all", "booted", "unavailable", "host")


def _check_name(text: str) -> str:
    name = text.strip()
    if not name or len(name) > 200 or any(character < " " for character in name):
        raise ValueError("a simulator's name is one line of 1 to 200 characters")
    if name.startswith("-") or name.lower() in _RESERVED:
        raise ValueError(f"{name!r} would be read as an option or a choice of targets, not a name")
    return name


Name = Annotated[str, AfterValidator(_check_name)]


class HealthCheck(Output):
    name: str
    status: Literal["ok", "warn", "fail"]
    detail: str
    remediation: str | None = None
    tier: Tier | None = Field(None, description="The tier it concerns; none means every tier.")


class DoctorReply(Reply):
    ready: bool = Field(False, description="Whether some tier can run the loop.")
    tiers: dict[str, bool] = Field({}, description="Readiness, tier by tier.")
    checks: list[HealthCheck] = []


class EnableDeveloperMode(TargetRequest, Confirmable):
    pass


class DeviceInfoReply(Reply):
    target: Verbatim
    name: str
    model: str | None = None
    os: str
    os_build: str | None = None
    ecid: str | None = None
    core_device_id: str | None = None
    connection: Literal["cable", "network"]
    routes: list[str] = Field(
        [], description="How the phone is reached: devicectl, usbmux or both."
    )
    locked: bool | None = None
    developer_mode: bool | None = Field(None, description="Absent before iOS 16.")
    ddi_mounted: bool | None = None
    battery_percent: int | None = None
    free_bytes: int | None = None
    warnings: list[str] = []


class SetupReply(Reply):
    target: Verbatim
    changed: bool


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


class Boot(TargetRequest):
    show: bool = Field(False, description="Open its window, in Simulator or Device Hub.")


class CreateSim(Request):
    name: Name = Field(description="A name that no simulator has.")
    device_type: str = Field(description="A model, such as iPhone 17, or its identifier.")
    runtime: str | None = Field(
        None, description="Such as iOS 26.5. Default: the newest that runs the model."
    )


class NameSim(TargetRequest):
    name: Name = Field(description="The new name, which no simulator has.")


class RemoveSim(Confirmable, TargetRequest):
    target: Verbatim = Field(min_length=1, description="The simulator's UDID or name.")


class SimulatorReply(Reply):
    simulator: TargetRow | None = None
    warnings: list[str] = []


class Wait(CaptureRequest):
    match: Regex | None = Field(None, description="The line to wait for.")
    since: Cursor | None = Field(None, description="Only lines after this one count. Default 0.")
    job: Verbatim | None = Field(None, description="A build, test or clean to wait for instead.")

    @model_validator(mode="after")
    def _job_or_line(self) -> Self:
        return alone_with_job(self, "capture", "target", "match", "since")


class SendInput(CaptureRequest):
    text: SecretText | None = Field(None, max_length=100_000, description="What to type.")
    text_env: Annotated[str, Role.VARIABLE_NAME] | None = Field(
        None, min_length=1, description="Instead of text: the variable that holds a secret."
    )
    submit: bool = Field(True, description="Press return after it.")
    secure: bool = Field(False, description="Treat the text as a secret.")
    match: Regex | None = Field(None, description="Wait for this line in answer.")
    settle_s: Seconds | None = Field(None, description="How long to watch afterwards.")

    @model_validator(mode="after")
    def _has_one_text(self) -> Self:
        if (self.text is None) == (self.text_env is None):
            raise ValueError('pass exactly one of text and text_env; text="" only presses return')
        return self


class InputReply(Reply):
    capture: Verbatim | None = None
    state: str | None = None
    lines: list[NumberedLine] = Field([], description="What the program printed in answer.")
    cursor: int | None = None
    more: bool | None = None
    secure: bool | None = None
    readback: str | None = Field(None, description="What was sent, unless it is a secret.")
    requests: list[str] = Field([], description="Its HTTP requests since the input, a line each.")
    crash: CrashSummary | None = None
