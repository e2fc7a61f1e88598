"""Running an installed UI test, such as WebDriverAgent, without Xcode."""

import asyncio
import contextlib
from typing import Any

from .faults import as_fault, words_in
from .handlers import WorkerRequest
from .phone import library
from .processes import kill, pid_of

_ENDING_S = 8.0


async def ui_test(request: WorkerRequest, bundle_id: str, env: dict[str, str]) -> None:
    """Answers once the phone is fit for it, then sends its log. Hanging up ends the test."""
    xcuitest = await library("services.dvt.testmanaged.xcuitest")
    is_over = asyncio.Event()

    async def say(listener: Any, message: str) -> None:
        request.send(message)

    async def fail(listener: Any, error: Any) -> None:
        request.send(words_in(error))
        is_over.set()

    # Not its debug messages, which quote what is typed.
    failures = ("initialization_for_ui_testing_did_fail", "did_fail_to_bootstrap")
    members = {"log_message": say, **dict.fromkeys(failures, fail)}
    listener = type("Listener", (xcuitest.XCUITestListener,), members)()
    async with request.phone.instruments() as dvt:  # which names whatever the phone lacks
        config = await xcuitest.TestConfig.create_for(dvt.lockdown, bundle_id)
        config.runner_app_env = env
        request.answer(value=None)
        try:
            await xcuitest.XCUITestService(dvt.lockdown).run(config, None, is_over, listener)
        except Exception as error:
            fault = as_fault(error)
            request.send(fault.detail or f"The test ended: {fault.cause}")
        finally:
            with contextlib.suppress(Exception):
                await asyncio.wait_for(_end(request, bundle_id), _ENDING_S)


async def _end(request: WorkerRequest, bundle_id: str) -> None:
    if pid := await pid_of(request, bundle_id):
        await kill(request, pid)
