"""Capturing a Mac app: its terminal, as for any host program, and its part of the unified log.

Its executable is run directly, because `open` would hide its output and its pid.
"""

import os
from pathlib import Path
from typing import TYPE_CHECKING

from ...core.errors import DebuggerError
from ...core.jobs.job import Job
from ...core.log.format import Kind
from ...tools.unified_log import Record, app_predicate
from ..log_stream import LogStream
from ..source import GULP_BYTES, CaptureSource, Channel, NSLogDeduplicator
from .pty import DebuggerPtySource, ProgramSpec, TerminalSource

if TYPE_CHECKING:  # a supervisor imports this module
    from ..abilities.apps import App


def is_mac_app(app: "App") -> bool:
    return app.build.get("platform") == "macOS"


class _WithUnifiedLog(CaptureSource[ProgramSpec]):
    """Adds the unified log to the channels of the source that follows it among a class's bases."""

    linger_s = 0.4
    _copied_bytes = 0

    def _connect(self) -> LogStream:
        """Start the stream. This comes before the launch, so the app is selected by its path."""
        self._bundle = Path(self.spec.argv[0]).parents[2].resolve()
        self._echoes = NSLogDeduplicator(self._read_capture)
        self._stream = LogStream(self.job, None, app_predicate(self._bundle.name), self._classify)
        try:
            self._stream.reconnect()
        except DebuggerError:  # the capture marks the gap and retries; print is still worth having
            self.job.scope.check_cancelled()
        return self._stream

    def _doubt(self, since: float) -> str | None:
        return self._stream.doubt(since)

    def _classify(self, record: Record) -> Kind | None:
        is_ours = self.process is not None and record.pid == self.process.pid
        program = Path(os.path.realpath(record.process_path))
        # The user may be running the same app too. Its helpers have other pids, and do count.
        is_another_run = self.process and program == Path(self.spec.argv[0]).resolve()
        if not is_ours and (is_another_run or not program.is_relative_to(self._bundle)):
            return None
        return None if self._echoes.has(record, record.is_nslog) else record.kind

    def _read_capture(self) -> bytes:
        """Read on in the capture's own log, which holds what NSLog wrote to the terminal."""
        try:
            with Job(self.job.store, self.job.folder).log_path.open("rb") as file:
                file.seek(self._copied_bytes)
                data = file.read(GULP_BYTES)
        except OSError:
            return b""
        self._copied_bytes += len(data)
        return data


class MacAppSource(_WithUnifiedLog, TerminalSource):
    def start(self) -> list[Channel]:
        stream = self._connect()
        return [*TerminalSource.start(self), stream]


class DebuggedMacAppSource(_WithUnifiedLog, DebuggerPtySource):
    def start(self) -> list[Channel]:
        stream = self._connect()
        return [*DebuggerPtySource.start(self), stream]
