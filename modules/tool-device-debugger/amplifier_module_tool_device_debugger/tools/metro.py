"""React Native's development server: whose it is, its bundle, its source maps, its inspector."""

import contextlib
import http.client
import json
import os
import re
import select
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from ..core.documents import MISSHAPEN, typed
from ..core.scope import Scope
from .reports.model import StackFrame
from .websocket import WebSocket

DEFAULT_PORT = 8081
HOST = "localhost"  # as the app asks for it, whichever address Metro took
_RUNNING = b"packager-status:running"
_ASK_S = 5.0
_SYMBOLICATE_S = 20.0
_MAX_BYTES = 2**20
_MAX_FRAMES = 50
_FAILURES = (OSError, http.client.HTTPException, *MISSHAPEN)
_BUNDLE_ERRORS = ("TransformError", "UnableToResolveError")
_BUNDLE_URL = re.compile(r"https?://[^/]+/.*\.bundle\b")
# React Native logs an exception's message alone. Its stack is kept by LogBox, the red screen.
_READ_LOG_BOX = """(function () {
  var modules = __r.getModules(), found = [];
  (modules instanceof Map ? Array.from(modules.values()) : Object.values(modules))
    .filter(function (each) {
      return each.isInitialized && /LogBox\\/Data\\/LogBoxData\\.js$/.test(each.verboseName);
    })
    .forEach(function (each) {
      each.publicModule.exports.observe(function (state) {
        found = Array.from(state.logs).filter(function (log) { return log.level !== 'warn'; });
      }).unsubscribe();
    });
  return JSON.stringify(found.slice(-20).map(function (log) {
    return {level: log.level, message: log.message.content.slice(0, 1000),
            stack: log.stack.slice(0, 50)};
  }));
})()"""


@dataclass(frozen=True)
class Listener:
    """What answers on a port."""

    is_metro: bool
    root: str | None = None  # older versions do not say

    def serves(self, folder: Path) -> bool:
        # Some versions percent-encode the path.
        spellings = (self.root, unquote(self.root)) if self.root else ()
        for spelling in spellings:
            with contextlib.suppress(OSError, ValueError):
                if folder.samefile(spelling):
                    return True
        return False


@dataclass(frozen=True)
class BundleError:
    message: str
    file: str | None
    line: int | None


@dataclass(frozen=True)
class ShownError:
    """An entry of LogBox."""

    is_fatal: bool  # it fills the screen, whereas `console.error` only shows a notice
    message: str
    frames: list[StackFrame]


def listener_on(scope: Scope, port: int) -> Listener | None:
    """Ask a port for Metro's status. Returns None if nothing listens there."""
    try:
        response, body = _ask(scope, port, "/status")
    except ConnectionRefusedError:
        return None
    except (TimeoutError, ConnectionError, http.client.HTTPException):
        return Listener(False)
    except OSError:  # one of localhost's addresses is not set up
        return None
    root = response.getheader("X-React-Native-Project-Root")
    if root and not os.path.isdir(root):  # noqa: PTH112 (never raises)
        with contextlib.suppress(UnicodeError):
            root = root.encode("latin-1").decode()
    return Listener(body.strip() == _RUNNING, root)


def bundle_error(scope: Scope, port: int, limit_s: float) -> BundleError | None:
    """Have Metro build index.bundle, and return the error in the sources, if there is one."""
    with contextlib.suppress(*_FAILURES):
        path = "/index.bundle?platform=ios&dev=true&lazy=true&minify=false"
        response, body = _ask(scope, port, path, limit_s=limit_s)
        error = json.loads(body) if response.status >= http.client.BAD_REQUEST else {}
        if error.get("type") in _BUNDLE_ERRORS:
            message = typed(error["message"], str)
            marked = re.search(r"> *(\d{1,9}) \|", re.sub(r"\x1b\[[\d;]*m", "", message))
            line = error.get("lineNumber") or (marked and int(marked[1]))
            file = error.get("filename") or error.get("originModulePath")
            return BundleError(message, file and typed(file, str), line and typed(line, int))
    return None


def is_bundled(frame: StackFrame) -> bool:
    """Whether a frame is in one of Metro's bundles. Its offset is then its column, from 0."""
    return bool(frame.line and _BUNDLE_URL.match(frame.file or ""))


def symbolicate(scope: Scope, port: int, frames: Sequence[StackFrame]) -> list[StackFrame]:
    """Return the bundled frames as places in the sources. Empty if Metro cannot."""
    asked = list(filter(is_bundled, frames))[:_MAX_FRAMES]
    stack = [
        {"file": f.file, "lineNumber": f.line, "column": f.offset or 0, "methodName": f.symbol}
        for f in asked
    ]
    with contextlib.suppress(*_FAILURES):
        if stack:
            _, body = _ask(scope, port, "/symbolicate", {"stack": stack}, _SYMBOLICATE_S)
            placed = _frames(json.loads(body)["stack"])
            return [replace(frame, offset=None) for frame in placed if not is_bundled(frame)]
    return []


def shown_errors(scope: Scope, port: int, bundle_id: str, device: str) -> list[ShownError]:
    """Ask the app what LogBox holds, oldest first. Empty if it cannot be asked, or is one of two.

    This closes any other debugger of an app that takes only one.
    """
    with contextlib.suppress(*_FAILURES):
        pages = json.loads(_ask(scope, port, "/json/list")[1])
        pages = [p for p in pages if p.get("appId") == bundle_id and p.get("vm") != "don't use"]
        pages = [page for page in pages if page.get("deviceName") == device] or pages
        if len({page["reactNative"]["logicalDeviceId"] for page in pages}) != 1:
            return []
        # An app can have more runtimes than React Native's, such as one for animations.
        page = min(pages, key=lambda page: "React Native" not in str(page.get("description")))
        address = urlsplit(page["webSocketDebuggerUrl"])
        return [
            ShownError(log["level"] != "error", typed(log["message"], str), _frames(log["stack"]))
            for log in json.loads(_evaluate(scope, port, f"{address.path}?{address.query}"))
        ]
    return []


def _evaluate(scope: Scope, port: int, path: str) -> str:
    patience = scope.within(_ASK_S)
    parameters = {"expression": _READ_LOG_BOX, "returnByValue": True}
    # The proxy refuses a debugger with no origin, and Expo any origin but this one.
    with WebSocket(HOST, port, path, f"http://127.0.0.1:{port}", _ASK_S) as debugger:
        debugger.send(json.dumps({"id": 1, "method": "Runtime.evaluate", "params": parameters}))
        for _ in patience.polls(0):
            if (answer := json.loads(debugger.receive())).get("id") == 1:
                return typed(answer["result"]["result"]["value"], str)
    raise TimeoutError


def _frames(stack: list[dict[str, Any]]) -> list[StackFrame]:
    return [
        StackFrame(
            index,
            None,
            typed(frame.get("methodName") or "", str) or None,
            typed(frame["file"], str),
            typed(frame["lineNumber"], int),
            typed(frame.get("column") or 0, int),
        )
        for index, frame in enumerate(stack)
        if frame.get("file") and frame.get("lineNumber")
    ]


def _ask(
    scope: Scope, port: int, path: str, posted: object = None, limit_s: float = _ASK_S
) -> tuple[http.client.HTTPResponse, bytes]:
    with contextlib.closing(http.client.HTTPConnection(HOST, port, timeout=_ASK_S)) as connection:
        if posted is None:
            connection.request("GET", path)
        else:
            connection.request(
                "POST", path, json.dumps(posted), {"Content-Type": "application/json"}
            )
        for _ in scope.within(limit_s).polls(0):
            if select.select([connection.sock], [], [], 0.1)[0]:
                response = connection.getresponse()
                return response, response.read(_MAX_BYTES)
    raise TimeoutError
