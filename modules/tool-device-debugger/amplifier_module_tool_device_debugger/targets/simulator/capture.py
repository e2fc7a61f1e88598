"""Capturing a simulator's app: its stdout and stderr, and the unified log."""

import contextlib
import functools
import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import psutil

from ...core.errors import DebuggerError
from ...core.log.format import Kind
from ...core.processes import ProcessId
from ...core.text import one_line
from ...tools.simctl import apps
from ...tools.simctl.runner import Simctl
from ...tools.unified_log import Record, app_predicate
from ..log_stream import LogStream
from ..source import GULP_BYTES, AppStart, CaptureSource, Channel, NSLogDeduplicator, Probe, Spec

_DESCRIPTORS = {"stdout": 1, "stderr": 2}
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


class OutputFile(Channel):
    """An app's stdout or stderr, sent to a file so that the app can outlive its capture.

    Some Xcodes take the path as it is, others inside the simulator's disk. We look in both.
    """

    def __init__(
        self,
        name: str,
        folder: Path,
        simulator_disk: Path,
        is_dropped: Callable[[], object] = lambda: False,
    ) -> None:
        """While `is_dropped`, the log takes no more lines, so the file need not keep them."""
        self._is_dropped = is_dropped
        self._bytes_held = 0
        self._was_emptied = False
        self.name = name
        self.path = folder / name
        self._places = (self.path, simulator_disk / self.path.relative_to("/"))
        self._open: dict[Path, BinaryIO] = {}

    def is_fed_by(self, pid: int) -> bool:
        """Whether the app's stream leads here. simctl has been seen to make a file and not use it.

        An empty file proves nothing either way, so then the app's own descriptor decides.
        """
        with contextlib.suppress(OSError):
            if any(place.exists() and place.stat().st_size for place in self._places):
                return True
        return self.is_open_in(pid)

    def is_open_in(self, pid: int) -> bool:
        # On macOS psutil raises RuntimeError for some processes, such as one that is ending.
        with contextlib.suppress(OSError, RuntimeError, psutil.Error):
            return any(
                place.exists() and place.samefile(file.path)
                for file in psutil.Process(pid).open_files()
                if file.fd == _DESCRIPTORS[self.name]
                for place in self._places
            )
        return False

    def prepare(self) -> None:
        with contextlib.suppress(OSError):  # then nothing feeds it, and the capture says so
            self._places[1].parent.mkdir(parents=True, exist_ok=True)

    def read(self) -> bytes:
        self._open_new()
        for place, file in self._open.items():
            if 0 < os.fstat(file.fileno()).st_size < file.tell():  # emptied, then appended to
                file.seek(0)
            if data := self._next_piece(file):
                self._bytes_held += len(data)
                is_due = self._bytes_held > GULP_BYTES and self._is_dropped()
                return self._empty(place, file, data) if is_due else data
        return b""

    def discard(self) -> None:
        """Remove the file. We can still read it, and its space is freed when the app ends."""
        self._open_new()
        for place in self._places:
            place.unlink(missing_ok=True)
        with contextlib.suppress(OSError):
            os.removedirs(self._places[1].parent)

    def _next_piece(self, file: BinaryIO) -> bytes:
        while data := file.read(GULP_BYTES):
            if data := data.lstrip(b"\0") if self._was_emptied else data:  # a hole reads as zeros
                return data
        return b""

    def _empty(self, place: Path, file: BinaryIO, data: bytes) -> bytes:
        """Free the file's space, and return its end, which may explain a crash.

        An app that does not append carries on at its old offset, after a hole that takes no space.
        """
        file.seek(max(file.tell(), os.fstat(file.fileno()).st_size - GULP_BYTES))
        end = data + file.read(GULP_BYTES)
        with contextlib.suppress(OSError):
            os.truncate(place, 0)
        self._bytes_held, self._was_emptied = 0, True
        return end.removesuffix(b"\n") + b"\n"  # the rest of an open line may be lost

    def _open_new(self) -> None:
        for place in self._places:
            if place not in self._open:
                with contextlib.suppress(OSError):
                    self._open[place] = place.open("rb", buffering=0)


class _Streaming(CaptureSource[Spec]):
    _stream: LogStream

    def confirm_complete(self, since: float) -> dict[str, str]:
        try:
            return super().confirm_complete(since)
        except DebuggerError as error:  # which says nothing against the stream, so it is no gap
            why = one_line(error.message, 120).removesuffix(".")
            return {"unconfirmed": f"log show failed ({why})"}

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
        except DebuggerError:  # the capture marks the gap and retries; print is still worth having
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
            pid = apps.pid_of(Simctl(self.job.scope.within(5)), self.spec.udid, self.spec.bundle_id)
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
        pid = pid or apps.pid_of(simctl, udid, bundle_id)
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


class LogSource(_Streaming[LogSpec]):
    """Captures whatever a predicate selects. There is no one process to watch."""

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


def _why_unseen(files: tuple[OutputFile, ...]) -> str | None:
    streams = " and ".join(_STREAMS[file.name] for file in files)
    why = "since the app is not seen to write where simctl was told to send it"
    return f"{streams} may be lost, {why}" if files else None


@functools.lru_cache(maxsize=64)
def _bundle_id_at(path: str) -> str | None:
    bundle = apps.read_bundle(Path(path))
    return bundle.bundle_id if bundle else None
