"""Capturing a host program on a pty. On a pipe, C would buffer output and lose it in a crash."""

import contextlib
import fcntl
import os
import subprocess
import sys
import termios
import time
from dataclasses import dataclass

import psutil

from ...core.errors import DebuggerError
from ...core.processes import ProcessId, StopPolicy, end_group, signal_name
from ...core.scope import Scope
from ..source import CaptureSource, Channel, Probe

_STOP = StopPolicy(grace_s=2.0, whole_session=True)
# Nobody is at this terminal to page through anything, or to answer Swift's backtracer, which
# would hold a crashed program at a prompt for 30 s.
_NO_PROMPT = "interactive=no"
UNATTENDED = {"PAGER": "cat", "GIT_PAGER": "cat", "SWIFT_BACKTRACE": _NO_PROMPT}
_GULP_BYTES = 2**16
# Wide, so that programs which fit their output to the terminal keep a message on one line.
_ROWS, _COLUMNS = 50, 500
_MAX_LINE_BYTES = 1023 if psutil.MACOS else 4095  # the kernel drops the rest of a longer line
_TYPING_S = 5.0
_EXIT_REPORT_S = 1.0  # how long the debugger's job has to say how the program ended


@dataclass(frozen=True)
class ProgramSpec:
    argv: list[str]
    env: dict[str, str]
    cwd: str


class Terminal(Channel):
    name = "terminal"

    def __init__(self) -> None:
        # We keep the program's end open too. Otherwise macOS may discard unread output on exit.
        self._ours, self.theirs = os.openpty()
        modes = termios.tcgetattr(self.theirs)
        modes[1] &= ~termios.OPOST  # no CR before each LF
        modes[3] &= ~termios.ECHO
        termios.tcsetattr(self.theirs, termios.TCSANOW, modes)
        termios.tcsetwinsize(self.theirs, (_ROWS, _COLUMNS))
        os.set_blocking(self._ours, False)

    def fileno(self) -> int:
        return self._ours

    def read(self) -> bytes:
        # A pty yields a few KB a read; gathering them keeps the index small.
        data = b""
        try:
            while len(data) < _GULP_BYTES and (chunk := os.read(self._ours, _GULP_BYTES)):
                data += chunk
        except OSError:  # nothing more for now, or macOS has revoked the ended program's terminal
            pass
        return data

    def type(self, text: str) -> dict[str, int]:
        """Send keys to the program. Returns how many bytes it has yet to read."""
        data = text.encode(errors="replace")
        is_by_line = termios.tcgetattr(self.theirs)[3] & termios.ICANON
        if is_by_line and max(map(len, data.split(b"\r"))) > _MAX_LINE_BYTES:
            raise DebuggerError(
                "too_large",
                f"A terminal takes lines of at most {_MAX_LINE_BYTES} bytes, so nothing was sent.",
                "Send shorter lines, or have the program read a file.",
            )
        for _ in Scope().within(_TYPING_S).polls(0.005):
            with contextlib.suppress(BlockingIOError):
                while data:
                    data = data[os.write(self._ours, data) :]
                unread = fcntl.ioctl(self.theirs, termios.FIONREAD, bytes(4))
                return {"unread": int.from_bytes(unread, sys.byteorder)}
        raise DebuggerError(
            "timeout",
            f"The program is not reading its input, so the last {len(data)} bytes were not sent.",
            "Check with logs that it is at a prompt.",
        )


class TerminalSource(CaptureSource[ProgramSpec]):
    owns_app = True
    probe_interval_s = 0.02
    _child: "subprocess.Popen[bytes]"

    def start(self) -> list[Channel]:
        terminal = Terminal()
        self.job.on("input", terminal.type)
        self._child = self.job.spawn(
            self.spec.argv,
            _STOP,
            env=UNATTENDED | self.spec.env | _swift_backtrace(self.spec.env),
            cwd=self.spec.cwd,
            stdin=terminal.theirs,
            stdout=terminal.theirs,
            stderr=terminal.theirs,
            preexec_fn=_take_terminal,
        )
        self.process = ProcessId.of(self._child.pid)
        return [terminal]

    def probe(self) -> Probe:
        # On macOS an attached debugger becomes the parent, and `poll` takes that for exit code 0.
        if psutil.MACOS and self.process and self.process.is_alive():
            return Probe("running")
        code = self._child.poll()
        if code is None:
            return Probe("running")
        return Probe("ended", signal=signal_name(-code)) if code < 0 else Probe("ended", code)

    def close(self) -> None:
        end_group(self._child.pid, _STOP)


class DebuggerPtySource(CaptureSource[ProgramSpec]):
    """A pty for a program that lldb starts. The debugger's job reports its start and exit."""

    owns_app = True
    probe_interval_s = 0.02
    _ending: Probe | None = None
    _missed_at: float | None = None

    def start(self) -> list[Channel]:
        terminal = Terminal()
        self.job.on("input", terminal.type)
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
        while not self._ending and time.monotonic() - self._missed_at < _EXIT_REPORT_S:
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


def _swift_backtrace(env: dict[str, str]) -> dict[str, str]:
    """Keep the user's own settings for Swift's backtracer, but for its prompt. The last wins."""
    theirs = env.get("SWIFT_BACKTRACE", os.environ.get("SWIFT_BACKTRACE"))
    return {"SWIFT_BACKTRACE": ",".join(filter(None, ("threads=crashed", theirs, _NO_PROMPT)))}


def _take_terminal() -> None:
    # With a controlling terminal the program gets SIGHUP if the supervisor is killed.
    fcntl.ioctl(0, termios.TIOCSCTTY, 0)
