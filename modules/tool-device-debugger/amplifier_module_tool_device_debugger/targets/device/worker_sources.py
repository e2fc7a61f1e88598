"""A phone's side of a capture, through the worker alone."""

from dataclasses import dataclass
from typing import TypeVar

from ...core.errors import DebuggerError
from ...core.log.format import Kind
from ...tools.pymobiledevice.client import Worker
from ...tools.pymobiledevice.hosting import WorkerPlan
from ...tools.unified_log import Record
from ..echoes import NSLogDeduplicator
from ..source import AppStart, CaptureSource, Channel, Probe
from .device_log import DeviceLog
from .worker_console import WorkerConsole
from .worker_processes import on_phone, pid_of, pids_named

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


_Spec = TypeVar("_Spec", bound=WorkerLogSpec)


class WorkerLogSource(CaptureSource[_Spec]):
    """The log of every process with a name. There is no one process to watch."""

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
        """Others wait while we probe, so starting a new worker is left to the log's pump."""
        return self._worker.if_running(self.job.scope.within(_PROBE_S))

    def _classify(self, record: Record) -> Kind | None:
        if record.pid in self._replaced:
            return None  # the last words of the instance that this launch replaced
        if self._echoes and self._echoes.has(record, record.is_nslog):
            return None
        return record.kind
