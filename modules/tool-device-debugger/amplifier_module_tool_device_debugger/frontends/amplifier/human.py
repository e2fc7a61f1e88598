"""Asking the person at an Amplifier session, and telling them of progress."""

import asyncio
import time
from collections.abc import Callable
from typing import Any

from .sessions import AmplifierSession

_ANSWER_S = 300.0
# The CLI's mid-turn input reader needs a moment to let go of stdin.
_HANDOVER_S = 0.3
_PROGRESS_EVERY_S = 10.0


async def ask_human(
    session: AmplifierSession, question: str, is_cancelled: Callable[[], bool]
) -> bool:
    """Anything but a clear yes is a no: no approval system, a timeout, a closed stdin."""
    root = session.root.coordinator
    try:
        approvals = session.coordinator.approval_system or root.approval_system
        arbiter = root.get_capability("cli.stdin_arbiter")
        if arbiter:
            arbiter.begin_approval()
        try:
            await asyncio.sleep(_HANDOVER_S if arbiter else 0)
            asking = asyncio.ensure_future(
                approvals.request_approval(
                    _unmarked(question), ["Allow", "Deny"], _ANSWER_S, "deny"
                )
            )
            while not asking.done() and not is_cancelled():
                await asyncio.wait([asking], timeout=0.1)
            return not asking.cancel() and bool(asking.result() == "Allow")
        finally:
            if arbiter:
                arbiter.end_approval()
    except Exception:
        return False


def progress_teller(coordinator: Any, loop: asyncio.AbstractEventLoop) -> Callable[[str], None]:
    """There is no status line, so only long work is mentioned, and only now and then."""
    display = getattr(coordinator, "display_system", None)
    told_at, told = time.monotonic(), ""

    def tell(text: str) -> None:
        nonlocal told_at, told
        if display and text != told and time.monotonic() - told_at >= _PROGRESS_EVERY_S:
            told_at, told = time.monotonic(), text
            loop.call_soon_threadsafe(display.show_message, _unmarked(text), "info", "device")

    return tell


def _unmarked(text: str) -> str:
    """The CLI reads messages as Rich markup."""
    return text.replace("[", "\\[")
