"""WebDriverAgent's HTTP protocol and its one session. No request is carried out twice."""

import contextlib
import threading
from concurrent.futures import Future, wait
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote

from ...core.documents import dig
from ...core.errors import DebuggerError
from ...core.scope import Scope
from ...core.text import one_line
from ..accessibility.readers import first_document

USUAL_PORT = 8100
ANSWER_S = 30.0
_STATUS_S = 5.0
_MAX_BYTES = 100 * 2**20
# By default each step waits 10 s for an app to go idle, which one that animates never does.
_SETTINGS = {"waitForIdleTimeout": 0, "animationCoolOffTimeout": 0, "respectSystemAlerts": True}
# WebDriverAgent gives these errors before it does anything.
_REFUSALS = ("unknown command", "unsupported operation", "invalid argument", "no such alert")


class WdaError(DebuggerError):
    """An error that WebDriverAgent itself reported. `kind` is WebDriver's name for it."""

    def __init__(self, kind: str, said: str) -> None:
        is_lacking = kind in ("unknown command", "unsupported operation")
        super().__init__(
            "unsupported" if is_lacking else "tool_failed",
            f"WebDriverAgent answered {one_line(kind, 40)}: {one_line(said, 300).rstrip('.')}.",
            "A newer WebDriverAgent may have it." if is_lacking else "Look with ui_dump.",
        )
        self.kind = kind


class WdaNoAnswer(DebuggerError):
    """No answer came. Unless `is_unsent`, the request may have been carried out."""

    is_unsent = False


@dataclass(frozen=True)
class WdaStatus:
    session: str | None
    version: str | None
    os_version: str | None
    is_simulator: bool


@dataclass(frozen=True)
class WdaClient:
    url: str
    scope: Scope

    def status(self) -> WdaStatus:
        answer = self.envelope("/status", limit_s=_STATUS_S)
        value, session = answer["value"], answer.get("sessionId")
        if not isinstance(dig(value, "ios"), dict):
            raise self._wrong_server()
        version, os_version = dig(value, "build", "version"), dig(value, "os", "version")
        return WdaStatus(
            session if isinstance(session, str) else None,
            one_line(str(version), 20) if version else None,
            one_line(str(os_version), 20) if os_version else None,
            "simulatorVersion" in value["ios"],
        )

    def envelope(
        self, path: str, body: dict[str, Any] | None = None, limit_s: float = ANSWER_S
    ) -> dict[str, Any]:
        """Send a GET, or a POST if there is a body, and return the whole JSON answer."""
        code, data = self._exchange(path, body, self.scope.within(limit_s))
        answer = None
        with contextlib.suppress(ValueError):
            answer = first_document(data.decode("utf-8", "replace").lstrip())
        if not isinstance(answer, dict) or "value" not in answer:
            raise self._wrong_server()
        if code != 200:
            kind, said = (dig(answer, "value", key) for key in ("error", "message"))
            raise WdaError(str(kind or f"HTTP {code}"), str(said or "no reason given"))
        return answer

    def _exchange(self, path: str, body: dict[str, Any] | None, scope: Scope) -> tuple[int, bytes]:
        """Send the request on another thread, since a blocked read cannot be cancelled."""
        scope.check("asking WebDriverAgent")
        outcome: Future[tuple[int, bytes]] = Future()

        def fetch() -> None:
            try:
                outcome.set_result(self._fetch(path, body, scope.remaining_s + 1))
            except Exception as error:
                outcome.set_exception(error)

        threading.Thread(target=fetch, daemon=True).start()
        for _ in scope.polls(0):
            if wait([outcome], 0.05).done:
                return outcome.result()
        raise WdaNoAnswer(
            "timeout",
            "WebDriverAgent did not answer in time.",
            "The app may be busy without pause, or the device locked. screenshot and logs do not "
            "need WebDriverAgent, and tap_xy needs no tree; start_wda force=true restarts it.",
        )

    def _fetch(self, path: str, body: dict[str, Any] | None, limit_s: float) -> tuple[int, bytes]:
        import httpx

        method, data = "GET" if body is None else "POST", bytearray()
        # A proxy from the environment must not see what is typed. Certificates are slow to load.
        options: dict[str, Any] = {"trust_env": False, "verify": self.url.startswith("https:")}
        try:
            with httpx.stream(
                method, self.url + path, json=body, timeout=limit_s, **options
            ) as got:
                for chunk in got.iter_bytes():
                    data += chunk
                    if len(data) > _MAX_BYTES:
                        raise self._wrong_server()
                return got.status_code, bytes(data)
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            silence = WdaNoAnswer(
                "not_ready",
                f"WebDriverAgent does not answer at {self.url}.",
                "Check the cable, then call start_wda. screenshot and logs do not need it.",
            )
            silence.is_unsent = isinstance(error, httpx.ConnectError)
            raise silence from None

    def _wrong_server(self) -> WdaNoAnswer:
        return WdaNoAnswer(
            "mismatch", f"What answers at {self.url} is not WebDriverAgent.", "Check wda_url."
        )


class WdaSession:
    """Joins WebDriverAgent's live session. A new one would end it, and any app it launched."""

    def __init__(self, client: WdaClient, live: str | None) -> None:
        self._client = client
        self._id = live
        self._is_tuned = False
        self.max_depth = 50  # of a snapshot; another client may have changed it

    def ask(self, path: str, body: dict[str, Any] | None = None, limit_s: float = ANSWER_S) -> Any:
        """Send a request. Retry it only after a refusal which shows that nothing was done."""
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
        """Send input. If its outcome is unknown, raise an error that says so, and do not retry."""
        try:
            self.ask(path, body, ANSWER_S + lasts_s)
        except (WdaNoAnswer, WdaError) as error:
            if error.is_unsent if isinstance(error, WdaNoAnswer) else error.kind in _REFUSALS:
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
