"""Watchdogs end a process's children when it is killed and can run no code of its own.

A watchdog is a shell that reads a pipe, so it costs next to nothing until its owner's death closes
that pipe. Only then does it become Python, which can tell a child from a process that reused its
pid. Each supervisor has one for all its children, and each short-lived program has its own.
"""

import contextlib
import json
import os
import secrets
import subprocess
import sys
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass
from pathlib import Path

import psutil

from .errors import DebuggerError
from .jobs.meta import Child
from .processes import ProcessId, StopPolicy, end_family, has_family
from .text import is_ascii_only

NAME = "device-debugger-watchdog"
_PACKAGE_PARENT = str(Path(__file__).parents[2])
_TOKEN_VARIABLE = "_DEVICE_DEBUGGER_WATCHDOG"
# Each input line lists all the children. meta.json is not used, as it may be damaged or deleted.
_SCRIPT = 'last="[]"; while read -r line; do last=$line; done; exec "$@" "$last"'


def main_argv(main: Callable[[], object], *arguments: str | Path) -> list[str | Path]:
    """Return the command line that runs one of our functions in a new Python process."""
    # Amplifier may have found the package through sys.path alone, which a child does not inherit.
    boot = (
        "import gc, sys; sys.argv[1] in sys.path or sys.path.insert(0, sys.argv[1]); "
        # Importing makes no garbage, so collecting would only delay the start.
        f"gc.disable(); from {main.__module__} import {main.__name__} as main; "
        "gc.freeze(); gc.enable(); main()"
    )
    # As a flag and not a variable, so that the app does not inherit it.
    encoding = ["-X", "utf8"] if is_ascii_only() or sys.flags.utf8_mode else []
    return [sys.executable, *encoding, "-P", "-c", boot, _PACKAGE_PARENT, *arguments]


class _WatchdogShell:
    """Runs `main` if this process dies. Its argv ends with `arguments` and the list of children."""

    def __init__(self, main: Callable[[], None], *arguments: str | Path) -> None:
        self._argv = ["/bin/sh", "-c", _SCRIPT, NAME, *main_argv(main, *arguments)]
        # Keep the reading end open, so that a write after the shell has died causes no SIGPIPE.
        self._reading, self._writing = os.pipe()
        self._process: subprocess.Popen[bytes] | None = None

    @property
    def is_running(self) -> bool:
        return self._process is not None and self._process.poll() is None

    def start(self) -> None:
        try:
            self._process = subprocess.Popen(
                self._argv,
                stdin=self._reading,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                cwd="/",
                start_new_session=True,
            )
        except OSError as error:
            raise DebuggerError(
                "tool_failed",
                f"Could not start /bin/sh: {error.strerror}.",
                "The machine may be out of processes or memory; end some programs and try again.",
            ) from None

    def tell(self, children: list[Child]) -> None:
        os.write(self._writing, json.dumps([asdict(child) for child in children]).encode() + b"\n")

    def dismiss(self) -> None:
        if self._process:
            self._process.kill()
            self._process.wait()

    def close(self) -> None:
        self.dismiss()  # first, or the end of its input would set it off
        os.close(self._reading)
        os.close(self._writing)


class JobWatchdog:
    """Watches all the children of a supervisor. Only one thread at a time may change it."""

    def __init__(self, folder: Path) -> None:
        self._shell = _WatchdogShell(clean_up_job, folder)
        self._children: list[Child] = []

    def enlisting(self, stop: StopPolicy, then: Callable[[], None] | None) -> Callable[[], None]:
        """Return a function with which a child announces itself, between fork and exec.

        The child holds the pipe open until then, so it is listed whenever the supervisor dies.
        """
        self._keep_running()

        def enlist() -> None:
            self._shell.tell([*self._children, Child(ProcessId.current(), stop)])
            if then:
                then()

        return enlist

    def add(self, child: Child) -> None:
        self._children.append(child)
        self._shell.tell(self._children)
        self.review()

    def review(self) -> None:
        """Replace a shell that was killed, and forget the pids that could now be reused."""
        present = [child for child in self._children if has_family(child.process, child.stop)]
        if present != self._children:
            self._children = present
            self._shell.tell(present)
        if present:
            with contextlib.suppress(DebuggerError):  # no room for a process: try again next time
                self._keep_running()

    def end(self, pid: int) -> None:
        """End a child now, with whatever it has left behind."""
        for child in self._children:
            if child.process.pid == pid:
                end_family(child.process, child.stop)

    def dismiss(self) -> None:
        self._shell.dismiss()

    def _keep_running(self) -> None:
        if not self._shell.is_running:
            self._shell.tell(self._children)
            self._shell.start()


def clean_up_job() -> None:
    """End the children of a supervisor that has died, and record its job as lost."""
    from .jobs.job import Job  # here, because only a watchdog that has gone off needs these
    from .store import Store

    folder = Path(sys.argv[-2])
    Job(Store(folder.parents[1]), folder).clean_up(_listed_children())


@dataclass(frozen=True)
class ProgramWatchdog:
    """Watches one program, which must be started with `env` and lead its own session."""

    env: dict[str, str]
    _shell: _WatchdogShell
    _stop: StopPolicy

    def watch(self, process: ProcessId) -> None:
        self._shell.tell([Child(process, self._stop)])


@contextlib.contextmanager
def program_watchdog(stop: StopPolicy) -> Iterator[ProgramWatchdog]:
    """Provide a watchdog for a short-lived program. Leave the block as soon as it has ended.

    The caller may have other threads, so the program cannot safely announce itself after the fork.
    If the caller dies before `watch`, the program is found by a token in its environment.
    """
    token = secrets.token_hex(8)
    with contextlib.closing(_WatchdogShell(end_program, token, json.dumps(asdict(stop)))) as shell:
        shell.start()
        yield ProgramWatchdog({_TOKEN_VARIABLE: token}, shell, stop)


def end_program() -> None:
    """End the short-lived program of a caller that has died."""
    token, stop = sys.argv[-3], StopPolicy(**json.loads(sys.argv[-2]))
    if listed := _listed_children():
        end_family(listed[0].process, stop)
    elif leader := _leader_with(token):
        end_family(leader, stop)


def _listed_children() -> list[Child]:
    return [Child.from_json(child) for child in json.loads(sys.argv[-1])]


def _leader_with(token: str) -> ProcessId | None:
    for pid in filter(None, psutil.pids()):
        with contextlib.suppress(OSError, psutil.Error):
            is_leader = os.getsid(pid) == pid
            if is_leader and psutil.Process(pid).environ().get(_TOKEN_VARIABLE) == token:
                return ProcessId.of(pid)
    return None
