"""WebDriverAgent's one session, which must never be bound to an app."""

import contextlib
from typing import Any
from urllib.parse import quote

from ...core.documents import dig
from ...core.errors import DebuggerError
from .client import ANSWER_S, WdaClient, WdaError, WdaNoAnswer

# By default each step waits 10 s for an app to go idle, which one that animates never does.
_SETTINGS = {"waitForIdleTimeout": 0, "animationCoolOffTimeout": 0, "respectSystemAlerts": True}
# These are raised before anything is done.
_HARMLESS = ("unknown command", "unsupported operation", "invalid argument", "no such alert")


class WdaSession:
    """It joins the live session: a new one would end it, and with it any app that it launched."""

    def __init__(self, client: WdaClient, live: str | None) -> None:
        self._client = client
        self._id = live
        self._is_tuned = False
        self.max_depth = 50  # of a snapshot; another client may have changed it

    def ask(self, path: str, body: dict[str, Any] | None = None, limit_s: float = ANSWER_S) -> Any:
        """Sent again only after a refusal which shows that nothing was done."""
        try:
            return self._ask(path, body, limit_s)
        except WdaError as refusal:
            has_lost_its_app = body is None and "possibly crashed" in refusal.message
            if refusal.kind != "invalid session id" and not has_lost_its_app:
                raise
        live = self._client.status().session  # another call may have renewed it
        self._id, self._is_tuned = None if live == self._id else live, False
        return self._ask(path, body, limit_s)

    def act(self, path: str, body: dict[str, Any], lasts_s: float = 0) -> None:
        """Send input. If its outcome is unknown, say so and leave it at that."""
        try:
            self.ask(path, body, ANSWER_S + lasts_s)
        except (WdaNoAnswer, WdaError) as error:
            if error.is_unsent if isinstance(error, WdaNoAnswer) else error.kind in _HARMLESS:
                raise
            raise DebuggerError(
                "timeout" if error.code == "timeout" else "tool_failed",
                f"{error.message} The input may have landed, and was not sent again.",
                "Call ui_dump or screenshot before you repeat it.",
            ) from None

    def _ask(self, path: str, body: dict[str, Any] | None, limit_s: float) -> Any:
        if self._id is None:
            # With a bundleId it would relaunch that app now, and kill it when the session ends.
            made = self._client.envelope("/session", {"capabilities": {"alwaysMatch": {}}})
            self._id = str(made.get("sessionId") or dig(made, "value", "sessionId"))
        prefix = f"/session/{quote(self._id, safe='', errors='replace')}"
        if not self._is_tuned:
            with contextlib.suppress(WdaError):  # the request itself tells what is wrong
                every = self._client.envelope(f"{prefix}/appium/settings", {"settings": _SETTINGS})
                if isinstance(depth := dig(every, "value", "snapshotMaxDepth"), int):
                    self.max_depth = depth
            self._is_tuned = True
        return self._client.envelope(prefix + path, body, limit_s)["value"]
