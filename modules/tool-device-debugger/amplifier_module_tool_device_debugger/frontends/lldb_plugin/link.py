"""The plugin's end of the bridge: JSON lines to and from a `device-debugger` process."""

from __future__ import annotations

import contextlib
import json
import os
import select
import signal
import subprocess
import tempfile
from typing import Any

from ...debug.inside import Json
from ...debug.inside.server import LldbServer


class Problem(Exception):
    """What went wrong and what to do, ready to print."""


class BridgeProcess:
    def __init__(self, command: list[str], variables: dict[str, str]) -> None:
        self._errors = tempfile.TemporaryFile()  # noqa: SIM115 (lives as long as the process)
        self._unread = b""
        try:
            # In a session of its own, so that a Ctrl-C for the debugged program spares it.
            self._child = subprocess.Popen(
                [*command, "lldbinit", "--bridge"],
                env={name: text for name, text in variables.items() if name != "PYTHONHOME"},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=self._errors,
                start_new_session=True,
            )
        except OSError as error:
            raise Problem(
                f"Could not start {command[0]}: {error.strerror}. "
                "Run `device-debugger lldbinit --install` again."
            ) from None

    @property
    def is_alive(self) -> bool:
        return self._child.poll() is None

    def send(self, **message: Any) -> None:
        assert self._child.stdin
        with contextlib.suppress(OSError):  # `receive` notices that it has gone
            self._child.stdin.write(json.dumps(message).encode() + b"\n")
            self._child.stdin.flush()

    def interrupt(self) -> None:
        self._child.send_signal(signal.SIGINT)

    def receive(self, server: LldbServer | None) -> Json | None:
        """The next message, or None after a moment. Meanwhile it answers the server's clients."""
        assert self._child.stdout
        if b"\n" not in self._unread:
            sources: list[Any] = [self._child.stdout, *([server.listener] if server else [])]
            ready = select.select(sources, [], [], 0.1)[0]
            if server and server.listener in ready:
                server.answer_waiting()
            if self._child.stdout in ready:
                data = os.read(self._child.stdout.fileno(), 2**16)
                if not data:
                    raise self._death()
                self._unread += data
        if b"\n" not in self._unread:
            return None
        line, _, self._unread = self._unread.partition(b"\n")
        message: Json = json.loads(line)
        return message

    def _death(self) -> Problem:
        self._child.wait()
        self._errors.seek(0)
        said = self._errors.read().decode(errors="replace").strip()[-600:]
        return Problem(f"device-debugger ended unexpectedly. Try again.\n{said}".strip())
