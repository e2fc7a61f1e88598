"""devicectl's console: the one way to an app's print through Xcode, and it cannot be rejoined."""

import signal
import subprocess
import threading
import time
from collections.abc import Callable, Iterable, Mapping, Sequence

from ...core.errors import DebuggerError
from ...core.jobs.supervisor import RunningJob
from ...core.processes import StopPolicy
from ...core.text import tail
from ...tools.devicectl.console import ConsoleText, console_argv, for_app
from ...tools.devicectl.envelope import Envelope, read_envelope
from ...tools.devicectl.running import Devicectl
from ...tools.phone_faults import PhoneFault, cause_in
from ..source import Channel, Entry

# devicectl passes every signal that it can catch on to the app.
_SPARING_THE_APP = StopPolicy(signal.SIGKILL, grace_s=1.0, whole_group=False)
_GULP_BYTES = 2**18
# devicectl leaves this soon after its last line. If it stays, the line was the app's.
_LEAVING_S = 2.0


class Bridge(Channel):
    """It writes to a file, which unlike a pipe or a terminal can never bring it a signal."""

    name = "console"

    def __init__(
        self,
        job: RunningJob,
        devicectl: Devicectl,
        bundle_id: str,
        args: Sequence[str],
        env: Mapping[str, str],
        is_held: bool,
    ) -> None:
        self._phone = devicectl.phone
        self._result = job.folder / "launch.json"
        options = ["--json-output", str(self._result), *["--start-stopped"] * is_held]
        file = job.folder / "console"
        with file.open("wb") as output:
            self._output, self.copy = (file.open("rb", buffering=0) for _ in range(2))
            file.unlink()  # the log is the record
            self._child = job.spawn(
                console_argv(devicectl, bundle_id, args, *options),
                _SPARING_THE_APP,
                env=for_app(env),
                stdout=output,
                stderr=subprocess.STDOUT,
            )
        self.text = ConsoleText(bundle_id)
        self.heard_at = time.monotonic()
        self.is_dropped = False
        self._unread = b""
        self._envelope: Envelope | None = None
        self._lock = threading.Lock()

    @property
    def has_left(self) -> bool:
        return self._child.poll() is not None

    @property
    def envelope(self) -> Envelope | None:
        """Its result, once it has left. The file quotes the app's environment, so it goes."""
        if self.has_left and self._result.exists():
            self._envelope = read_envelope(self._result.read_bytes())
            self._result.unlink()
        return self._envelope

    def catch_up(self) -> bool:
        """Take in some of what it has written. False when there is no more for now."""
        with self._lock:
            if data := self._output.read(_GULP_BYTES):
                self._unread += self.text.feed(data)
                self.heard_at = time.monotonic()
            return bool(data)

    def read(self) -> bytes | None:
        is_dropped, has_left = self.is_dropped, self.has_left
        has_more = self.catch_up()
        with self._lock:
            is_staying = not has_left and time.monotonic() - self.heard_at > _LEAVING_S
            if is_staying or is_dropped:
                self._unread += self.text.release()
            data, self._unread = self._unread, b""
        return None if is_dropped and not (data or has_more) else data

    def refusal(self) -> DebuggerError:
        """Why it left without launching. No app ran, so all of the output is its own."""
        if (envelope := self.envelope) and not envelope.succeeded:
            return envelope.fault(self._phone)
        said = tail(self._unread, 6) or f"devicectl exited with {self._child.returncode}"
        fault = PhoneFault(cause_in(said), self._phone, said)
        if "--console" in said:
            fault.hint = "devicectl's console needs Xcode 16 or later."
        return fault

    def close(self) -> None:
        self._child.kill()
        self._child.wait()
        self._result.unlink(missing_ok=True)

    def drop(self) -> None:
        self.close()
        self.is_dropped = True


class Handover(Channel):
    """One channel, and after its drop another. The pump's reconnection is what switches."""

    can_reconnect = True

    def __init__(self, first: Channel, open_next: Callable[[], Channel]) -> None:
        self._open_next = open_next
        self._switch_to(first)

    def reconnect(self) -> None:
        if self._current.can_reconnect:
            self._current.reconnect()
        else:
            self._switch_to(self._open_next())

    def fileno(self) -> int | None:
        return self._current.fileno()

    def read(self) -> bytes | None:
        return self._current.read()

    def decode(self, line: bytes) -> Iterable[Entry]:
        return self._current.decode(line)

    def _switch_to(self, channel: Channel) -> None:
        self._current = channel
        self.name, self.is_structured = channel.name, channel.is_structured
