"""The Amplifier tool, its hook and its cleanup. Every session mounts it, so imports stay light."""

import asyncio
import contextlib
import inspect
import json
import logging
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from amplifier_core import HookResult, ToolResult

from ..threads import OverlappingCalls, on_own_thread
from .reminders import Reminders
from .vision import Vision

if TYPE_CHECKING:
    from ...core.settings.model import Settings
    from ...manage.push import Pusher

# Sessions by id. A delegate shares its parent's process, but not its coordinator.
_mounted: dict[str, "AmplifierSession"] = {}
logger = logging.getLogger(__name__)
# Generated from the registry by `make generate`: reading it costs far less than building it.
SPEC_FILE = Path(__file__).with_name("tool_spec.json")
_WAKE_POLL_S = 0.25


@dataclass(eq=False)
class AmplifierSession:
    id: str
    coordinator: Any
    owner: str
    parent: "AmplifierSession | None"
    # Made on first use, so that a session which never calls the tool imports nothing.
    pusher: "Pusher | None" = None
    settings: "Settings | None" = None  # those of its latest call
    # On a root: the stores that it and its delegates have used.
    stores: set[str] = field(default_factory=set)

    @property
    def root(self) -> "AmplifierSession":
        return self.parent.root if self.parent else self


class DeviceDebuggerTool:
    def __init__(self, coordinator: Any, config: dict[str, Any]) -> None:
        spec = json.loads(SPEC_FILE.read_bytes())
        self.name: str = spec["name"]
        self.description: str = spec["description"]
        self.input_schema: dict[str, Any] = spec["input_schema"]
        self._session = _register_session(coordinator)
        self.vision = Vision(coordinator, config)
        self._config = config
        self._calls = OverlappingCalls()
        self._push_lock = asyncio.Lock()
        self._waker: asyncio.Task[None] | None = None
        self._has_steered = False

    async def execute(self, input: dict[str, Any]) -> ToolResult:
        loop = asyncio.get_running_loop()

        def admit(is_abandoned: Callable[[], bool]) -> Callable[[], dict[str, Any]]:
            from . import calls

            return calls.admit(self._session, self._config, input, loop, is_abandoned)

        try:
            reply = await self._calls.run(admit)
        except Exception as error:  # dispatch never raises, so this is a failed import
            from ...core.errors import as_debugger_error

            failure = as_debugger_error(error)
            reply = {"ok": False, "summary": failure.message, "error": failure.to_json()}
        if self._session.pusher and "verdict" in reply and "crash" in reply:
            self._session.pusher.told_ended.add(reply["capture"])
        if self._session.pusher and "log_path" in reply:
            _pass_shown_lines(self._session.pusher, reply)
        if "capture" in reply and self._steer and not self._waker and not self._calls.is_closed:
            self._waker = asyncio.create_task(self._wake())
        if self._session.settings:
            await self.vision.collect(reply, self._session.settings)
        return ToolResult(success=reply["ok"], output=reply, error=reply.get("error"))

    async def push_logs(self, event: str, data: dict[str, Any]) -> HookResult:
        if not self._session.root.stores:
            return HookResult()
        self._has_steered = False
        text = await self._look("take")
        if not text:
            return HookResult()
        return HookResult(
            action="inject_context",
            context_injection=text,
            context_injection_role="user",
            ephemeral=True,
        )

    async def close(self) -> None:
        self._calls.close()
        if self._waker:
            self._waker.cancel()
        if _mounted.get(self._session.id) is self._session:
            del _mounted[self._session.id]
        # Only a root has stores: a delegate's jobs are held by its root, and outlive it.
        if self._session.stores:
            from .calls import end_jobs

            await on_own_thread(lambda: end_jobs(self._session))

    @property
    def _steer(self) -> Any:
        return self._session.coordinator.get_capability("session.steer")

    async def _look(self, look: Literal["take", "waking"]) -> Any:
        """Consult the session's pusher. A failure here must never fail the agent's turn."""
        from .calls import look_at_captures

        try:
            async with self._push_lock:
                return await asyncio.to_thread(look_at_captures, self._session, self._config, look)
        except Exception:
            logger.debug("Could not read the captures to push", exc_info=True)
            return None

    async def _wake(self) -> None:
        """Wake the agent when there is new output.

        A steer speaks as the user, so it only names the capture: the hook delivers the lines.
        """
        while (waking := await self._look("waking")) is not None:
            if waking and not self._has_steered and (steer := self._steer):
                self._has_steered = True
                with contextlib.suppress(Exception):  # the host may refuse, as when it is idle
                    sent = steer(f"[device_debugger] New output in capture {', '.join(waking)}.")
                    if inspect.isawaitable(sent):
                        await sent
            await asyncio.sleep(_WAKE_POLL_S)
        self._waker = None


async def mount_tool(coordinator: Any, config: dict[str, Any]) -> Callable[[], Awaitable[None]]:
    tool = DeviceDebuggerTool(coordinator, config)
    await coordinator.mount("tools", tool, name=tool.name)
    hooks = [("provider:request", tool.push_logs), ("provider:request", tool.vision.before_request)]
    if not getattr(coordinator, "parent_id", None):
        reminders = Reminders(coordinator, config)
        hooks += [
            ("provider:request", reminders.before_request),
            ("tool:pre", reminders.before_tool),
            ("orchestrator:complete", reminders.after_turn),
        ]
    # Injections are joined, and the first says whether they are kept. Pushed lines must not be.
    unregisters = [
        coordinator.hooks.register(
            event, hook, priority=50 + place, name=f"device-debugger-{id(tool)}-{place}"
        )
        for place, (event, hook) in enumerate(hooks)
    ]

    async def cleanup() -> None:
        for unregister in filter(callable, unregisters):
            unregister()
        await tool.close()

    return cleanup


def _pass_shown_lines(pusher: "Pusher", reply: dict[str, Any]) -> None:
    """Do not push again what a launch has shown. Lines that it left out are still pushed."""
    for number, _ in reply.get("lines", []) if "capture" in reply else ():
        if number == pusher.cursors.get(reply["capture"], 0) + 1:
            pusher.cursors[reply["capture"]] = number


def _register_session(coordinator: Any) -> AmplifierSession:
    session_id = str(coordinator.session_id)
    parent_id = getattr(coordinator, "parent_id", None)
    parent = _mounted.get(parent_id) if parent_id else None
    # A parent that is not here lives in another process, and only the store is shared.
    lineage = parent.owner if parent else parent_id and f"amplifier:{parent_id}"
    owner = f"{lineage}/{session_id}" if lineage else f"amplifier:{session_id}"
    session = AmplifierSession(session_id, coordinator, owner, parent)
    if parent and parent.pusher:
        session.pusher = parent.pusher.copy()
    # The validation pass mounts under a made-up id, and must not displace a real session.
    _mounted.setdefault(session_id, session)
    return session
