"""Capturing a phone's app through devicectl's console, Xcode's only way to see `print`.

The console cannot be rejoined after a drop. The app is launched once, and never ended from here.
"""

import signal
import subprocess
import threading
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ...core.errors import DebuggerError
from ...core.jobs.supervisor import RunningJob
from ...core.log.format import Kind
from ...core.processes import StopPolicy, signal_name
from ...core.text import tail
from ...tools.devicectl.apps import (
    ConsoleText,
    Process,
    Termination,
    console_argv,
    for_app,
    list_processes,
    process_of,
    read_process,
    termination_in,
)
from ...tools.devicectl.runner import Devicectl, Envelope, read_envelope
from ...tools.phone import PhoneFault, cause_in
from ...tools.pymobiledevice.client import Worker
from ...tools.pymobiledevice.supervisor import WorkerPlan
from ...tools.unified_log import Record
from ..source import GULP_BYTES, AppStart, CaptureSource, Channel, Entry, NSLogDeduplicator, Probe
from .worker_capture import NOT_OUR_LAUNCH, DeviceLog, on_phone

# devicectl passes every signal that it can catch on to the app.
_SPARING_THE_APP = StopPolicy(signal.SIGKILL, grace_s=1.0, whole_group=False)
# devicectl exits this soon after its last line. If it stays, the line was the app's.
_CONSOLE_EXIT_S = 2.0
_LOST = "print and stderr have been lost since the console dropped; restart brings them back"
_COPIES_OS_LOG = "OS_ACTIVITY_DT_MODE"
_ASK_S = 6.0
_FIRST_ASK_S = 60.0  # it may have to bring up the tunnel
_MARKER_S = 5.0
_EXIT_WAIT_S = 1.0
_ECHO_DELAY_S = 0.5
_LOOK_INTERVAL_S = 1.0
_UNANSWERED_LIMIT = 2


@dataclass(frozen=True)
class ConsoleSpec:
    udid: str
    phone: str  # its name, for messages
    bundle_id: str
    folder: Path  # the app's bundle, on the phone
    executable: str
    start: AppStart
    worker: WorkerPlan | None  # None when usbmux does not reach the phone
    device_log: bool  # whether to read the device log beside the console
    silent_s: float  # after a silence this long, the console is checked for a stall


class _Console(Channel):
    """Runs devicectl's console, writing to a file: a pipe or terminal could send it a signal."""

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
    def has_exited(self) -> bool:
        return self._child.poll() is not None

    @property
    def envelope(self) -> Envelope | None:
        """devicectl's result, once it has exited. The file quotes the app's env, so is deleted."""
        if self.has_exited and self._result.exists():
            self._envelope = read_envelope(self._result.read_bytes())
            self._result.unlink()
        return self._envelope

    def catch_up(self) -> bool:
        """Read the next piece of devicectl's output. False when there is no more for now."""
        with self._lock:
            if data := self._output.read(GULP_BYTES):
                self._unread += self.text.feed(data)
                self.heard_at = time.monotonic()
            return bool(data)

    def read(self) -> bytes | None:
        is_dropped, has_exited = self.is_dropped, self.has_exited
        has_more = self.catch_up()
        with self._lock:
            is_staying = not has_exited and time.monotonic() - self.heard_at > _CONSOLE_EXIT_S
            if is_staying or is_dropped:
                self._unread += self.text.release()
            data, self._unread = self._unread, b""
        return None if is_dropped and not (data or has_more) else data

    def refusal(self) -> DebuggerError:
        """Explain why devicectl exited without launching. No app ran, so all output is its own."""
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


class _Handover(Channel):
    """Reads one channel until it drops, then switches to another when told to reconnect."""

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


class ConsoleSource(CaptureSource[ConsoleSpec]):
    linger_s = 0.3
    follow_s = 2.0
    _console: _Console
    _log: DeviceLog | None = None  # as a second channel
    _echoes: NSLogDeduplicator | None = None
    _replaced: Process | None = None
    _next_look = 0.0
    _unanswered = 0
    _is_suspect = False

    def start(self) -> list[Channel]:
        spec, start = self.spec, self.spec.start
        self._replaced = self._find()
        log = self._second_channel() if spec.device_log else None
        # os_log goes one way only, so that each line comes once.
        env = {"NSUnbufferedIO": "YES", **({} if log else {_COPIES_OS_LOG: "enable"})}
        is_held = start.waits_for_debugger
        self._console = console = _Console(
            self.job, self._devicectl(), spec.bundle_id, start.args, env | start.env, is_held
        )
        if found := self._await_launch():
            self.process = on_phone(found.pid)
            if found.executable.name not in ("", spec.executable):
                self.spec = replace(spec, executable=found.executable.name)
                if log:
                    log = self._open_log()
                    self.job.log.mark("gap: the device log missed the app's start", Kind.GAP)
        if log:
            self._log = log
            self._echoes = NSLogDeduplicator(lambda: console.copy.read(GULP_BYTES), _ECHO_DELAY_S)
            return [console, log]
        return [_Handover(console, self._open_log) if spec.worker else console]

    def probe(self) -> Probe:
        console = self._console
        if said := None if console.is_dropped else termination_in(console.envelope):
            return _ended(said)
        if not console.has_exited:
            return self._check_silence()
        is_running = self._is_running()
        if is_running is False:
            while console.catch_up():
                pass
            return _ended(None if console.is_dropped else console.text.termination)
        self._drop(_LOST)
        return Probe("running" if is_running else "unknown")

    def follow(self) -> bool:
        try:
            found = self._find()
        except DebuggerError:
            return False
        if found is None or on_phone(found.pid) == self.process:
            return False
        self._console.text.release()  # what devicectl said of the previous process
        self._drop(NOT_OUR_LAUNCH)
        self.process, self.degraded = on_phone(found.pid), NOT_OUR_LAUNCH
        return True

    def close(self) -> None:
        self._console.close()

    def _doubt(self, since: float) -> str | None:
        if self._console.has_exited:
            return None  # `probe` says what that means
        try:
            found = self._find()
        except DebuggerError as error:
            return f"the console may have stalled: {error.message}"
        self._is_suspect = found is None or on_phone(found.pid) != self.process
        return self._log.doubt(since) if self._log else None

    def _await_launch(self) -> Process | None:
        """Wait for the launch, trusting devicectl and the process list, never the app's output."""
        console, marker_due = self._console, time.monotonic() + _MARKER_S
        for _ in self.job.scope.polls(0.05):
            has_exited = console.has_exited
            while not console.text.has_launched and console.catch_up():
                pass
            envelope = console.envelope if has_exited else None
            if envelope and (stated := read_process(envelope.result.get("process"))):
                return stated
            if has_exited and not console.text.has_launched:
                raise console.refusal()
            if console.text.has_launched or time.monotonic() >= marker_due:
                found = self._find_new(must_answer=console.text.has_launched)
                if found or has_exited:
                    return found
        return None

    def _find_new(self, must_answer: bool) -> Process | None:
        try:
            found = self._find()
        except DebuggerError as error:
            if must_answer:
                error.message = f"The app was launched, but then: {error.message}"
                raise
            return None
        return None if found == self._replaced else found

    def _check_silence(self) -> Probe:
        """Check on the app if the console is silent, since it can outlive the app or the phone."""
        console, now = self._console, time.monotonic()
        is_due = now >= max(self._next_look, console.heard_at + self.spec.silent_s)
        if not (is_due or self._is_suspect):
            return Probe("running")
        self._is_suspect = False
        is_running = self._is_running()
        if is_running:
            self._next_look = now + self.spec.silent_s
        elif is_running is False:
            for _ in self.job.scope.shielded(_EXIT_WAIT_S).polls():
                if console.has_exited:  # and it says how the app ended
                    return self.probe()
            self._drop(_LOST)
            return Probe("ended")
        elif self._unanswered >= _UNANSWERED_LIMIT:
            self._drop(_LOST)
        return Probe("running" if is_running else "unknown")

    def _is_running(self) -> bool | None:
        """Ask whether the app runs. If the phone does not answer, return None and back off."""
        began = time.monotonic()
        if self._unanswered and began < self._next_look:
            return None
        try:
            found = self._find()
        except DebuggerError:
            self._unanswered += 1
            self._next_look = time.monotonic() + max(_LOOK_INTERVAL_S, time.monotonic() - began)
            return None
        self._unanswered = 0
        return found is not None and on_phone(found.pid) == self.process

    def _drop(self, why: str) -> None:
        if not self._console.is_dropped:
            self._console.drop()
            self.degraded, self.probe_interval_s = why, _LOOK_INTERVAL_S

    def _find(self) -> Process | None:
        patience_s = _ASK_S if self.process else _FIRST_ASK_S
        return process_of(self.spec.folder, list_processes(self._devicectl(patience_s)))

    def _devicectl(self, patience_s: float = _ASK_S) -> Devicectl:
        scope = self.job.scope.within(patience_s)
        return Devicectl(scope, {}, self.spec.udid, self.spec.phone)

    def _second_channel(self) -> DeviceLog | None:
        try:
            return self._open_log()
        except DebuggerError as error:
            self.job.scope.check_cancelled()
            self.job.log.mark(f"no device log, so os_log comes by the console: {error.message}")
            return None

    def _open_log(self) -> DeviceLog:
        spec = self.spec
        if not spec.worker:
            raise PhoneFault("absent", spec.phone, "the device log needs a cable")
        worker = Worker.within(self.job, spec.worker)
        path = "/".join([*spec.folder.parts[-2:], spec.executable])
        log = DeviceLog(worker, path, spec.silent_s, self._classify)
        log.reconnect()
        return log

    def _classify(self, record: Record) -> Kind | None:
        if self._replaced and record.pid == self._replaced.pid:
            return None  # a late line from the instance that this launch replaced
        is_copied = record.is_nslog or _COPIES_OS_LOG in self.spec.start.env
        if self._echoes and self._echoes.has(record, is_copied):
            return None
        return record.kind


def _ended(how: Termination | None) -> Probe:
    if how is None:
        return Probe("ended")
    return Probe("ended", how.exit_code, signal_name(how.signal) if how.signal else None)
