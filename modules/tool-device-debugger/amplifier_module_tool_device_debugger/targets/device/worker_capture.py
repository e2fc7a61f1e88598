"""Capturing a phone's app through the worker: the app's console and the device log.

It runs in the supervisor, so it may not import pydantic.
"""

import json
import time
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, TypeVar

from ...core.documents import MISSHAPEN, typed
from ...core.errors import DebuggerError
from ...core.log.format import MARKER_PREFIX, Kind, Level
from ...core.processes import ProcessId, signal_name
from ...tools.phone import PhoneFault, read_record
from ...tools.pymobiledevice.client import Stream, Worker
from ...tools.pymobiledevice.supervisor import WorkerPlan
from ...tools.unified_log import Record
from ..source import AppStart, CaptureSource, Channel, Entry, NSLogDeduplicator, Probe

_SHORTEST_CUT_NAME = 15
_NO_INSTRUMENTS = ("developer_mode_off", "no_image", "no_tunnel", "no_service")
_KEPT_READS = 2000
_PULSE_S = 2.0
_STALE_S = 10.0
_TRACE_LEVELS = {1: Level.INFO, 2: Level.DEBUG, 16: Level.ERROR, 17: Level.FAULT}
_SYSLOG_LEVELS = {level.name.title(): level for level in Level} | {
    "Critical": Level.FAULT,
    "Alert": Level.FAULT,
    "Emergency": Level.FAULT,
}
NOT_OUR_LAUNCH = "print and stderr cannot be seen, since the app was started by something else"
_PROBE_S = 5.0
_ENDING_S = 1.0
_ECHO_DELAY_S = 0.3


@dataclass(frozen=True)
class WorkerLogSpec:
    worker: WorkerPlan
    path: str  # the end of the executable's path, or only its name
    silent_s: float  # after a silence this long, the log is checked for a stall


@dataclass(frozen=True)
class WorkerAppSpec(WorkerLogSpec):
    bundle_id: str
    start: AppStart


class WorkerConsole(Channel):
    """Launches an app and reads its stdout, stderr and exit status. It cannot reconnect."""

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
        """Return a copy of what `read` has returned since this was last called."""
        return b"".join(self._copies.popleft() for _ in range(len(self._copies)))


class DeviceLog(Channel):
    """One executable's lines in the device log, selected by its name or the end of its path.

    It needs no disk image. `classify` gives a record's kind, or None to leave it out. If the whole
    phone logs nothing for `silent_s`, the worker ends the stream and the capture reconnects.
    """

    name = "device log"
    is_structured = True
    can_reconnect = True

    def __init__(
        self,
        worker: Worker,
        executable: str,
        silent_s: float,
        classify: Callable[[Record], Kind | None],
    ) -> None:
        self._worker = worker
        self._executable = executable
        self._silent_s = silent_s
        self._classify = classify
        self._stream: Stream | None = None
        self._clock_offset_s = 0.0
        self._heard_at = 0.0
        self._is_open = False

    def reconnect(self) -> None:
        old, self._stream = self._stream, None
        if old:
            old.close()
        stream = self._worker.stream(
            "logs", "opening the device log", executable=self._executable, silent_s=self._silent_s
        )
        self._clock_offset_s = stream.result["clock_offset_s"]
        self._stream, self._is_open = stream, True

    def fileno(self) -> int | None:
        return self._stream.fileno() if self._stream else None

    def read(self) -> bytes | None:
        data = self._stream.read() if self._stream else None
        if data:
            self._heard_at = time.time()
        self._is_open = data is not None
        return data

    def doubt(self, since: float) -> str | None:
        """Report a stall if nothing has arrived lately, since a phone logs all the time."""
        lately = max(since, time.time() - _STALE_S)
        for _ in self._worker.scope.within(_PULSE_S).polls():
            if self._heard_at > lately or not self._is_open:  # a drop has its own marker
                return None
        return "no process of the phone has been heard, so the device log may have stalled"

    def decode(self, line: bytes) -> Iterator[Entry]:
        try:
            for sent in typed(json.loads(line), list):
                is_text = isinstance(sent, str)
                record = self._from_syslog(sent) if is_text else self._from_trace(sent)
                if record and (kind := self._classify(record)) is not None:
                    yield Entry(record.text, record.level, record.time, kind)
        except MISSHAPEN:
            yield Entry(f"{MARKER_PREFIX}gap: messages of the device log were lost", kind=Kind.GAP)

    def _from_trace(self, fields: list[Any]) -> Record:
        message, level, microseconds, pid, process, sender, *label = fields
        level = _TRACE_LEVELS.get(level, Level.DEFAULT)
        # One image can be spelled with and without /private, and is compared by its path.
        process = process.removeprefix("/private")
        sender = process if sender is None else sender.removeprefix("/private")
        when = microseconds / 1e6 + self._clock_offset_s
        return Record(message, level, when, pid, process, sender, *label)

    def _from_syslog(self, text: str) -> Record | None:
        """Parse a syslog line. Its time has no year or zone, so it is dated by its arrival."""
        found = read_record(text)
        if found is None or found.process != self._executable.rpartition("/")[2]:
            return None
        level = _SYSLOG_LEVELS.get(found.level, Level.DEFAULT)
        sender = f"/{found.sender or found.process}"
        return Record(found.message, level, None, found.pid, f"/{found.process}", sender, "", "")


_Spec = TypeVar("_Spec", bound=WorkerLogSpec)


class WorkerLogSource(CaptureSource[_Spec]):
    """Captures the log of every process with a given name. There is no one process to watch."""

    def start(self) -> list[Channel]:
        self.degraded = NOT_OUR_LAUNCH
        return [self._open_log()]

    def probe(self) -> Probe:
        return Probe("unknown")

    @property
    def _worker(self) -> Worker:
        return Worker.within(self.job, self.spec.worker)

    def _open_log(self) -> DeviceLog:
        spec = self.spec
        self._log = DeviceLog(self._worker, spec.path, spec.silent_s, self._classify)
        self._log.reconnect()
        return self._log

    def _doubt(self, since: float) -> str | None:
        return None if self.degraded else self._log.doubt(since)

    def _classify(self, record: Record) -> Kind | None:
        return record.kind


class WorkerAppSource(WorkerLogSource[WorkerAppSpec]):
    """Launches an app, or attaches to one that is running. It never ends the app."""

    probe_interval_s = 1.0
    linger_s = 0.5
    follow_s = 2.0
    _console: WorkerConsole | None = None
    _echoes: NSLogDeduplicator | None = None
    _replaced: tuple[int, ...] = ()

    def start(self) -> list[Channel]:
        spec = self.spec
        if pid := spec.start.pid:
            self.process = on_phone(pid)
            return super().start()
        self._replaced = tuple(pids_named(self._worker, self._name))
        log = self._open_log()  # first, or the app's earliest lines would be missed
        self._console = WorkerConsole(self._worker, spec.bundle_id, spec.start.args, spec.start.env)
        self._echoes = NSLogDeduplicator(self._console.read_again, _ECHO_DELAY_S)
        self.process = on_phone(self._console.pid)
        return [self._console, log]

    def probe(self) -> Probe:
        assert self.process
        console = self._console
        if not (console and console.ending):
            try:
                if self.process.pid in pids_named(self._quick_worker(), self._name):
                    return Probe("running")
            except DebuggerError:  # unplugged, say: the app may well be running
                return Probe("unknown")
        for _ in self.job.scope.shielded(_ENDING_S if console else 0).polls():
            if console and console.ending:
                return console.ending
        return Probe("ended")

    def follow(self) -> bool:
        try:
            pid = pid_of(self._quick_worker(), self.spec.bundle_id, self._name)
        except DebuggerError:
            return False
        if pid is None or on_phone(pid) == self.process:
            return False
        self.process, self.degraded = on_phone(pid), NOT_OUR_LAUNCH
        self._console = self._echoes = None
        return True

    @property
    def _name(self) -> str:
        return self.spec.path.rpartition("/")[2]

    def _quick_worker(self) -> Worker:
        """Return the worker only if it is running: starting one would hold up other threads."""
        return self._worker.if_running(self.job.scope.within(_PROBE_S))

    def _classify(self, record: Record) -> Kind | None:
        if record.pid in self._replaced:
            return None  # a late line from the instance that this launch replaced
        if self._echoes and self._echoes.has(record, record.is_nslog):
            return None
        return record.kind


def on_phone(pid: int) -> ProcessId:
    """Identify a phone's process, with a start time that no process of this machine can have."""
    return ProcessId(pid, -1.0)


def pids_named(worker: Worker, executable: str) -> list[int]:
    return [
        int(pid)
        for pid, name in worker.ask("processes", "listing processes").items()
        if name == executable or (len(name) >= _SHORTEST_CUT_NAME and executable.startswith(name))
    ]


def pid_of(worker: Worker, bundle_id: str, executable: str) -> int | None:
    """Find an app's pid by bundle id or, without Instruments, by the name of its executable.

    A name will not do when apps share it, as every Flutter app shares Runner.
    """
    pids = pids_named(worker, executable)
    if not pids:
        return None
    try:
        pid: int | None = worker.ask("pid_of", f"looking for {bundle_id}", bundle_id=bundle_id)
    except PhoneFault as fault:
        if fault.cause not in _NO_INSTRUMENTS or len(pids) > 1:
            raise
        apps = worker.ask("apps", "listing apps")
        if sum(app.get("CFBundleExecutable") == executable for app in apps) > 1:
            raise
        return pids[0]
    return pid
