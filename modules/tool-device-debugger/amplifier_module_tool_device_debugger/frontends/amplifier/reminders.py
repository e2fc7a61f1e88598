"""Reminds the model of unverified edits, and tells the person when a turn ends with some."""

import asyncio
import logging
import os
import time
from pathlib import Path
from typing import TYPE_CHECKING, Any

from amplifier_core import HookResult

if TYPE_CHECKING:
    from ...verify.gate import GateRuling
    from ...verify.session_gate import SessionGate

logger = logging.getLogger(__name__)
_LIMIT_S = 10.0


class Reminders:
    """The hooks of a root session, which also sees what its delegates edit."""

    def __init__(self, coordinator: Any, config: dict[str, Any]) -> None:
        self._coordinator, self._config = coordinator, config
        self._started = time.time()
        self._session: SessionGate | None = None
        self._has_reminded = False
        self._is_off = False
        self._requests = 0
        self._has_used_tool = False
        self._lock = asyncio.Lock()

    async def before_tool(self, event: str, data: dict[str, Any]) -> HookResult:
        """Note the sources before the first tools, which run side by side, can edit them."""
        async with self._lock:
            if not self._has_used_tool:
                self._has_used_tool = True
                await self._look()
        return HookResult()

    async def before_request(self, event: str, data: dict[str, Any]) -> HookResult:
        self._requests += 1
        ruling = await self._look()
        if ruling is None:
            return HookResult()
        # Once is enough, until a verdict has covered the edits and new ones follow.
        is_due = not ruling.is_ok and not self._has_reminded
        self._has_reminded = not ruling.is_ok
        if not is_due:
            return HookResult()
        from ...verify.session_gate import reminder

        # Not ephemeral: it comes at the first edit, and matters after the last.
        return HookResult(
            action="inject_context",
            context_injection=reminder(ruling),
            context_injection_role="user",
        )

    async def after_turn(self, event: str, data: dict[str, Any]) -> HookResult:
        display = getattr(self._coordinator, "display_system", None)
        # A loop that pursues a goal goes on after a completion that is not final.
        if display is None or data.get("goal_final") is False:
            return HookResult()
        ruling = await self._look()
        if ruling and self._session:
            is_new, self._session.told = ruling.state != self._session.told, ruling.state
            if is_new and not ruling.is_ok:
                from ...verify.session_gate import notice

                display.show_message(escaped(notice(ruling)), "warning", "device")
        return HookResult()

    async def _look(self) -> "GateRuling | None":
        """Consult the gate. A failure here must never fail the agent's turn."""
        # Nothing is edited before the model's first answer, so that one is not kept waiting.
        if self._is_off or not (self._has_used_tool or self._requests > 1):
            return None
        folder = self._coordinator.get_capability("session.working_dir") or "."
        try:
            return await asyncio.to_thread(self._rule, Path(folder))
        except Exception as error:
            logger.debug("Could not check the sources for a verdict", exc_info=True)
            # Sources that are too many to read would slow down every request.
            self._is_off = getattr(error, "code", None) in ("unsupported", "timeout")
            return None

    def _rule(self, folder: Path) -> "GateRuling | None":
        from ...core.project import find_project
        from ...core.scope import Scope
        from ...core.settings.file import stated_settings, switch
        from ...core.store import Store

        project = find_project(folder, None)
        settings = stated_settings(self._config, project.settings_file, os.environ)
        store = Store.at(settings.get("home"))
        is_wanted = switch(settings, "gate")
        if is_wanted is None:
            is_wanted = store.has_verdicts(project.root)
        # With ssh_host, the verdicts are in the Mac's store.
        if not is_wanted or settings.get("ssh_host", "none") != "none":
            return None
        from ...verify.session_gate import SessionGate

        scope = Scope().within(_LIMIT_S)
        if self._session is None or self._session.root != str(project.root):
            # The project's first verdict may come after this session's first edits.
            self._session = SessionGate.begin(scope, store, project.root, self._started)
        return self._session.rule(scope, store)


def escaped(text: str) -> str:
    """Escape brackets, which the CLI would read as Rich markup."""
    return text.replace("[", "\\[")
