"""A capture's supervisor: it pumps the channels and watches the app."""

import pkgutil
import threading
import time
from typing import Any

from ..core.jobs.supervisor import RunningJob
from ..targets.source import Probe, Source
from .pump import Pump

_TICK_S = 0.02


class Recorder:
    def __init__(self, job: RunningJob, source: Source) -> None:
        self._job = job
        self._source = source
        self._lock = threading.RLock()
        self._facts: dict[str, Any] = {}
        self._end_reason: str | None = None
        self._is_over = False
        self._quiet_since = time.monotonic()
        self._seen_count = 0
        self._pumps = [Pump(channel, job.log) for channel in source.start()]
        self._publish(status="running")

    def run(self) -> None:
        probe_at = 0.0
        while not self._is_over and not self._job.scope.is_cancelled():
            if time.monotonic() >= probe_at:
                self._watch()
                probe_at = time.monotonic() + self._source.probe_interval_s
            time.sleep(_TICK_S)
        with self._lock:
            if not self._is_over:
                self._leave()

    def sync(self) -> dict[str, Any]:
        """Everything up to now is on disk when this returns, and the facts are current."""
        with self._lock:
            if not self._is_over:
                for pump in self._pumps:
                    pump.drain()
                self._watch()
            return {"facts": self._facts, "count": self._job.log.count}

    def stop_recording(self) -> None:
        with self._lock:
            self.sync()
            if self._is_over:
                return
            if not self._source.owns_app:
                self._leave()
                return
            # The pumps go on reading, or the program would block on a full terminal.
            for pump in self._pumps:
                pump.is_recording = False
            self._job.log.finish()
            self._publish(status="stopped")

    def expect_end(self, reason: str | None) -> None:
        """We are about to end the app, so its end is no crash. None takes that back."""
        with self._lock:
            self._watch()  # a crash that came first is still a crash
            self._end_reason = reason

    def _watch(self) -> None:
        with self._lock:
            if self._is_over:
                return
            probe = self._source.probe()
            if probe.status == "ended":
                time.sleep(self._source.linger_s)
                self._source.close()
                self._finish(probe)
                return
            self._publish()
            if self._facts["status"] == "running":
                self._mention_silence()

    def _leave(self) -> None:
        """End the capture while the app may still be running."""
        self._end_reason = self._end_reason or "its capture's lease ended"
        self._source.close()
        self._finish(self._source.probe() if self._source.owns_app else Probe("unknown"))

    def _finish(self, probe: Probe) -> None:
        self._is_over = True
        for pump in self._pumps:
            pump.end()
        self._job.log.finish()
        if probe.status != "ended":
            self._publish(status="stopped")
            return
        ending = {
            "exit_code": probe.exit_code,
            "signal": probe.signal,
            "time": time.time(),
            "reason": self._end_reason,
        }
        self._publish(status="exited", ending=ending)

    def _mention_silence(self) -> None:
        log, quiet_s = self._job.log, self._job.spec["quiet_s"]
        if log.count != self._seen_count:
            self._seen_count, self._quiet_since = log.count, time.monotonic()
        elif time.monotonic() - self._quiet_since >= quiet_s and not self._facts["degraded"]:
            log.mark(f"no output for {quiet_s:g} s; still listening")
            self._seen_count += 1
            self._quiet_since = float("inf")

    def _publish(self, **facts: Any) -> None:
        source = self._source
        facts["process"] = source.process and source.process.to_json()
        if not self._is_over:
            reasons = (source.degraded, self._job.log.losing, *(p.down for p in self._pumps))
            facts["degraded"] = next(filter(None, reasons), None)
        if self._facts | facts != self._facts:
            self._facts = self._facts | facts
            self._job.note(**facts)


def work(job: RunningJob) -> dict[str, Any]:
    job.wind_down_s = 3.5
    source = pkgutil.resolve_name(job.spec["source"])(job, job.spec["source_spec"])
    recorder = Recorder(job, source)
    job.on("sync", recorder.sync)
    job.on("stop_recording", recorder.stop_recording)
    job.on("expect_end", recorder.expect_end)
    job.started()
    recorder.run()
    return {}
