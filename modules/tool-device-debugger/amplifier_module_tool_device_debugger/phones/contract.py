"""Inputs and outputs of the phone operations."""

from typing import Literal

from pydantic import Field

from ..core.contract import Confirmable, Reply, TargetRequest
from ..core.roles import Verbatim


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
