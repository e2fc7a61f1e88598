"""Inputs and outputs of `configure`."""

import re
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from ..core.contract import Input, Reply, TargetRequest
from ..core.roles import Verbatim
from ..tools.driver import Orientation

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


def place_of(location: str) -> tuple[float, float] | None:
    """Latitude and longitude, or None for `clear`."""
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
