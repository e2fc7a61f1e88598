"""What is plugged into this machine's USB ports, from system_profiler or from Linux's sysfs."""

import contextlib
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..core.documents import MISSHAPEN, parse_plist
from ..core.programs import find_program, run_program
from ..core.scope import Scope
from .usbmux import as_udid

_SYSFS = Path("/sys/bus/usb/devices")
_APPLE = ("apple_vendor_id", "0x05ac")
_MOBILE_PRODUCTS = range(0x1290, 0x12B0)
_HUB_CLASS = "09"
_PROFILER_S = 30


@dataclass(frozen=True)
class UsbDevice:
    name: str
    vendor: str
    product: str
    serial: str
    parent: str
    is_hub: bool
    is_built_in: bool = False

    @property
    def udid(self) -> str | None:
        """Of an iPhone, iPad or Apple TV. A Mac's own keyboard has the same vendor."""
        product = re.match(r"0x[0-9a-fA-F]+", self.product)
        is_mobile = product and int(product[0], 16) in _MOBILE_PRODUCTS
        return as_udid(self.serial) if is_mobile and self.vendor.startswith(_APPLE) else None


def usb_devices(scope: Scope) -> list[UsbDevice] | None:
    """None when this machine does not say."""
    if not find_program("system_profiler"):
        return read_sysfs(_SYSFS) if _SYSFS.is_dir() else None
    # macOS 26 replaced the first with the second, and answers the first with nothing.
    for kind in ("SPUSBDataType", "SPUSBHostDataType"):
        done = run_program(scope, ["system_profiler", kind, "-xml"], timeout_s=_PROFILER_S)
        if buses := read_buses(done.stdout_bytes):
            return [device for bus in buses for device in devices_on(bus)]
    return None


def read_buses(xml: bytes) -> list[dict[str, Any]]:
    with contextlib.suppress(*MISSHAPEN):
        return [bus for report in parse_plist(xml) for bus in _items(report)]
    return []


def devices_on(parent: dict[str, Any]) -> Iterator[UsbDevice]:
    for item in _items(parent):
        name = str(item.get("_name", ""))
        maker = re.search(r"\((.{1,200})\)", str(item.get("vendor_id", "")))
        yield UsbDevice(
            name=f"{maker[1] if maker else 'a'} hub" if name == "hub_device" else name,
            vendor=str(item.get("vendor_id") or item.get("USBDeviceKeyVendorID")),
            product=str(item.get("product_id") or item.get("USBDeviceKeyProductID")),
            serial=str(item.get("serial_num") or item.get("USBDeviceKeySerialNumber") or ""),
            parent=str(parent.get("_name", "")),
            is_hub="hub" in name.lower() or bool(_items(item)),
            is_built_in=item.get("Built-in_Device") == "Yes"
            or item.get("USBKeyHardwareType") == "Built-in",
        )
        yield from devices_on(item)


def _items(node: Any) -> list[dict[str, Any]]:
    items = node.get("_items") if isinstance(node, dict) else None
    return [item for item in items or () if isinstance(item, dict)]


def read_sysfs(root: Path) -> list[UsbDevice]:
    """A device's folder is its port path, such as 1-2.3; `usb1` is a bus."""

    def said(port: str, name: str) -> str:
        with contextlib.suppress(OSError):
            return (root / port / name).read_text(errors="replace").strip()
        return ""

    ports = sorted(f.name for f in root.iterdir() if re.fullmatch(r"\d+-[\d.]+", f.name))
    return [
        UsbDevice(
            name=said(port, "product") or f"{said(port, 'idVendor')}:{said(port, 'idProduct')}",
            vendor=f"0x{said(port, 'idVendor')}",
            product=f"0x{said(port, 'idProduct')}",
            serial=said(port, "serial"),
            parent=said(port.rpartition(".")[0] or f"usb{port.partition('-')[0]}", "product"),
            is_hub=said(port, "bDeviceClass") == _HUB_CLASS,
            is_built_in=said(port, "removable") == "fixed",
        )
        for port in ports
    ]
