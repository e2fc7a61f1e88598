"""What is on the screen, as far as a phone tells without a runner installed on it."""

import asyncio
import contextlib
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Any

from pymobiledevice3.exceptions import InvalidServiceError

from .faults import Fault
from .handlers import WorkerRequest
from .phone import library
from .readiness import optional_value

# A phone has one accessibility focus, and two walks would take each other's steps.
_focus = asyncio.Lock()


async def screenshot(request: WorkerRequest, path: str) -> None:
    camera = (await library("services.dvt.instruments.screenshot")).Screenshot
    async with request.phone.instruments() as dvt, camera(dvt) as opened:
        Path(path).write_bytes(await opened.get_screenshot())


async def screen_scale(request: WorkerRequest) -> Any:
    async with request.phone.lockdown() as lockdown:
        return await optional_value(lockdown, "com.apple.mobile.iTunes", "ScreenScaleFactor")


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


async def captions(request: WorkerRequest, limit: int) -> dict[str, Any]:
    """The elements in VoiceOver's order. The walk is whole when it has come full circle."""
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
