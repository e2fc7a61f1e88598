"""Serves a `Debuggee` on an owner-only socket, in the supervisors' JSON-line protocol."""

from __future__ import annotations

import contextlib
import json
import os
import select
import socket
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from . import Refusal
from .debuggee import Debuggee

_MAX_REQUEST_BYTES = 2**20
_CLIENT_S = 5.0


class LldbServer:
    """Answers one request at a time."""

    def __init__(self, debuggee: Debuggee, path: str) -> None:
        self.debuggee = debuggee
        self.path = path
        self.listener = socket.socket(socket.AF_UNIX)
        self.listener.bind(path)
        Path(path).chmod(0o600)
        self.listener.listen(64)
        self.listener.setblocking(False)
        self._answering = threading.Lock()
        self._is_closed = False
        self._thread = threading.Thread(target=self._serve, daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._is_closed = True
        Path(self.path).unlink(missing_ok=True)
        self._thread.join(1.0)

    @contextlib.contextmanager
    def on_this_thread(self) -> Iterator[None]:
        """Let the caller's thread run `answer_waiting`, as its command may hold lldb's lock."""
        is_held = self._answering.acquire(timeout=1.0)
        try:
            yield
        finally:
            if is_held:
                self._answering.release()

    def answer_waiting(self) -> None:
        with contextlib.suppress(OSError):
            connection, _ = self.listener.accept()
            connection.settimeout(_CLIENT_S)
            with connection, connection.makefile("rb") as incoming:
                response = self._answer(incoming.readline(_MAX_REQUEST_BYTES))
                connection.sendall(json.dumps(response).encode() + b"\n")

    def _serve(self) -> None:
        with self.listener:
            while not self._is_closed:
                if select.select([self.listener], [], [], 0.2)[0]:
                    with self._answering:
                        self.answer_waiting()

    def _answer(self, line: bytes) -> dict[str, Any]:
        try:
            message = json.loads(line)
            name = message["request"]
            if name.startswith("_") or name not in vars(Debuggee):
                raise Refusal("unsupported", f"lldb cannot do {name}.", "Restart lldb.")
            return {"result": getattr(self.debuggee, name)(**message["arguments"])}
        except Refusal as refusal:
            return {"error": refusal.fields}
        except Exception as error:
            text = f"lldb could not answer: {type(error).__name__}: {error}"
            hint = "Please report it, with lldb's version."
            return {"error": Refusal("tool_failed", text, hint).fields}


def serve_adapter(debugger: Any, path: str, root: str) -> None:
    """Start serving. The supervisor has our own lldb-dap run this."""
    LldbServer(Debuggee(debugger, os.path.realpath(root), is_ours=True), path)
