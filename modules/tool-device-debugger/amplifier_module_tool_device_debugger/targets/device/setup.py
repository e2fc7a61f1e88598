"""A phone's state and settings: Developer Mode, the developer disk image, its location."""

import contextlib
from typing import Any

from ...core.errors import DebuggerError
from ...tools import usb
from ...tools.devicectl.devices import read_device
from ...tools.phone import PhoneFault
from ..abilities.system import Location, PhoneSetup, PhoneState
from .worker import devicectl_for, has_route, worker_for

_DETAILS_S = 30.0
_LEAVING_S = 60.0
_MOUNT_S = 900.0
_POLL_S = 0.1
_RETRY_S = 1.0


class DevicePhoneSetup(PhoneSetup):
    def state(self, may_pair: bool = True) -> PhoneState:
        # Xcode comes first, so that a Mac need not install pymobiledevice3.
        if has_route(self.target, "devicectl"):
            return self._state_from_xcode()
        return self._state_from_worker(may_pair)

    def enable_developer_mode(self) -> bool:
        if self._state_from_worker().has_developer_mode is not False:
            return False
        worker = worker_for(self.call, self.target)
        worker.ask("enable_developer_mode", "enabling Developer Mode")
        scope = self.call.scope
        scope.progress(f"Waiting for {self.target.name} to restart")
        for _ in scope.within(_LEAVING_S).polls(_POLL_S):
            if not (scope.remaining_s and usb.is_attached(scope, self.target.id)):
                break
        for _ in scope.polls(_RETRY_S):
            # While it starts up, it fails in many ways, and none of them lasts.
            with contextlib.suppress(DebuggerError):
                if not self._state_from_worker().has_developer_mode:
                    worker.ask("confirm_developer_mode", "confirming Developer Mode")
                if self._state_from_worker().has_developer_mode:
                    return True
        raise DebuggerError(
            "timeout",
            f"{self.target.name} was told to restart, and has not shown Developer Mode on since.",
            "Unlock it and tap Turn On if it asks. device_info shows the result.",
        )

    def mount_disk_image(self) -> bool:
        before = self._state_from_worker()
        if before.has_disk_image:
            return False
        # Fail now, rather than after a download.
        if before.has_developer_mode is False or before.is_locked:
            cause = "locked" if before.is_locked else "developer_mode_off"
            raise PhoneFault(cause, self.target.name)
        self.call.scope.progress("Mounting the developer disk image, which may need a download")
        worker_for(self.call, self.target).ask("mount_image", "mounting the disk image", _MOUNT_S)
        if not self._state_from_worker().has_disk_image:
            raise PhoneFault("failed", self.target.name, "it lists no image after the mount")
        return True

    def _state_from_worker(self, may_pair: bool = True) -> PhoneState:
        worker = worker_for(self.call, self.target)
        said = worker.ask("info", "asking for the phone's state", may_pair=may_pair)
        return PhoneState(
            os_build=said["build"],
            is_locked=said["locked"],
            has_developer_mode=said["developer_mode"],
            has_disk_image=said.get("image"),
            battery_percent=said["battery"],
            free_bytes=said["free_bytes"],
        )

    def _state_from_xcode(self) -> PhoneState:
        devicectl = devicectl_for(self.call, self.target)
        device = read_device(devicectl.run("device info details", timeout_s=_DETAILS_S))
        lock: dict[str, Any] = {}
        try:
            lock = devicectl.run("device info lockState", timeout_s=_DETAILS_S)
        except DebuggerError as error:  # an older Xcode has no such command
            self.call.scope.check_cancelled()
            if isinstance(error, PhoneFault) and error.cause == "locked":
                lock = {"passcodeRequired": True}
        return PhoneState(
            os_build=device.os_build,
            is_locked=lock.get("passcodeRequired"),
            has_developer_mode={"enabled": True, "disabled": False}.get(
                device.developer_mode or ""
            ),
            has_disk_image=device.has_disk_image,
        )


class DeviceLocation(Location):
    def simulate(self, place: tuple[float, float] | None) -> None:
        worker = worker_for(self.call, self.target)
        is_held = worker.ask("simulate_location", "simulating a location", place=place)
        if place and is_held:
            self.caveat = "The location lasts only while the phone stays connected to its worker."
        elif place:
            self.caveat = (
                "The phone confirms nothing, and keeps it until it is cleared or restarts."
            )
