"""An Amplifier session as a caller. Imported on the first call, and run off the event loop."""

import asyncio
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

from ...core.call import Caller
from ...core.contract import Request
from ...core.jobs.job import end_owned_jobs
from ...core.processes import ProcessId
from ...core.store import Store
from ...operations.dispatch import Admission, open_call
from ...remote import pushing
from ...watch.pushing import Pusher
from .human import ask_human, progress_teller
from .sessions import AmplifierSession

_PUSH_S = 10.0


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
        asking = ask_human(session, question, is_cancelled)
        return asyncio.run_coroutine_threadsafe(asking, loop).result()

    caller = replace(
        _caller(session, config),
        is_cancelled=is_cancelled,
        ask_human=ask,
        progress=progress_teller(session.coordinator, loop),
    )
    admission = Admission(raw, caller)
    if admission.call:
        session.pusher = session.pusher or Pusher()
        session.root.stores.add(str(admission.call.store.root))
    return admission.run


def look_at_captures(
    session: AmplifierSession, config: dict[str, Any], look: Literal["take", "waking"]
) -> Any:
    session.pusher = session.pusher or Pusher()
    call = open_call(_caller(session, config), Request(), _PUSH_S, needs_settings=False)
    # Looking is not a call by the agent, so it renews no lease.
    looker = pushing.take if look == "take" else pushing.waking
    return looker(session.pusher, call.with_scope(call.scope.shielded(_PUSH_S)))


def end_jobs(root: AmplifierSession) -> None:
    for store in root.stores:
        end_owned_jobs(Store(Path(store)), root.owner, ProcessId.current())
