"""Requests about the phone itself: its readiness for development, its screen and its location."""

import asyncio
import contextlib
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Any

from pymobiledevice3.exceptions import (
    AlreadyMountedError,
    DeviceHasPasscodeSetError,
    InvalidServiceError,
    LockdownError,
    PasswordRequiredError,
    PyMobileDevice3Exception,
    RSDRequiredError,
)

from .faults import Fault
from .phone import (
    Phone,
    WorkerRequest,
    is_developer_mode_on,
    is_image_mounted,
    library,
    major_version,
)

# A phone has one accessibility focus, so two walks at once would disturb each other.
_focus = asyncio.Lock()


async def info(request: WorkerRequest, may_pair: bool) -> dict[str, Any]:
    async with request.phone.lockdown(may_pair) as lockdown:
        if not lockdown.paired:
            raise Fault("unpaired")
        values = {"build": lockdown.all_values.get("BuildVersion")}
        # Despite its name, it is true only while the passcode is needed.
        values["locked"] = lockdown.all_values.get("PasswordProtected")
        values["developer_mode"] = await is_developer_mode_on(lockdown)
        values["battery"] = await _optional_value(
            lockdown, "com.apple.mobile.battery", "BatteryCurrentCapacity"
        )
        values["free_bytes"] = await _optional_value(
            lockdown, "com.apple.disk_usage", "AmountDataAvailable"
        )
        try:
            values["image"] = await is_image_mounted(lockdown)
        except PasswordRequiredError:
            values["locked"] = True
        except PyMobileDevice3Exception:
            values["image"] = None
        return values


async def profiles(request: WorkerRequest) -> list[str]:
    """Return each provisioning profile's signed file, decoded as Latin-1 to fit in JSON."""
    service = (await library("services.misagent")).MisagentService
    async with request.phone.lockdown(False) as lockdown, service(lockdown) as agent:
        return [profile.buf.decode("latin-1") for profile in await agent.copy_all()]


async def enable_developer_mode(request: WorkerRequest) -> None:
    """Turn Developer Mode on. The phone restarts, and `confirm_developer_mode` must follow."""
    async with request.phone.lockdown() as lockdown:
        amfi = (await library("services.amfi")).AmfiService(lockdown)
        try:
            await amfi.enable_developer_mode(enable_post_restart=False)
        except DeviceHasPasscodeSetError:
            await amfi.reveal_developer_mode_option_in_ui()
            raise


async def confirm_developer_mode(request: WorkerRequest) -> None:
    async with request.phone.lockdown() as lockdown:
        amfi = (await library("services.amfi")).AmfiService(lockdown)
        await amfi.enable_developer_mode_post_restart()


async def mount_image(request: WorkerRequest) -> None:
    phone = request.phone
    images = await library("services.mobile_image_mounter")
    with contextlib.suppress(AlreadyMountedError):
        try:
            # Its download blocks, so it gets a loop of its own and the logs keep flowing.
            await asyncio.to_thread(asyncio.run, _mount(phone, images))
        except RSDRequiredError:
            await images.auto_mount(await phone.tunnel())
    await phone.close_tunnel()  # the next one lists the image's services


async def screenshot(request: WorkerRequest, path: str) -> None:
    camera = (await library("services.dvt.instruments.screenshot")).Screenshot
    async with request.phone.instruments() as dvt, camera(dvt) as opened:
        Path(path).write_bytes(await opened.get_screenshot())


async def screen_scale(request: WorkerRequest) -> Any:
    async with request.phone.lockdown() as lockdown:
        return await _optional_value(lockdown, "com.apple.mobile.iTunes", "ScreenScaleFactor")


async def captions(request: WorkerRequest, limit: int) -> dict[str, Any]:
    """List the elements in VoiceOver's order. `is_whole` is False if `limit` cut the list short."""
    found: list[tuple[str, str, int]] = []
    async with _inspector(request) as inspector:
        try:
            async for element in inspector.iter_elements():
                if len(found) == limit:
                    return {"elements": found, "is_whole": False}
                caption = element.caption or element.spoken_description
                # The library has no accessor for it, and not every iOS sends it.
                identifier = element.element._fields.get("AccessibilityIdentifier_v1")
                pid = int.from_bytes(element.element.identifier[:4], "little")
                found.append((str(caption or ""), str(identifier or ""), pid))
        except TimeoutError:
            raise Fault("no_focus") from None
    return {"elements": found, "is_whole": True}


async def audit(request: WorkerRequest) -> list[dict[str, Any]]:
    async with _inspector(request) as inspector:
        issues = await inspector.run_audit(await inspector.supported_audits_types())
    return [issue.json() for issue in issues]


async def simulate_location(request: WorkerRequest, place: list[float] | None) -> bool:
    """Set the location, or clear it. Returns True if it lasts only as long as this worker."""
    phone = request.phone
    async with phone.lockdown() as lockdown:
        is_held = major_version(lockdown) >= 17
    async with contextlib.AsyncExitStack() as stack:
        if is_held:
            service = await library("services.dvt.instruments.location_simulation")
            opening = service.LocationSimulation(
                await stack.enter_async_context(phone.instruments())
            )
        else:
            service = await library("services.simulate_location")
            opening = phone.developer_service(service.DtSimulateLocation)
        simulation = await stack.enter_async_context(opening)
        # First, since the end of its connection ends the simulation.
        if earlier := phone.held.pop("location", None):
            await earlier.aclose()
        await (simulation.set(*place) if place else simulation.clear())
        if place and is_held:
            phone.held["location"] = stack.pop_all()
    return is_held


async def _optional_value(lockdown: Any, domain: str, key: str) -> Any:
    with contextlib.suppress(LockdownError):
        return await lockdown.get_value(domain, key)
    return None


async def _mount(phone: Phone, images: Any) -> None:
    async with phone.lockdown() as lockdown:
        await images.auto_mount(lockdown)


@contextlib.asynccontextmanager
async def _inspector(request: WorkerRequest) -> AsyncIterator[Any]:
    service = (await library("services.accessibilityaudit")).AccessibilityAudit
    async with _focus, contextlib.AsyncExitStack() as stack:
        lockdown = await stack.enter_async_context(request.phone.lockdown())
        # It would describe the lock screen, in which nothing of the app is to be found.
        if lockdown.all_values.get("PasswordProtected"):
            raise Fault("locked")
        try:
            inspector = await stack.enter_async_context(service(lockdown))
        except InvalidServiceError:
            inspector = await stack.enter_async_context(request.phone.developer_service(service))
        yield inspector
