"""Inputs and outputs of the operations on apps and a target's settings."""

import re
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from ...core.models import (
    BundleId,
    Confirmable,
    Input,
    Limit,
    NumberedLine,
    Output,
    Reply,
    Seconds,
    TargetRequest,
)
from ...core.roles import PathText, ReplyFields, Verbatim
from ...crash.models import CrashSummary, RuntimeIssue
from ...tools.ui_drivers.base import Orientation

Service = Literal[
    "all",
    "calendar",
    "camera",
    "contacts",
    "contacts-limited",
    "location",
    "location-always",
    "media-library",
    "microphone",
    "motion",
    "photos",
    "photos-add",
    "reminders",
    "siri",
]

TextSize = Literal[
    "extra-small",
    "small",
    "medium",
    "large",
    "extra-large",
    "extra-extra-large",
    "extra-extra-extra-large",
    "accessibility-medium",
    "accessibility-large",
    "accessibility-extra-large",
    "accessibility-extra-extra-large",
    "accessibility-extra-extra-extra-large",
]
Network = Literal[
    "hide", "wifi", "3g", "4g", "lte", "lte-a", "lte+", "5g", "5g+", "5g-uwb", "5g-uc"
]
_DEGREES = r"\s*([+-]?\d+(?:\.\d+)?)\s*"


def _service_name(value: Any) -> Any:
    name = value.lower().replace("_", "-") if isinstance(value, str) else value
    if name in ("notifications", "notification"):
        raise ValueError("notifications cannot be granted from outside: tap Allow in the alert")
    if name not in get_args(Service):
        known = ", ".join(get_args(Service))
        raise ValueError(f"{str(value)[:40]!r} is not a permission; they are {known}")
    return name


def _check_url(url: str) -> str:
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9+.-]*:[^\x00-\x1f]*", url):
        raise ValueError("a URL is one line that starts with a scheme, as in myapp://settings")
    return url


def place_of(location: str) -> tuple[float, float] | None:
    """Parse a location into latitude and longitude. Return None for `clear`."""
    if location == "clear":
        return None
    found = re.fullmatch(f"{_DEGREES},{_DEGREES}", location)
    if not found or abs(float(found[1])) > 90 or abs(float(found[2])) > 180:
        raise ValueError(
            'location is "latitude,longitude" in degrees, as in "51.5,-0.12", or "clear"'
        )
    return float(found[1]), float(found[2])


def _check_location(location: str) -> str:
    place_of(location)
    return location


class AppRequest(TargetRequest):
    bundle_id: BundleId | None = Field(None, description="Default: the app launched last.")


class EffectRequest(TargetRequest):
    settle_s: Seconds = Field(1, description="How long to collect log lines afterwards.")


class Install(TargetRequest):
    app_path: PathText = Field(min_length=1, description="A built .app.")
    fresh: bool = Field(False, description="Remove the installed app and its data first.")


class Uninstall(Confirmable, TargetRequest):
    bundle_id: BundleId = Field(description="The app to remove, with its data.")


class Apps(TargetRequest):
    what: Literal["user", "system", "all"] | None = Field(
        None, description="Default: user, or all when there is a query."
    )
    query: str | None = Field(None, description="Words to find in the name or bundle id.")
    limit: Limit = Field(30, description="How many apps to return.")


class Container(AppRequest):
    action: Literal["list", "pull", "push", "defaults"] = Field("list", description="What to do.")
    what: BundleId = Field("data", description="The container: data, app, or an app group's id.")
    path: Verbatim | None = Field(None, description="A file or folder in the container.")
    local_path: PathText | None = Field(
        None, min_length=1, description="pull, push: the path on this machine."
    )
    query: str | None = Field(None, description="list, defaults: text to find in the names.")
    limit: Limit = Field(50, description="list, defaults: how many to return.")
    force: bool = Field(False, description="pull, push: replace files that exist.")

    @model_validator(mode="after")
    def _fits_the_action(self) -> Self:
        is_copy = self.action in ("pull", "push")
        unused = {"query", "limit"} if is_copy else {"local_path", "force"}
        if stray := sorted(unused & self.model_fields_set):
            raise ValueError(f"{stray[0]} does not apply to action={self.action}")
        if is_copy and (self.path is None or self.local_path is None):
            raise ValueError(f"action={self.action} needs path (in the container) and local_path")
        return self


class OpenUrl(EffectRequest):
    url: Annotated[str, AfterValidator(_check_url)] = Field(
        max_length=65536, description="A deep link or a web address."
    )


class PushNotification(EffectRequest, AppRequest):
    text: str | None = Field(None, min_length=1, description="A plain alert's text.")
    payload: dict[str, Any] | None = Field(None, description="The whole payload, with aps.")
    path: PathText | None = Field(
        None, min_length=1, description="An .apns or JSON file with the payload."
    )

    @model_validator(mode="after")
    def _has_one_payload(self) -> Self:
        if len({"text", "payload", "path"} & self.model_fields_set) != 1:
            raise ValueError("pass exactly one of text, payload and path")
        return self


class AddMedia(TargetRequest):
    paths: Annotated[
        list[PathText], BeforeValidator(lambda v: [v] if isinstance(v, str) else v)
    ] = Field(min_length=1, max_length=500, description="Photos, videos and vCards.")


class Paste(TargetRequest):
    text: str | None = Field(
        None, max_length=2**20, description="The text to copy. Omit it to read."
    )


class ChangePermission(AppRequest):
    action: Literal["grant", "revoke", "reset"] = Field(
        description="reset makes the app ask again."
    )
    service: Annotated[Service, BeforeValidator(_service_name)] = Field(
        description="The permission."
    )


class ResetKeychain(Confirmable, TargetRequest):
    pass


class AppReply(Reply):
    target: Verbatim | None = None
    bundle_id: str | None = None
    warnings: list[str] = []


class InstallReply(AppReply):
    app: ReplyFields = Field({}, description="The build that was installed.")


class EffectReply(AppReply):
    capture: Verbatim | None = None
    logs: list[NumberedLine] = Field([], description="The app's last lines since the action.")
    cursor: int | None = None
    crash: CrashSummary | None = None
    issues: list[RuntimeIssue] = []
    requests: list[str] = []
    alert: dict[str, Any] = Field({}, description="open_url: the text and buttons of any alert.")


class AppRow(Output):
    bundle_id: str
    name: str
    version: str | None = None
    build: str | None = None
    pid: int | None = None
    system: bool | None = None
    groups: list[str] = []


class AppsReply(AppReply):
    apps: list[AppRow] = []
    total: int = 0


class FileRow(Output):
    path: Verbatim
    bytes: int | None = None


class ContainerReply(AppReply):
    root: PathText | None = Field(
        None, description="The container on this disk. It moves on install."
    )
    files: list[FileRow] = Field([], description="A folder ends in /, and a link in @.")
    defaults: dict[str, Any] = {}
    local_path: PathText | None = None
    more: bool | None = None


class PasteReply(AppReply):
    text: str | None = None


class ChangeReply(AppReply):
    verified: bool | None = Field(None, description="Whether the change was read back.")


class PermissionReply(ChangeReply):
    terminated: bool | None = Field(None, description="The change made the system end the app.")


class StatusBarValues(Input):
    time: str | None = Field(None, min_length=1)
    data_network: Network | None = None
    wifi_mode: Literal["searching", "failed", "active"] | None = None
    wifi_bars: int | None = Field(None, ge=0, le=3)
    cellular_mode: Literal["notSupported", "searching", "failed", "active"] | None = None
    cellular_bars: int | None = Field(None, ge=0, le=4)
    operator_name: str | None = None
    battery_state: Literal["charging", "charged", "discharging"] | None = None
    battery_level: int | None = Field(None, ge=0, le=100)


class Configure(TargetRequest):
    appearance: Literal["light", "dark"] | None = Field(None, description="The colour scheme.")
    text_size: TextSize | None = Field(None, description="Dynamic Type; large is the iOS default.")
    increase_contrast: bool | None = Field(None, description="The accessibility setting.")
    location: Annotated[str, AfterValidator(_check_location)] | None = Field(
        None, description='"latitude,longitude", or "clear".'
    )
    orientation: Orientation | None = Field(None, description="Needs a driver that can rotate.")
    status_bar: Annotated[
        StatusBarValues | None, BeforeValidator(lambda value: {} if value == "clear" else value)
    ] = Field(
        None,
        description=f"{{}} clears it. Keys: {', '.join(StatusBarValues.model_fields)}.",
    )


class ConfigureReply(Reply):
    target: Verbatim | None = None
    settings: dict[str, Any] = Field(
        {}, description="The values that were set, or else the current ones."
    )
    warnings: list[str] = []
