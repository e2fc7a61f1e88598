"""The hangs and metrics operations."""

import re
from dataclasses import dataclass

import psutil

from ..capture.capture import Capture
from ..capture.logs import check_cursor
from ..capture.lookup import require_capture
from ..capture.stop import is_app_running
from ..core.call import Call
from ..core.errors import DebuggerError
from ..core.models import Failure
from ..core.patterns import Pattern
from ..core.store import save_details
from ..core.text import counted, cut, one_line
from ..crash.diagnose import pid_of
from ..crash.frames import summarise_sample
from ..crash.models import (
    CpuUse,
    HangCluster,
    Hangs,
    HangsReply,
    MemoryUse,
    Metrics,
    MetricsReply,
    ProcessRequest,
)
from ..targets.abilities.apps import Meter, Reading, Sampler
from ..targets.choice import find_target
from ..targets.target import HOST_ID, Target
from ..targets.tiers import ability_of
from .app_state import brief_for

_WATCHDOG = r"0x8badf00d|watchdog (transgression|timeout|timed out|expired|fired|terminat|kill)"
_HANG = (
    r"\b(micro|fence )?hangs? (detected|risk|duration|of \d)|\bapp hang(ing|ed)?\b"
    r"|main (thread|run ?loop) (\w+ ){0,2}(blocked|stalled|hung|unresponsive)"
)
_DURATION = re.compile(r"(?<![\w.])(\d{1,9}(?:\.\d+)?) ?(ms|milliseconds?|s|secs?|seconds?)\b")
_VARYING = re.compile(r"0x[0-9a-f]+|\d+(\.\d+)?")
_MAX_CLUSTERS = 1000
_SLACK_S = 120


@dataclass(frozen=True)
class _Process:
    target: Target
    name: str
    pid: int | None  # None once it has ended
    capture: Capture | None = None


def hangs(call: Call, request: Hangs) -> HangsReply:
    process = _find_process(call, request)
    reply = HangsReply(summary="", pid=process.pid)
    sentences = []
    if capture := process.capture:
        reply.capture, reply.crash = capture.id, brief_for(call, capture)
        clusters, reply.cursor = _clusters(call, capture, request.since or 0)
        reply.clusters = clusters[: request.limit]
        total = counted(sum(cluster.count for cluster in clusters), "hang or watchdog message")
        kinds = f", of {counted(len(clusters), 'kind')}" if clusters else ""
        sentences.append(f"The log has {total}{kinds}")
        sentences += [] if process.pid else [capture.describe()]
    elif request.since is not None or not request.duration_s:
        raise DebuggerError(
            "invalid_input",
            "A pid has no log, so it can only be sampled.",
            "Leave out since and duration_s=0, or pass capture.",
        )
    if process.pid and request.duration_s:
        try:
            sentences.append(_sample(call, process, request, reply))
        except DebuggerError as error:
            if not capture or error.code == "cancelled":
                raise
            sentences.append("no sample could be taken")
            reply.warnings = [f"{error.message} {error.hint}"]
    reply.summary = "; ".join(sentences).removesuffix(".") + "."
    return reply


def metrics(call: Call, request: Metrics) -> MetricsReply:
    call = _with_time_to_measure(call, request)
    process = _find_process(call, request)
    capture = process.capture
    if not process.pid:
        assert capture
        raise DebuggerError(
            "not_ready",
            f"There is no process to measure: {capture.describe()}.",
            "Call restart, or pass pid.",
            crash=brief_for(call, capture),
        )
    meter = ability_of(call, process.target, Meter)
    readings, has_survived = meter.readings(process.pid, request.duration_s)
    span_s = round(readings[-1].at_s - readings[0].at_s, 2) if readings else 0
    reply = MetricsReply(
        summary="", capture=capture and capture.id, pid=process.pid, duration_s=span_s
    )
    parts = _add_figures(readings, meter, reply)
    if has_survived:
        reply.summary = f"Over {span_s:g} s, {process.name} used {' and '.join(parts)}."
        return reply
    reply.summary = f"{process.name} ended {span_s:g} s into the window."
    hint = "The figures cover the time before that."
    reply.error = Failure(code="not_ready", message=reply.summary, hint=hint)
    reply.crash = brief_for(call, capture.synced(call.scope)[0]) if capture else None
    return reply


def _with_time_to_measure(call: Call, request: Hangs | Metrics) -> Call:
    if request.timeout_s is None:
        return call.with_timeout(request.duration_s + _SLACK_S)
    if request.timeout_s <= request.duration_s:
        raise DebuggerError(
            "invalid_input", "timeout_s is within duration_s.", "Raise it, or leave it out."
        )
    return call


def _find_process(call: Call, request: ProcessRequest) -> _Process:
    if request.pid is None:
        capture = require_capture(call, request.capture, request.target).synced(call.scope)[0]
        pid = pid_of(capture) if is_app_running(call, capture) else None
        return _Process(capture.target, capture.app.name, pid, capture)
    if request.capture:
        raise DebuggerError("invalid_input", "pid does not go with capture.", "Pass one of them.")
    target = find_target(call, request.target or HOST_ID)
    if not target.traits.has_local_pids:
        return _Process(target, f"pid {request.pid}", request.pid)
    try:
        return _Process(target, one_line(psutil.Process(request.pid).name(), 60), request.pid)
    except psutil.Error:
        raise DebuggerError(
            "not_found", f"There is no process {request.pid}.", "status gives a captured app's pid."
        ) from None


def _sample(call: Call, process: _Process, request: Hangs, reply: HangsReply) -> str:
    assert process.pid
    call = _with_time_to_measure(call, request)
    sampler = ability_of(call, process.target, Sampler)
    sample, text = sampler.sample(process.pid, process.name, request.duration_s)
    stuck = summarise_sample(call, sample)
    reply.sample, reply.source, reply.warnings = stuck.sample, stuck.source, stuck.warnings
    reply.details = save_details(call.store, text)
    return stuck.sentence


def _clusters(call: Call, capture: Capture, since: int) -> tuple[list[HangCluster], int]:
    """Return the hang messages, grouped by all but their numbers, and the cursor."""
    clusters: dict[str, HangCluster] = {}
    redact = capture.redact
    with capture.job.log(call.scope) as log:
        cursor = log.count
        check_cursor(since, cursor)
        for line in log.lines(since, cursor, Pattern(f"(?i){_HANG}|{_WATCHDOG}")):
            text = line.text[:1000].lower()
            key = _VARYING.sub("#", text)
            if key not in clusters and len(clusters) >= _MAX_CLUSTERS:
                key = next(reversed(clusters))
            example = (line.number, cut(redact(line.text), 200))
            cluster = clusters.get(key) or HangCluster(
                kind="watchdog" if re.search(_WATCHDOG, text) else "hang",
                count=0,
                first_line=line.number,
                line=example,
            )
            clusters[key] = cluster
            cluster.count += 1
            found = _DURATION.search(text)
            seconds = float(found[1]) / (1000 if found[2].startswith("m") else 1) if found else None
            if (seconds or 0) >= (cluster.longest_s or 0):
                cluster.longest_s, cluster.line = seconds, example
    worst_first = sorted(
        clusters.values(), key=lambda c: (c.kind == "hang", -(c.longest_s or 0), -c.count)
    )
    return worst_first, cursor


def _add_figures(readings: list[Reading], meter: Meter, reply: MetricsReply) -> list[str]:
    parts = []
    if loads := [reading.cpu_percent for reading in readings if reading.cpu_percent is not None]:
        reply.cpu_percent = CpuUse(
            mean=round(sum(loads) / len(loads), 1), peak=round(max(loads), 1)
        )
        parts.append(f"{reply.cpu_percent.mean:g}% of one core")
    if sizes := [round(reading.memory_bytes / 2**20, 1) for reading in readings]:
        kind, growth = meter.memory_kind, sizes[-1] - sizes[0]
        reply.memory_mb = MemoryUse(kind=kind, start=sizes[0], end=sizes[-1], peak=max(sizes))
        reply.threads = readings[-1].threads
        parts.append(f"{sizes[-1]:g} MB of memory ({growth:+.1f} MB)")
    return parts
