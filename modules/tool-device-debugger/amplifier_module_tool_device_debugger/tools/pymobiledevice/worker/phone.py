"""The connections to one phone, and the requests made over them."""

import asyncio
import contextlib
import importlib
import json
from collections.abc import AsyncIterator, Callable
from typing import Any

from pymobiledevice3 import usbmux
from pymobiledevice3.exceptions import ConnectionFailedToUsbmuxdError, InvalidServiceError
from pymobiledevice3.lockdown import create_using_usbmux

from .faults import Fault

_FIRST_TUNNELLED_IOS = 17
# Importing these takes seconds, which only the requests that need them should pay.
_TUNNEL = "remote.userspace_tunnel"
_MOUNTER = "services.mobile_image_mounter"
_importing = asyncio.Lock()


async def library(module: str) -> Any:
    """Import a module of pymobiledevice3 without stalling the other requests."""
    async with _importing:
        return await asyncio.to_thread(importlib.import_module, f"pymobiledevice3.{module}")


def major_version(lockdown: Any) -> int:
    return int(lockdown.product_version.partition(".")[0])


async def is_developer_mode_on(lockdown: Any) -> bool | None:
    """Whether Developer Mode is on. None before iOS 16, which has no such mode."""
    return await lockdown.get_developer_mode_status() if lockdown.has_developer_mode else None


async def is_image_mounted(lockdown: Any) -> bool:
    images = await library(_MOUNTER)
    async with images.MobileImageMounterService(lockdown) as mounter:
        return bool(await mounter.is_image_mounted(images.image_type_for_device(lockdown)))


class Phone:
    """Opens connections to one phone.

    Each request has its own, so none goes stale when the phone locks or restarts, and cancelling
    one request harms no other. Only the tunnel is shared: a process can have just one.
    """

    def __init__(self, udid: str) -> None:
        self.udid = udid
        # Connections that must outlive their request, such as a simulated location's.
        self.held: dict[str, contextlib.AsyncExitStack] = {}
        self._tunnel: Any = None
        self._tunnel_lock = asyncio.Lock()

    async def is_attached(self) -> bool:
        with contextlib.suppress(ConnectionFailedToUsbmuxdError, OSError):
            return any(device.matches_udid(self.udid) for device in await usbmux.list_devices())
        return False

    @contextlib.asynccontextmanager
    async def lockdown(self, may_pair: bool = True) -> AsyncIterator[Any]:
        """Connect to lockdown. With `may_pair` the Trust dialog is shown, but not waited for."""
        client = await create_using_usbmux(self.udid, autopair=may_pair, pair_timeout=0)
        try:
            yield client
        finally:
            await client.close()

    async def tunnel(self) -> Any:
        async with self._tunnel_lock:
            if self._tunnel is None:
                # The fallback would search the network for the phone.
                self._tunnel = (await library(_TUNNEL)).UserspaceRsdTunnel(
                    self.udid, autopair=False, remotepairing_fallback=False
                )
            return await self._tunnel.aopen()

    async def close_tunnel(self) -> None:
        async with self._tunnel_lock:
            if self._tunnel:
                await self._tunnel.aclose()

    @contextlib.asynccontextmanager
    async def developer_service(self, service: Callable[[Any], Any]) -> AsyncIterator[Any]:
        """Open a service of the disk image, through the tunnel where iOS requires that."""
        async with contextlib.AsyncExitStack() as stack:
            lockdown = await stack.enter_async_context(self.lockdown())
            if await is_developer_mode_on(lockdown) is False:
                raise Fault("developer_mode_off")
            is_tunnelled = major_version(lockdown) >= _FIRST_TUNNELLED_IOS
            try:
                provider = await self.tunnel() if is_tunnelled else lockdown
                opened = await stack.enter_async_context(service(provider))
            except InvalidServiceError:
                if not await is_image_mounted(lockdown):
                    raise Fault("no_image") from None
                if not is_tunnelled:
                    raise
                # A tunnel's list of services dates from when it was opened.
                await self.close_tunnel()
                opened = await stack.enter_async_context(service(await self.tunnel()))
            yield opened

    @contextlib.asynccontextmanager
    async def instruments(self) -> AsyncIterator[Any]:
        provider = (await library("services.dvt.instruments.dvt_provider")).DvtProvider
        async with self.developer_service(provider) as dvt:
            yield dvt


class WorkerRequest:
    def __init__(self, phone: Phone, writer: asyncio.StreamWriter) -> None:
        self.phone = phone
        self.writer = writer
        self._is_answered = False

    def answer(self, **result: Any) -> None:
        """Send the result, unless one was sent. A stream answers early, then uses `send`."""
        if not self._is_answered:
            self._is_answered = True
            self.send({"result": result})

    def send(self, value: Any) -> None:
        self.writer.write(json.dumps(value, default=str).encode() + b"\n")
