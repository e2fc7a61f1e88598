"""A simulator's unified log as a channel."""

import os
import subprocess
from collections.abc import Callable, Iterable

from ...core.errors import DebuggerError
from ...core.jobs.supervisor import RunningJob
from ...core.log.format import MARKER_PREFIX, Kind
from ...core.programs import Completed
from ...core.text import one_line
from ...tools.simctl.failures import failure_of
from ...tools.unified_log import BANNER, LogParser, Loss, Record, stream_argv
from ..source import Channel, Entry

# The banner says that the stream is listening. Without one, it is taken to be after this long.
_BANNER_S = 10.0
_BAD_USAGE = 64


class LogStream(Channel):
    """`classify` says whose a record is, or None to leave it out."""

    name = "unified log"
    is_structured = True
    can_reconnect = True

    def __init__(
        self, job: RunningJob, udid: str, predicate: str, classify: Callable[[Record], Kind | None]
    ) -> None:
        self._job = job
        self._argv = stream_argv(udid, predicate)
        self._classify = classify
        self._child: subprocess.Popen[bytes] | None = None
        self._early = b""
        self._parser = LogParser()

    def reconnect(self) -> None:
        if self._child and self._child.stdout:
            self._child.stdout.close()
            self._child.terminate()
        self._child = child = self._job.spawn(
            self._argv, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
        )
        assert child.stdout
        os.set_blocking(child.stdout.fileno(), False)
        seen = b""
        for _ in self._job.scope.within(_BANNER_S).polls():
            data = self._receive()
            if data is None:
                raise _refusal(child.wait(_BANNER_S), seen)
            seen += data
            if BANNER in seen or b"\n{" in b"\n" + seen:
                break
        self._early = seen

    def fileno(self) -> int | None:
        pipe = self._child and self._child.stdout
        return pipe.fileno() if pipe and not pipe.closed and not self._early else None

    def read(self) -> bytes | None:
        early, self._early = self._early, b""
        return early or self._receive()

    def decode(self, line: bytes) -> Iterable[Entry]:
        record = self._parser.parse(line)
        if isinstance(record, Loss):
            return [
                Entry(f"{MARKER_PREFIX}gap: messages of the unified log were lost", kind=Kind.GAP)
            ]
        if record is None or (kind := self._classify(record)) is None:
            return []
        return [Entry(record.text, record.level, record.time, kind)]

    def _receive(self) -> bytes | None:
        if not self._child or not self._child.stdout:
            return None
        try:
            return os.read(self._child.stdout.fileno(), 2**16) or None
        except BlockingIOError:
            return b""


def _refusal(exit_code: int, output: bytes) -> DebuggerError:
    if exit_code == _BAD_USAGE:
        return DebuggerError(
            "invalid_input",
            f"The unified log refused the predicate: {one_line(output, 300)}",
            'Write it as `log help predicates` says, such as subsystem == "com.example.app".',
        )
    failure = failure_of("spawn", Completed(exit_code or 1, b"", output.decode(errors="replace")))
    assert failure
    return failure
