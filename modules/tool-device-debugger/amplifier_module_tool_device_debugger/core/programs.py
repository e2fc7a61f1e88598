"""Starting outside programs. Every child gets its own session, so only we signal it."""

import contextlib
import os
import shutil
import subprocess
import tempfile
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from .errors import DebuggerError
from .processes import ProcessId, StopPolicy, end_process
from .scope import Scope, timed_out
from .text import is_ascii_only, one_line, tail
from .watchdog import program_watchdog

Argv = Sequence[str | Path]
_MAX_OUTPUT_BYTES = 256 * 2**20


def find_program(*names: str) -> str | None:
    """The first of these programs that is on PATH."""
    return next(filter(None, map(shutil.which, names)), None)


def spawn(
    argv: Argv, *, env: Mapping[str, str] | None = None, **popen: Any
) -> "subprocess.Popen[bytes]":
    """Start a child with `env` added to ours. stdin is empty by default, so prompts cannot hang."""
    popen.setdefault("stdin", subprocess.DEVNULL)
    try:
        return subprocess.Popen(
            [_for_system(str(word)) for word in argv],
            env={**os.environ, **{name: _for_system(text) for name, text in (env or {}).items()}},
            start_new_session=True,
            **popen,
        )
    except OSError as error:
        missing = isinstance(error, FileNotFoundError) and error.filename == str(argv[0])
        raise DebuggerError(
            "missing_tool" if missing else "tool_failed",
            f"Could not start {one_line(str(argv[0]))}: {error.strerror}.",
            "Check that it is installed, executable and built for this machine; "
            "doctor says what is missing.",
        ) from None


def _for_system(text: str) -> str:
    """Return text that reaches a child as UTF-8 where the locale has only ASCII."""
    return os.fsdecode(text.encode(errors="surrogateescape")) if is_ascii_only() else text


def reap_in_background(child: "subprocess.Popen[bytes]") -> threading.Event:
    """Collect the child when it ends, so that it leaves no zombie. The event says when."""
    ended = threading.Event()

    def reap() -> None:
        child.wait()
        ended.set()

    threading.Thread(target=reap, daemon=True).start()
    return ended


@dataclass(frozen=True)
class Completed:
    exit_code: int
    stdout_bytes: bytes
    stderr: str

    @property
    def stdout(self) -> str:
        return self.stdout_bytes.decode("utf-8", "replace")

    @property
    def output_tail(self) -> str:
        return tail(f"{self.stdout_bytes[-50_000:].decode('utf-8', 'replace')}\n{self.stderr}")


_Observer = Callable[[Argv, Completed | None], None]
_observers: list[_Observer] = []


@contextlib.contextmanager
def observing_programs(observer: _Observer) -> Iterator[None]:
    """Call `observer` after each `run_program`, with its result, or None if it was ended."""
    _observers.append(observer)
    try:
        yield
    finally:
        _observers.remove(observer)


def run_program(
    scope: Scope,
    argv: Argv,
    *,
    timeout_s: float,
    cwd: Path | None = None,
    env: Mapping[str, str] | None = None,
    stdin: bytes = b"",
    stop: StopPolicy | None = None,
) -> Completed:
    """Run a short-lived program to its end. Long work belongs in a job.

    On a timeout or cancellation the program is ended, and the error has its last `output`.
    It is also ended if this process is killed.
    """
    scope.check_cancelled()
    limit = scope.within(timeout_s)
    # Files, not pipes: a helper that the program leaves behind would hold a pipe open.
    with (
        tempfile.TemporaryFile() as out,
        tempfile.TemporaryFile() as err,
        contextlib.ExitStack() as running,
    ):
        watchdog = running.enter_context(program_watchdog(stop or StopPolicy()))
        child = spawn(
            argv,
            cwd=cwd,
            env={**(env or {}), **watchdog.env},
            stdin=subprocess.PIPE if stdin else subprocess.DEVNULL,
            stdout=out,
            stderr=err,
        )
        process = ProcessId.of(child.pid)
        watchdog.watch(process)
        ended = reap_in_background(child)
        if child.stdin:
            threading.Thread(target=feed, args=(child.stdin, stdin), daemon=True).start()
        try:
            while not ended.wait(min(0.05, limit.remaining_s)):
                limit.check_cancelled()
                if not limit.remaining_s:
                    output = Completed(0, _read_end(out), _read_end(err).decode("utf-8", "replace"))
                    doing = "running " + " ".join([Path(argv[0]).name, *map(str, argv[1:3])])
                    raise timed_out(one_line(doing)).with_evidence(
                        output=output.output_tail.strip()
                    )
        finally:
            if not ended.is_set():
                end_process(process, stop)
                _announce(argv, None)
            running.close()
        done = Completed(
            child.returncode, _read_all(out, argv), _read_all(err, argv).decode("utf-8", "replace")
        )
    _announce(argv, done)
    return done


def feed(pipe: IO[bytes], data: bytes) -> None:
    """Write a child's whole input and close the pipe. The child need not read it."""
    with contextlib.suppress(BrokenPipeError), pipe:
        pipe.write(data)


def _announce(argv: Argv, done: Completed | None) -> None:
    for observer in _observers:
        observer(argv, done)


def _read_end(file: IO[bytes]) -> bytes:
    size = os.fstat(file.fileno()).st_size
    return os.pread(file.fileno(), 50_000, max(0, size - 50_000))


def _read_all(file: IO[bytes], argv: Argv) -> bytes:
    size = os.fstat(file.fileno()).st_size
    if size > _MAX_OUTPUT_BYTES:
        raise DebuggerError(
            "too_large",
            f"{Path(argv[0]).name} printed more than {_MAX_OUTPUT_BYTES // 2**20} MB.",
            "Ask for less.",
        )
    return os.pread(file.fileno(), size, 0)
