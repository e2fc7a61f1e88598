"""Running the calls of an Amplifier session. Imported on the first call, off the event loop."""

import asyncio
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

from ...core.call import Caller
from ...core.jobs.job import end_owned_jobs
from ...core.models import Request
from ...core.processes import ProcessId
from ...core.store import Store
from ...manage.push import Pusher
from ...operations.dispatch import Admission, open_call
from ...remote import link
from .reminders import escaped
from .tool import AmplifierSession

_ANSWER_S = 300.0
# The CLI's mid-turn input reader needs a moment to let go of stdin.
_HANDOVER_S = 0.3
_PROGRESS_EVERY_S = 10.0
_PUSH_S = 10.0


def admit(
    session: AmplifierSession,
    config: dict[str, Any],
    raw: Any,
    loop: asyncio.AbstractEventLoop,
    is_abandoned: Callable[[], bool],
) -> Callable[[], dict[str, Any]]:
    token = getattr(session.coordinator, "cancellation", None)
    was_cancelled = False

    def is_cancelled() -> bool:
        # No CancelledError reaches a tool, and the CLI resets the token for the next turn.
        nonlocal was_cancelled
        was_cancelled = was_cancelled or is_abandoned() or bool(token and token.is_cancelled)
        return was_cancelled

    def ask(question: str) -> bool:
        asking = _ask_human(session, question, is_cancelled)
        return asyncio.run_coroutine_threadsafe(asking, loop).result()

    caller = replace(
        _caller(session, config),
        is_cancelled=is_cancelled,
        ask_human=ask,
        progress=_progress_reporter(session.coordinator, loop),
    )
    admission = Admission(raw, caller)
    if admission.call:
        session.settings = admission.call.settings
        session.pusher = session.pusher or Pusher()
        session.root.stores.add(str(admission.call.store.root))
    return admission.run


def look_at_captures(
    session: AmplifierSession, config: dict[str, Any], look: Literal["take", "waking"]
) -> Any:
    session.pusher = session.pusher or Pusher()
    call = open_call(_caller(session, config), Request(), _PUSH_S, needs_settings=False)
    # Looking is not a call by the agent, so it renews no lease.
    read = link.take if look == "take" else link.waking
    return read(session.pusher, call.with_scope(call.scope.shielded(_PUSH_S)))


def end_jobs(root: AmplifierSession) -> None:
    for store in root.stores:
        end_owned_jobs(Store(Path(store)), root.owner, ProcessId.current())


def _caller(session: AmplifierSession, config: dict[str, Any]) -> Caller:
    coordinator = session.coordinator
    can_steer = coordinator.get_capability("session.steer") is not None
    return Caller(
        working_dir=Path(coordinator.get_capability("session.working_dir") or Path.cwd()),
        owner=session.owner,
        # Cleanup is skipped on SIGTERM, so jobs watch this process themselves.
        lease_holder=ProcessId.current(),
        config=config,
        pushes=frozenset({"context", "wake"} if can_steer else {"context"}),
    )


async def _ask_human(
    session: AmplifierSession, question: str, is_cancelled: Callable[[], bool]
) -> bool:
    """Ask for approval. No approval system, a timeout and a closed stdin all mean no."""
    root = session.root.coordinator
    try:
        approvals = session.coordinator.approval_system or root.approval_system
        arbiter = root.get_capability("cli.stdin_arbiter")
        if arbiter:
            arbiter.begin_approval()
        try:
            await asyncio.sleep(_HANDOVER_S if arbiter else 0)
            asking = asyncio.ensure_future(
                approvals.request_approval(escaped(question), ["Allow", "Deny"], _ANSWER_S, "deny")
            )
            while not asking.done() and not is_cancelled():
                await asyncio.wait([asking], timeout=0.1)
            return not asking.cancel() and bool(asking.result() == "Allow")
        finally:
            if arbiter:
                arbiter.end_approval()
    except Exception:
        return False


def _progress_reporter(coordinator: Any, loop: asyncio.AbstractEventLoop) -> Callable[[str], None]:
    """Report progress only now and then, since Amplifier has no status line."""
    display = getattr(coordinator, "display_system", None)
    told_at, told = time.monotonic(), ""

    def tell(text: str) -> None:
        nonlocal told_at, told
        if display and text != told and time.monotonic() - told_at >= _PROGRESS_EVERY_S:
            told_at, told = time.monotonic(), text
            loop.call_soon_threadsafe(display.show_message, escaped(text), "info", "device")

    return tell
