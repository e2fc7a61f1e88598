"""`log stream`, read from a pipe as a capture reads it."""

import os
import subprocess
import time
from dataclasses import dataclass

from ....core.log.format import Kind, Level
from ....core.processes import ProcessId, end_process
from ....core.programs import Completed, run_program, spawn
from ....targets.log_stream import STAMP_SLACK_S
from ....tools.unified_log import (
    BANNER,
    LogParser,
    Record,
    app_predicate,
    stored_records,
    stream_argv,
)
from ..assumptions import BrokenError, assumption, expect
from ..rig import BUNDLE_ID, NAME, Rig
from .output import start_probe
from .simctl import boot, install

_LINES = ("nslog", "debug", "error", "private")


@dataclass
class _StreamOutput:
    data: bytes = b""
    had_banner: bool = False

    def __post_init__(self) -> None:
        self._parser, self._rest = LogParser(), b""
        self.records: dict[str, Record] = {}  # the probe's, by the word after "probe"

    def drain(self, descriptor: int) -> "_StreamOutput":
        for _ in range(64):  # bounded, since a debug stream may never run dry
            try:
                chunk = os.read(descriptor, 2**16)
            except BlockingIOError:
                break
            self.data += chunk
            *lines, self._rest = (self._rest + chunk).split(b"\n")
            for record in map(self._parser.parse, lines):
                if isinstance(record, Record) and record.message.startswith("probe "):
                    self.records[record.message.split(" ")[1]] = record
        return self


def _record(rig: Rig, word: str) -> Record:
    heard: _StreamOutput = rig.seen["log"]
    if word not in heard.records:
        raise BrokenError(f"No such record came; those that did: {', '.join(heard.records)}.")
    return heard.records[word]


@assumption(install)
def stream(rig: Rig) -> str:
    """log stream flushes an app's records into a pipe, chosen by the app's folder name."""
    argv, heard = stream_argv(rig.udid, app_predicate(f"{NAME}.app")), _StreamOutput()
    child = spawn(argv, env=rig.call.tool_env, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    process = ProcessId.of(child.pid)
    assert child.stdout
    with child.stdout as pipe:
        try:
            os.set_blocking(pipe.fileno(), False)
            heard.had_banner = rig.eventually(lambda: BANNER in heard.drain(pipe.fileno()).data)
            start_probe(rig)
            rig.eventually(lambda: heard.drain(pipe.fileno()).records.keys() >= set(_LINES))
        finally:
            end_process(process)
            rig.transcript.program(argv, Completed(child.wait(), heard.data, ""))
    expect(heard.records, f"None of the app's records was among {len(heard.data)} bytes.")
    rig.seen["log"] = heard
    return f"{len(heard.records)} of the app's {len(_LINES)} records came."


@assumption(stream)
def banner(rig: Rig) -> str:
    """It prints its banner once it is listening, so a launch just after loses no line."""
    expect(rig.seen["log"].had_banner, "No banner came before the launch.")
    _record(rig, "nslog")
    return "The app's first record came."


@assumption(stream)
def fields(rig: Rig) -> str:
    """A record has its level, time, subsystem and category, and can be told as the app's own."""
    record = _record(rig, "error")
    found = (record.level, record.subsystem, record.category, record.kind)
    is_right = found == (Level.ERROR, BUNDLE_ID, "probe", Kind.APP) and record.time and record.pid
    expect(is_right, f"It was read as {record}.")
    return "All were read."


@assumption(stream)
def debug_level(rig: Rig) -> str:
    """--level debug delivers Logger.debug."""
    level = _record(rig, "debug").level
    expect(level is Level.DEBUG, f"It came as {level.name}.")
    return "It came as debug."


@assumption(stream)
def nslog(rig: Rig) -> str:
    """NSLog reaches the unified log, where its sender is Foundation."""
    record = _record(rig, "nslog")
    expect(record.is_nslog, f"Its sender is {record.sender_path}, in {record.subsystem!r}.")
    return "Its sender is Foundation."


@assumption(stream)
def private_values(rig: Rig) -> str:
    """A simulator does not redact private values."""
    message = _record(rig, "private").message
    expect(rig.token in message, f"It reads {message!r}.")
    return "The value is readable."


@assumption(stream)
def stored(rig: Rig) -> str:
    """log show has a streamed record too, at nearly the same time, so a drop can be counted."""
    streamed = _record(rig, "error")
    predicate, when = app_predicate(f"{NAME}.app"), streamed.time or time.time()

    def lags() -> list[float]:
        records = stored_records(rig.simctl, rig.udid, predicate, time.time() - when + 10)
        same = (r for r in records if (r.pid, r.level) == (streamed.pid, streamed.level))
        return [abs(record.time - when) for record in same if record.time]

    found = rig.eventually(lags, 1)
    expect(found, "It has no such record.")
    said = f"Their times are {min(found) * 1000:.0f} ms apart."
    expect(min(found) < STAMP_SLACK_S, said)
    return said


@assumption(boot)
def bad_predicate(rig: Rig) -> str:
    """A bad predicate ends it with exit code 64."""
    argv = stream_argv(rig.udid, "subsystem ==")
    done = run_program(rig.call.scope, argv, timeout_s=rig.options.wait_s, env=rig.call.tool_env)
    expect(done.exit_code == os.EX_USAGE, f"It exited with {done.exit_code}.")
    return "It did."
