"""A phone's side of a capture through Xcode: devicectl's console, held for one launch."""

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
from ..source import AppStart, CaptureSource, Channel, Entry, NSLogDeduplicator, Probe
from .worker_capture import NOT_OUR_LAUNCH, DeviceLog, on_phone

# devicectl's console: the one way to an app's print through Xcode, and it cannot be rejoined.

# devicectl passes every signal that it can catch on to the app.
_SPARING_THE_APP = StopPolicy(signal.SIGKILL, grace_s=1.0, whole_group=False)
_GULP_BYTES = 2**18
# devicectl leaves this soon after its last line. If it stays, the line was the app's.
_CONSOLE_EXIT_S = 2.0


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
            is_staying = not has_left and time.monotonic() - self.heard_at > _CONSOLE_EXIT_S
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


# A phone's side of a capture through Xcode: one launch, and nothing that ends or repeats it.

_LOST = "print and stderr have been lost since the console dropped; restart brings them back"
_COPIES_OS_LOG = "OS_ACTIVITY_DT_MODE"
_ASK_S = 6.0
_FIRST_ASK_S = 60.0  # it may have to bring up the tunnel
_MARKER_S = 5.0
_LEAVING_S = 1.0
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


class ConsoleSource(CaptureSource[ConsoleSpec]):
    linger_s = 0.3
    follow_s = 2.0
    _bridge: Bridge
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
        self._bridge = bridge = Bridge(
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
            self._echoes = NSLogDeduplicator(lambda: bridge.copy.read(_GULP_BYTES), _ECHO_DELAY_S)
            return [bridge, log]
        return [Handover(bridge, self._open_log) if spec.worker else bridge]

    def probe(self) -> Probe:
        bridge = self._bridge
        if said := None if bridge.is_dropped else termination_in(bridge.envelope):
            return _ended(said)
        if not bridge.has_left:
            return self._check_silence()
        is_running = self._is_running()
        if is_running is False:
            while bridge.catch_up():
                pass
            return _ended(None if bridge.is_dropped else bridge.text.termination)
        self._drop(_LOST)
        return Probe("running" if is_running else "unknown")

    def follow(self) -> bool:
        try:
            found = self._find()
        except DebuggerError:
            return False
        if found is None or on_phone(found.pid) == self.process:
            return False
        self._bridge.text.release()  # devicectl's word on the process before
        self._drop(NOT_OUR_LAUNCH)
        self.process, self.degraded = on_phone(found.pid), NOT_OUR_LAUNCH
        return True

    def close(self) -> None:
        self._bridge.close()

    def _doubt(self, since: float) -> str | None:
        if self._bridge.has_left:
            return None  # `probe` says what that means
        try:
            found = self._find()
        except DebuggerError as error:
            return f"the console may have stalled: {error.message}"
        self._is_suspect = found is None or on_phone(found.pid) != self.process
        return self._log.doubt(since) if self._log else None

    def _await_launch(self) -> Process | None:
        """Judged by devicectl's marker, its exit and the process list; never by the app's words."""
        bridge, marker_due = self._bridge, time.monotonic() + _MARKER_S
        for _ in self.job.scope.polls(0.05):
            has_left = bridge.has_left
            while not bridge.text.has_launched and bridge.catch_up():
                pass
            envelope = bridge.envelope if has_left else None
            if envelope and (stated := read_process(envelope.result.get("process"))):
                return stated
            if has_left and not bridge.text.has_launched:
                raise bridge.refusal()
            if bridge.text.has_launched or time.monotonic() >= marker_due:
                found = self._find_new(must_answer=bridge.text.has_launched)
                if found or has_left:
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
        """A console may outlive its app or its phone without a word, so a silent one is checked."""
        bridge, now = self._bridge, time.monotonic()
        is_due = now >= max(self._next_look, bridge.heard_at + self.spec.silent_s)
        if not (is_due or self._is_suspect):
            return Probe("running")
        self._is_suspect = False
        is_running = self._is_running()
        if is_running:
            self._next_look = now + self.spec.silent_s
        elif is_running is False:
            for _ in self.job.scope.shielded(_LEAVING_S).polls():
                if bridge.has_left:  # and it says how the app ended
                    return self.probe()
            self._drop(_LOST)
            return Probe("ended")
        elif self._unanswered >= _UNANSWERED_LIMIT:
            self._drop(_LOST)
        return Probe("running" if is_running else "unknown")

    def _is_running(self) -> bool | None:
        """None when the phone does not say. Others wait while we ask, so it is then let be."""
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
        if not self._bridge.is_dropped:
            self._bridge.drop()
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
            return None  # the last words of the instance that this launch replaced
        is_copied = record.is_nslog or _COPIES_OS_LOG in self.spec.start.env
        if self._echoes and self._echoes.has(record, is_copied):
            return None
        return record.kind


def _ended(how: Termination | None) -> Probe:
    if how is None:
        return Probe("ended")
    return Probe("ended", how.exit_code, signal_name(how.signal) if how.signal else None)
