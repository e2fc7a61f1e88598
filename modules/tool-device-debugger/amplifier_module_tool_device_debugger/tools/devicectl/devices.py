"""devicectl's device records. JSON 5 moved every field under `properties`; both forms are read."""

from dataclasses import dataclass
from typing import Any

from ...core.documents import dig
from .runner import Devicectl

_LIST_S = 15


@dataclass(frozen=True)
class CoreDevice:
    identifier: str  # not the UDID
    udid: str | None
    ecid: int | None
    name: str | None
    os_version: str | None
    os_build: str | None
    platform: str | None
    device_type: str | None
    marketing_name: str | None
    reality: str | None
    visibility: str | None
    pairing_state: str | None
    connection_state: str | None  # "disconnected" is idle but usable
    transport: str | None
    developer_mode: str | None
    has_disk_image: bool | None

    @property
    def is_simulator(self) -> bool:
        return (
            self.reality in ("simulated", "virtual")
            or self.transport == "sameMachine"
            or (self.visibility or "").lower().startswith("simulator")
        )

    @property
    def is_phone(self) -> bool:
        """A real iPhone or iPad."""
        return self.platform in ("iOS", "iPadOS") and not self.is_simulator


def list_devices(devicectl: Devicectl) -> list[CoreDevice]:
    return read_devices(devicectl.run("list devices", timeout_s=_LIST_S))


def read_devices(result: dict[str, Any]) -> list[CoreDevice]:
    records = result.get("devices")
    records = records if isinstance(records, list) else []
    return [read_device(record) for record in records if dig(record, "identifier")]


def read_device(record: dict[str, Any]) -> CoreDevice:
    def value(new: str, old: str) -> Any:
        found = dig(record, "properties", *new.split("."))
        return dig(record, *old.split(".")) if found is None else found

    def text(new: str, old: str) -> str | None:
        found = value(new, old)
        if isinstance(found, dict):  # a version, or an enum as {"enabled": {...}}
            found = found.get("stringValue") or next(iter(found), None)
        return found if isinstance(found, str) else None

    def hardware(key: str) -> str | None:
        return text(f"hardware.{key}", f"hardwareProperties.{key}")

    ecid = str(value("hardware.ecid", "hardwareProperties.ecid"))
    has_image = dig(record, "deviceProperties", "ddiServicesAvailable")
    return CoreDevice(
        identifier=str(record.get("identifier")),
        udid=hardware("udid"),
        ecid=int(ecid) if ecid.isdecimal() else None,
        name=text("state.name", "deviceProperties.name"),
        os_version=text("software.osVersionNumber", "deviceProperties.osVersionNumber"),
        os_build=text(
            "software.osBuildVersions.buildVersion.name", "deviceProperties.osBuildUpdate"
        ),
        platform=hardware("platform"),
        device_type=hardware("deviceType"),
        marketing_name=hardware("marketingName"),
        reality=hardware("reality"),
        visibility=text("state.visibilityClass", "visibilityClass"),
        pairing_state=text("connection.pairingState", "connectionProperties.pairingState"),
        connection_state=text("connection.state", "connectionProperties.tunnelState"),
        transport=text("connection.transportType", "connectionProperties.transportType"),
        developer_mode=text("state.developerModeStatus", "deviceProperties.developerModeStatus"),
        has_disk_image=has_image if isinstance(has_image, bool) else None,
    )
