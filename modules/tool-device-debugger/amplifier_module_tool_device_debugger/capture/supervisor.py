"""A capture's supervisor: it copies each channel into the log and watches the app."""

import contextlib
import select
import shutil
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from ..core.errors import as_debugger_error
from ..core.jobs.supervisor import RunningJob
from ..core.log.format import Kind
from ..core.log.writer import OPEN_LINE_S, LineFeeder, LogWriter
from ..core.processes import end_with_descendants
from ..core.scope import Scope
from ..targets.source import CaptureSource, Channel, Probe
from .state import AppRun, CaptureState, ExitStatus
from .tree import ProcessTree

_WAIT_S = 0.1
_POLL_S = 0.02
_FIRST_RETRY_S, _LAST_RETRY_S = 0.2, 5.0
# More than any kernel buffer holds, and a bound for an app that never stops writing.
_DRAIN_BYTES = 2**20
_MAX_ENTRY_BYTES = 4 * 2**20

_TICK_S = 0.02
_FOLLOW_INTERVAL_S = 1.0
_EARLIER_KEPT = 50
_FULL_DISK_BYTES = 64 * 1024
_FULL_DISK = "the disk is full, so the app's output may be lost"


@dataclass(frozen=True)
class CaptureSpec:
    source: type[CaptureSource[Any]]
    source_spec: object  # `SourcePlan` has checked that it is what this source takes
    quiet_s: float  # a silence this long is mentioned in the log


def run_capture(job: RunningJob, spec: CaptureSpec) -> dict[str, Any]:
    job.wind_down_s = 3.5
    recorder = _LogRecorder(job, spec)
    job.on("sync", recorder.sync)
    job.on("stop_recording", recorder.stop_recording)
    job.on("expect_end", recorder.expect_end)
    job.on("expect_relaunch", recorder.expect_relaunch)
    job.on("mark_gap", lambda text: job.log.mark(f"gap: {text}", Kind.GAP))
    job.started()
    recorder.run()
    return {}


class _Pump:
    """Copies one channel's output into the log, and reconnects the channel when it drops."""

    def __init__(self, channel: Channel, log: LogWriter, on_output: Callable[[], None]) -> None:
        self._on_output = on_output
        self._channel = channel
        self._log = log
        self._feeder = LineFeeder(log)
        self._undecoded = b""
        self._lock = threading.Lock()
        self._ended = threading.Event()
        self.is_recording = True
        self.down: str | None = None  # why nothing is coming through
        threading.Thread(target=self._run, daemon=True).start()

    def drain(self) -> None:
        """Put on disk every whole line that the app has written up to now."""
        with self._lock:
            self._move_waiting()

    def finish_line(self) -> None:
        """Wait briefly for a half-written line to end, then end it if it has not."""
        with self._lock:
            line_ends = self._feeder.line_ends
            for _ in Scope().within(OPEN_LINE_S).polls(0.005):
                self._move_waiting()
                if not self._feeder.is_open or self._feeder.line_ends != line_ends:
                    return
            self._feeder.close_line()

    def stop_recording(self) -> None:
        """Stop writing to the log, but keep reading: the app would block on a full terminal."""
        with self._lock:
            self._move_waiting()
            self._feeder.close_line()
            self.is_recording = False

    def end(self) -> None:
        self._ended.set()
        self.stop_recording()

    def _run(self) -> None:
        moved = 0
        while not self._ended.is_set():
            if self.down:
                self._reconnect()
            if not moved:
                self._wait()
            with self._lock:
                moved = self._move()
                self._feeder.close_line(OPEN_LINE_S)
            if moved:
                time.sleep(0)  # lets a waiting `drain` take the lock

    def _wait(self) -> None:
        descriptor = None if self.down else self._channel.fileno()
        if descriptor is None:
            self._ended.wait(_POLL_S)
        elif select.select([descriptor], [], [], _WAIT_S)[0]:
            self._on_output()

    def _move_waiting(self) -> None:
        total = 0
        while total < _DRAIN_BYTES and (moved := self._move()):
            total += moved

    def _move(self) -> int:
        if self.down:
            return 0
        try:
            data = self._channel.read()
            if data and self.is_recording:
                self._record(data)
        except Exception as error:  # a pump that died in silence would make `no_log` pass
            self._drop(f"failed ({as_debugger_error(error).message})")
            return 0
        if data is None:
            self._drop("dropped")
        return len(data or b"")

    def _record(self, data: bytes) -> None:
        if not self._channel.is_structured:
            self._feeder.feed(data)
            return
        *lines, self._undecoded = (self._undecoded + data).split(b"\n")
        if len(self._undecoded) > _MAX_ENTRY_BYTES:
            lines, self._undecoded = [*lines, self._undecoded], b""
        for line in lines:
            for entry in self._channel.decode(line):
                text = entry.text.removesuffix("\n").encode(errors="replace") + b"\n"
                self._log.append(text, entry.kind, entry.level, entry.time)

    def _drop(self, how: str) -> None:
        self._feeder.close_line()
        self._undecoded = b""
        self.down = f"the {self._channel.name} channel {how}"
        if self.is_recording and not self._ended.is_set():
            self._log.mark(f"gap: {self.down}", Kind.GAP)

    def _reconnect(self) -> None:
        if not self._channel.can_reconnect:
            self._ended.wait()
        delay_s = _FIRST_RETRY_S
        while not self._ended.wait(delay_s):
            try:
                self._channel.reconnect()
            except Exception:  # whatever the reason, the gap is already marked
                delay_s = min(delay_s * 2, _LAST_RETRY_S)
                continue
            with self._lock:
                self._log.mark(f"end of gap: the {self._channel.name} channel is back", Kind.GAP)
                self.down = None
            return


class _LogRecorder:
    def __init__(self, job: RunningJob, spec: CaptureSpec) -> None:
        self._job = job
        self._source = source = spec.source(job, spec.source_spec)
        self._quiet_s = spec.quiet_s
        self._lock = threading.RLock()
        self._state = CaptureState()
        self._end_reason: str | None = None
        self._is_over = False
        self._ending: ExitStatus | None = None  # set while the app is down and may come back
        self._follow_until = 0.0
        self._command_until = 0.0
        self._quiet_since = time.monotonic()
        self._seen_count = 0
        self._is_disk_full = False
        self._tree: ProcessTree | None = None
        self._pumps = [_Pump(channel, job.log, self._on_output) for channel in source.start()]
        self._publish(replace(self._state, status="running"))

    def run(self) -> None:
        probe_at = 0.0
        while not self._is_over and not self._job.scope.is_cancelled():
            if time.monotonic() >= probe_at:
                self._watch()
                interval_s = _FOLLOW_INTERVAL_S if self._ending else self._source.probe_interval_s
                probe_at = time.monotonic() + interval_s
            time.sleep(_TICK_S)
        with self._lock:
            if not self._is_over:
                self._detach()

    def sync(self, finish_lines: bool = False) -> dict[str, Any]:
        """Write all output so far to disk. Returns the current facts and the line count."""
        with self._lock:
            if not self._is_over:
                self._watch_tree(is_urgent=True)  # first, so that an exit has its last lines
                for pump in self._pumps:
                    pump.drain()
                    if finish_lines:
                        pump.finish_line()
                self._watch()
            return {"facts": self._state.to_json(), "count": self._job.log.count}

    def stop_recording(self) -> None:
        with self._lock:
            self.sync()
            if self._is_over:
                return
            if not self._source.owns_app:
                self._detach()
                return
            for pump in self._pumps:
                pump.stop_recording()
            self._job.log.finish()
            self._publish(replace(self._state, status="stopped"))

    def expect_end(self, reason: str | None) -> None:
        """Note that we are about to end the app, so it is no crash. None cancels this."""
        with self._lock:
            self._watch()  # a crash that came first is still a crash
            self._watch_tree(is_urgent=True)
            self._end_reason = reason

    def expect_relaunch(self, seconds: float) -> None:
        """Allow for a command that may restart the app within `seconds`. 0 means it has ended."""
        with self._lock:
            if not seconds:
                self._watch()
            self._command_until = time.monotonic() + seconds

    def _watch(self) -> None:
        with self._lock:
            if self._is_over:
                return
            self._watch_disk()
            self._watch_tree()
            if not self._ending and (probe := self._source.probe()).status == "ended":
                self._watch_tree(is_urgent=True)
                # Its last lines must be stamped before its end, or they count as the next run's.
                self._drain()
                for pump in self._pumps if self._source.follow_s else ():
                    pump.finish_line()  # or one with no newline would come after the crash summary
                self._ending = self._ending_from(probe)
                time.sleep(self._source.linger_s)
                follow_s = 0 if self._end_reason else self._source.follow_s
                self._follow_until = time.monotonic() + follow_s
            if self._ending:
                self._follow_or_finish()
                return
            is_out_of_sight = probe.status == "unknown" and bool(self._source.process)
            self._publish(replace(self._state, is_out_of_sight=is_out_of_sight))
            if self._state.status == "running":
                self._mention_silence()

    def _watch_tree(self, is_urgent: bool = False) -> None:
        root = self._source.process
        if self._is_over or not (self._source.owns_app and root):
            return
        self._tree = self._tree or ProcessTree(root, self._job.id)
        if not self._tree.look(is_urgent):
            return
        tree, stored = self._tree.state(), self._state.tree
        if stored and self._end_reason:  # these exits are our doing
            tree = replace(tree, exits=stored.exits)
        if stored and not is_urgent:  # a loop in a script would otherwise keep the disk busy
            tree = replace(tree, missed_at=stored.missed_at)
        self._publish(replace(self._state, tree=tree))

    def _on_output(self) -> None:
        if self._tree:
            self._tree.glance()

    def _drain(self) -> None:
        for pump in self._pumps:
            pump.drain()

    def _watch_disk(self) -> None:
        """Mark a gap while the disk is full: output that comes through a file is lost silently."""
        log = self._job.log
        log.resume()
        if self._source.owns_app:
            return
        with contextlib.suppress(OSError):
            is_full = shutil.disk_usage(self._job.folder).free < _FULL_DISK_BYTES
            if is_full != self._is_disk_full:
                text = f"gap: {_FULL_DISK}" if is_full else "end of gap: the disk has room again"
                log.mark(text, Kind.GAP)
            self._is_disk_full = is_full

    def _follow_or_finish(self) -> None:
        source, ended = self._source, self._state.process
        if not source.follow_s or time.monotonic() >= max(self._follow_until, self._command_until):
            source.close()
            self._finish()
            return
        self._drain()
        if not source.follow():
            self._publish(replace(self._state, status="exited", ending=self._ending))
            return
        run = AppRun(ended, self._ending, time.monotonic() < self._command_until)
        earlier = (*self._state.earlier, run)[-_EARLIER_KEPT:]
        self._ending = self._end_reason = None
        now = f" as pid {source.process.pid}" if source.process else ""
        self._job.log.mark(f"the app ended and was started again{now}; following it")
        self._publish(replace(self._state, status="running", ending=None, earlier=earlier))

    def _detach(self) -> None:
        """End the capture while the app may still be running."""
        self._end_reason = self._end_reason or "its capture's lease ended"
        self._watch_tree(is_urgent=True)
        self._source.close()
        if self._source.owns_app and (probe := self._source.probe()).status == "ended":
            self._ending = self._ending_from(probe)
        self._finish()

    def _finish(self) -> None:
        self._is_over = True
        # An app that ends by itself may mean to leave a daemon behind. `terminate` still ends that.
        if self._end_reason and self._state.tree:
            end_with_descendants([each.process for each in self._state.tree.detached])
        for pump in self._pumps:
            pump.end()
        self._job.log.finish()
        self._publish(
            replace(
                self._state, status="exited" if self._ending else "stopped", ending=self._ending
            )
        )

    def _ending_from(self, probe: Probe) -> ExitStatus:
        return ExitStatus(probe.exit_code, probe.signal, time.time(), self._end_reason)

    def _mention_silence(self) -> None:
        log, quiet_s = self._job.log, self._quiet_s
        if log.count != self._seen_count:
            self._seen_count, self._quiet_since = log.count, time.monotonic()
        elif time.monotonic() - self._quiet_since >= quiet_s and not self._state.degraded:
            log.mark(f"no output for {quiet_s:g} s; still listening")
            self._seen_count += 1
            self._quiet_since = float("inf")

    def _publish(self, state: CaptureState) -> None:
        """Add what the source and the log know to this state, and store it if it has changed."""
        source, degraded = self._source, state.degraded
        losing = self._job.log.losing or (_FULL_DISK if self._is_disk_full else None)
        if not self._is_over:
            reasons = (source.degraded, losing, *(p.down for p in self._pumps))
            degraded = next(filter(None, reasons), None)
        elif losing:  # the log may have had no room to say so
            degraded = losing
        state = replace(state, process=source.process, terminal=source.terminal, degraded=degraded)
        if state != self._state:
            self._state = state
            self._job.publish(state)
