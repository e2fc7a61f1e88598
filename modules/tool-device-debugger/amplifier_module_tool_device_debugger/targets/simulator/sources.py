"""The simulator's side of a capture: of an app, or of a part of the log."""

import functools
from dataclasses import dataclass
from pathlib import Path

from ...core.errors import DebuggerError
from ...core.log.format import Kind
from ...core.processes import ProcessId
from ...tools.simctl import apps
from ...tools.simctl.processes import pid_of
from ...tools.simctl.runner import Simctl
from ...tools.unified_log import Record, app_predicate
from ..echoes import NSLogDeduplicator
from ..source import AppStart, CaptureSource, Channel, Probe, Spec
from .console import OutputFile
from .log_stream import LogStream

_NOT_OUR_LAUNCH = "print and stderr cannot be seen, since the app was started by something else"
_BY_NAME = "only the unified log is seen, and not whether a process of that name runs at all"
_STREAMS = {"stdout": "print", "stderr": "stderr"}


@dataclass(frozen=True)
class AppSpec:
    udid: str
    disk: Path  # the simulator's data folder
    folder: str  # the name of the app's bundle, such as Runner.app
    bundle_id: str
    start: AppStart


@dataclass(frozen=True)
class LogSpec:
    udid: str
    predicate: str
    by_process: bool  # the predicate selects a process by its name


class _Streaming(CaptureSource[Spec]):
    _stream: LogStream

    def _doubt(self, since: float) -> str | None:
        return self._stream.doubt(since)


class AppSource(_Streaming[AppSpec]):
    """Launches an app, or attaches to one that is running.

    The app is launchd's child, so how it ended cannot be seen from here; a crash report tells.
    """

    probe_interval_s = 0.1
    linger_s = 0.4
    follow_s = 2.0
    _files: tuple[OutputFile, ...] = ()
    _unproven: tuple[OutputFile, ...] = ()  # those that the app is not yet known to write to
    _echoes: NSLogDeduplicator | None = None

    def start(self) -> list[Channel]:
        predicate = app_predicate(self.spec.folder)
        self._stream = stream = LogStream(self.job, self.spec.udid, predicate, self._classify)
        if pid := self.spec.start.pid:
            stream.reconnect()
            self.process, self.degraded = ProcessId.of(pid), _NOT_OUR_LAUNCH
            return [stream]
        try:
            stream.reconnect()
        except DebuggerError:  # its pump marks the gap and tries again; print is still worth having
            self.job.scope.check_cancelled()
        try:
            self._launch()
        except BaseException:
            self.close()
            raise
        return [*self._files, stream]

    def probe(self) -> Probe:
        if not self.process:
            return Probe("ended")
        unproven = tuple(file for file in self._unproven if not file.is_fed_by(self.process.pid))
        if not self.process.is_alive():  # it has no descriptors now, which says nothing of simctl
            return Probe("ended")
        if self._unproven:
            self._unproven, self.degraded = unproven, _why_unseen(unproven)
        return Probe("running")

    def follow(self) -> bool:
        try:
            pid = pid_of(Simctl(self.job.scope.within(5)), self.spec.udid, self.spec.bundle_id)
        except DebuggerError:
            return False
        if not pid or not (process := ProcessId.of(pid)).is_alive():
            return False
        self.process, self.degraded, self._unproven = process, _NOT_OUR_LAUNCH, ()
        return True

    def close(self) -> None:
        for file in self._files:
            file.discard()

    def _launch(self) -> None:
        simctl, udid, bundle_id = Simctl(self.job.scope), self.spec.udid, self.spec.bundle_id
        places = (self.job.folder, self.spec.disk)
        log = self.job.log
        self._files = tuple(
            OutputFile(name, *places, lambda: log.losing) for name in ("stdout", "stderr")
        )
        self._echoes = NSLogDeduplicator(OutputFile("stderr", *places).read)
        for file in self._files:
            file.prepare()
        options = [f"--{file.name}={file.path}" for file in self._files]
        start = self.spec.start
        options += ["-w"] if start.waits_for_debugger else []
        pid = apps.launch(simctl, udid, bundle_id, start.args, start.env, options)
        pid = pid or pid_of(simctl, udid, bundle_id)
        if not pid:
            raise DebuggerError(
                "tool_failed",
                f"simctl launch reported no error, but {bundle_id} is not running.",
                "Try again; if the simulator seems stuck, call shutdown and then boot.",
            )
        self.process, self._unproven = ProcessId.of(pid), self._files
        self.probe()

    def _classify(self, record: Record) -> Kind | None:
        folder = self.spec.folder
        bundle = record.process_path.partition(f"/{folder}/")[0] + f"/{folder}"
        # Two apps can share a folder name: every Flutter app is Runner.app.
        if _bundle_id_at(bundle) not in (None, self.spec.bundle_id):
            return None
        if self._echoes and self._echoes.has(record, record.is_nslog):
            return None
        return record.kind


def _why_unseen(files: tuple[OutputFile, ...]) -> str | None:
    streams = " and ".join(_STREAMS[file.name] for file in files)
    why = "since the app is not seen to write where simctl was told to send it"
    return f"{streams} may be lost, {why}" if files else None


@functools.lru_cache(maxsize=64)
def _bundle_id_at(path: str) -> str | None:
    bundle = apps.read_bundle(Path(path))
    return bundle.bundle_id if bundle else None


class LogSource(_Streaming[LogSpec]):
    """Whatever a predicate selects. There is no one process to watch."""

    def start(self) -> list[Channel]:
        by_process = self.spec.by_process

        def classify(record: Record) -> Kind | None:
            return record.kind if by_process else Kind.APP

        self._stream = LogStream(self.job, self.spec.udid, self.spec.predicate, classify)
        self._stream.reconnect()
        self.degraded = _BY_NAME if by_process else None
        return [self._stream]

    def probe(self) -> Probe:
        return Probe("unknown")
