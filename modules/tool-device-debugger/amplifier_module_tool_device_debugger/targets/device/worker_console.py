"""An app launched through the worker: its stdout and stderr, and how it ended."""

import json
from collections import deque

from ...core.processes import signal_name
from ...tools.pymobiledevice.client import Worker
from ..source import Channel, Probe

_KEPT_READS = 2000


class WorkerConsole(Channel):
    """Only the connection that launched the app gets these, so a drop is for good."""

    name = "console"

    def __init__(
        self, worker: Worker, bundle_id: str, args: list[str], env: dict[str, str]
    ) -> None:
        # Without it, `print` would wait in the app's buffer.
        env = {"NSUnbufferedIO": "YES", **env}
        self._stream = worker.stream(
            "launch", f"launching {bundle_id}", bundle_id=bundle_id, args=args, env=env
        )
        self.pid: int = self._stream.result
        self.ending: Probe | None = None
        self._rest = b""
        self._copies: deque[bytes] = deque(maxlen=_KEPT_READS)

    def fileno(self) -> int | None:
        return None if self.ending else self._stream.fileno()

    def read(self) -> bytes | None:
        data = self._stream.read()
        if not data:
            return b"" if self.ending else data
        *lines, self._rest = (self._rest + data).split(b"\n")
        text = b""
        for event in map(json.loads, lines):
            if isinstance(event, str):
                text += event.encode(errors="replace")
            elif event["signal"]:
                self.ending = Probe("ended", signal=signal_name(event["signal"]))
            else:
                self.ending = Probe("ended", event["exit_code"])
        self._copies.append(text)
        return text

    def read_again(self) -> bytes:
        """What `read` has returned since this was last called."""
        return b"".join(self._copies.popleft() for _ in range(len(self._copies)))
