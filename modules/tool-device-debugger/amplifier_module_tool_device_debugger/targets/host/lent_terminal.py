"""A pty for a program that lldb starts. The debugger's job says when it starts and how it ends."""

import os
import time

from ...core.processes import ProcessId, end_group
from ..source import CaptureSource, Channel, Probe
from .terminal import ProgramSpec, Terminal

_WORD_S = 1.0  # how long that job has to say how the program ended


class DebuggerPtySource(CaptureSource[ProgramSpec]):
    owns_app = True
    probe_interval_s = 0.02
    _ending: Probe | None = None
    _missed_at: float | None = None

    def start(self) -> list[Channel]:
        terminal = Terminal()
        self.job.on("app_started", self._started)
        self.job.on("app_ended", self._ended)
        self.terminal = os.ttyname(terminal.theirs)
        return [terminal]

    def probe(self) -> Probe:
        if self._ending:
            return self._ending
        if self.process is None or self.process.is_alive():
            return Probe("running")
        self._missed_at = self._missed_at or time.monotonic()
        while not self._ending and time.monotonic() - self._missed_at < _WORD_S:
            time.sleep(0.005)
        return self._ending or Probe("ended")

    def close(self) -> None:
        if self.process:
            end_group(self.process.pid)  # lldb makes the program the leader of a group
        self._ending = self._ending or Probe("ended")

    def _started(self, pid: int) -> None:
        self.process = ProcessId.of(pid)
        self.job.adopt(self.process)

    def _ended(self, exit_code: int | None, signal: str | None) -> None:
        self._ending = Probe("ended", exit_code, signal)
