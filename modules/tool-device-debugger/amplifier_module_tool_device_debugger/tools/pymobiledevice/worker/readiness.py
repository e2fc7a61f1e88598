"""A phone's state, and making it ready for development."""

import asyncio
import contextlib
from typing import Any

from pymobiledevice3.exceptions import (
    AlreadyMountedError,
    DeviceHasPasscodeSetError,
    LockdownError,
    PasswordRequiredError,
    PyMobileDevice3Exception,
    RSDRequiredError,
)

from .faults import Fault
from .handlers import WorkerRequest
from .phone import Phone, is_developer_mode_on, is_image_mounted, library


async def optional_value(lockdown: Any, domain: str, key: str) -> Any:
    with contextlib.suppress(LockdownError):
        return await lockdown.get_value(domain, key)
    return None


async def info(request: WorkerRequest, may_pair: bool) -> dict[str, Any]:
    async with request.phone.lockdown(may_pair) as lockdown:
        if not lockdown.paired:
            raise Fault("unpaired")
        values = {"build": lockdown.all_values.get("BuildVersion")}
        # Despite its name, it is true only while the passcode is needed.
        values["locked"] = lockdown.all_values.get("PasswordProtected")
        values["developer_mode"] = await is_developer_mode_on(lockdown)
        values["battery"] = await optional_value(
            lockdown, "com.apple.mobile.battery", "BatteryCurrentCapacity"
        )
        values["free_bytes"] = await optional_value(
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
    """Each one's signed file, a character a byte."""
    service = (await library("services.misagent")).MisagentService
    async with request.phone.lockdown(False) as lockdown, service(lockdown) as agent:
        return [profile.buf.decode("latin-1") for profile in await agent.copy_all()]


async def enable_developer_mode(request: WorkerRequest) -> None:
    """The phone restarts after this, and `confirm_developer_mode` must follow."""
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


async def _mount(phone: Phone, images: Any) -> None:
    async with phone.lockdown() as lockdown:
        await images.auto_mount(lockdown)
