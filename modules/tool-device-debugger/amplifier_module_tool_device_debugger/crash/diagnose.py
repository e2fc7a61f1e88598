"""Working out why a captured app died, and finding the report of that death."""

import contextlib
import math
import time
from collections.abc import Callable
from pathlib import Path

from ..capture.capture import Capture, load_finding, save_finding
from ..capture.state import ExitStatus
from ..core.call import Call
from ..core.errors import DebuggerError
from ..core.log.format import Kind, Level
from ..core.log.reader import Line
from ..core.text import cut
from ..targets.abilities.apps import CrashReports, ReportFile
from ..targets.tiers import ability_of
from ..tools.console.model import REACH, RuntimeReport
from ..tools.console.reader import last_words
from ..tools.reports.model import CrashReport, Sample
from .frames import short, shown, top_and
from .issues import add_stack
from .meanings import meaning_of_signal
from .models import CrashSummary, Death
from .summary import how_it_died, read_reports, summarise, symbolicated

_POLL_S = 0.2
_REPORTING_S = 60  # some formats give the time of writing, not of the death
_LAST_LINES = 5
_READ_LINES = 3 * REACH  # a crash handler may dump memory after its report
_LAST_WORDS_S = 30  # a fatal message any older did not end the app
_LATE_REPORT_S = 120
_WORKING_S = 20
_UNREPORTED_SIGNALS = ("SIGKILL", "SIGPIPE", "SIGALRM", "SIGUSR1", "SIGUSR2")


def diagnose_exit(call: Call, capture: Capture, ending: ExitStatus) -> CrashSummary | None:
    """Return the crash summary for an exit, or None if it was no crash. The result is stored."""
    stored = load_finding(capture.job.folder, ending.time)
    earlier = CrashSummary.model_validate(stored["brief"]) if stored.get("brief") else None
    if stored.get("is_final"):
        return earlier
    call = call.with_scope(call.scope.renewed(_WORKING_S))
    found, may_come = _look_for_report(call, capture, ending)
    call = call.with_scope(call.scope.renewed(_WORKING_S))
    crash = earlier if stored and not found else _crash_summary(call, capture, ending, found)
    stated = crash and crash.model_dump(mode="json", exclude_defaults=True)
    save_finding(capture.job.folder, ending.time, stated, is_final=not may_come)
    return crash


def report_may_come(capture: Capture) -> bool:
    """Whether the app's end is unexplained so far, and the system may still write a report."""
    stored = load_finding(capture.job.folder, capture.ending.time) if capture.ending else {}
    return bool(stored) and not stored.get("brief") and not stored.get("is_final")


def reports_in(reports: CrashReports, file: ReportFile) -> list[CrashReport]:
    """Parse the crashes in a file. Other diagnostics in the same folder give an empty list."""
    path = reports.fetch(file)
    with contextlib.suppress(DebuggerError, OSError):
        parsed = read_reports(path)
        return [] if isinstance(parsed, Sample) else parsed
    return []


def pid_of(capture: Capture) -> int | None:
    return capture.process.pid if capture.process else None


def _look_for_report(
    call: Call, capture: Capture, ending: ExitStatus
) -> tuple[tuple[ReportFile, CrashReport] | None, bool]:
    """Find this crash's report. Returns it, if found, and whether one may still be written.

    The wait is timed from the app's exit, so later calls do not wait again.
    """
    if ending.exit_code is not None:
        return None, False
    try:
        reports = ability_of(call, capture.target, CrashReports)
        if not reports.arrival_s:
            return None, False
        wait_s = 0 if ending.signal in _UNREPORTED_SIGNALS else reports.arrival_s
        if not ending.is_abnormal and not _crash_summary(call, capture, ending, None):
            wait_s = reports.late_arrival_s
        died = min(ending.time, time.time())  # the clock may have been set back since
        if found := _await_report(call, capture, reports, died + wait_s):
            return found, False
    except (DebuggerError, OSError):  # an unplugged phone, say: the rest of the summary still holds
        call.scope.check_cancelled()
    return None, time.time() < ending.time + _LATE_REPORT_S


def _await_report(
    call: Call, capture: Capture, reports: CrashReports, until: float
) -> tuple[ReportFile, CrashReport] | None:
    """Poll for this crash's report, matched by pid, target and time, until `until`."""
    assert capture.ending
    earliest = capture.meta.created - reports.clock_slack_s
    latest = capture.ending.time + reports.clock_slack_s + _REPORTING_S
    # With no pid to go by, only the time tells this death from the one before it.
    ends = [run.ending.time for run in capture.earlier_runs() if run.ending]
    since = max([capture.meta.created - 1, *(end for end in ends if end < capture.ending.time)])
    began = earliest if pid_of(capture) else since
    seen: set[ReportFile] = set()
    for _ in call.scope.renewed(until - time.time()).polls(_POLL_S):
        for file in reports.files():
            if file in seen or file.time < earliest:
                continue
            deaths = reports_in(reports, file)
            if deaths and not deaths[0].is_truncated:  # otherwise it may still be being written
                seen.add(file)
            elif time.time() < until:
                continue
            for report in deaths:
                is_timely = report.time and began <= report.time.timestamp() <= latest
                if is_timely and report.is_fatal and _is_report_of(report, capture, reports):
                    return file, report
    return None


def _is_report_of(report: CrashReport, capture: Capture, reports: CrashReports) -> bool:
    if pid := pid_of(capture):
        return report.pid == pid and reports.ran_here(report)
    bundle_id = capture.app.bundle_id
    return bool(bundle_id) and report.bundle_id == bundle_id and reports.ran_here(report)


def _crash_summary(
    call: Call, capture: Capture, ending: ExitStatus, found: tuple[ReportFile, CrashReport] | None
) -> CrashSummary | None:
    redact = capture.redact
    with capture.job.log() as log:
        lines = log.last(_READ_LINES, keep=_lines_of_run(capture, ending))
    recent = [line for line in lines if line.time >= lines[-1].time - _LAST_WORDS_S]
    words = last_words([line.text for line in recent], ending.signal is not None)
    if words and recent[words.position].time < ending.time - _LAST_WORDS_S:
        words = None
    if not (ending.is_abnormal or found or words):
        return None
    crash = CrashSummary(
        process=capture.app.name,
        reason=ending.describe() if ending.is_abnormal else "crashed, going by its last lines",
        signal=ending.signal,
        exit_code=ending.exit_code,
        meaning=meaning_of_signal(ending.signal),
    )
    if found:
        report, warnings = symbolicated(call, found[1], beside=_build_folder(capture))
        summary = summarise(call, report, warnings, redact)
        stated = {name: getattr(summary, name) for name in Death.model_fields if name != "process"}
        crash = crash.model_copy(update={k: v for k, v in stated.items() if v is not None})
        crash.message, crash.report = summary.reason, found[0].name
        crash.reason = crash.reason if ending.is_abnormal else how_it_died(report)
    if words:
        _add_words(call, capture, crash, words)
    # Stop at the report's head: the stack after it is already in the summary.
    last = lines[: lines.index(recent[words.head]) + 1][-3:] if words else lines[-_LAST_LINES:]
    crash.last_lines = [(line.number, cut(redact(line.text), 160)) for line in last]
    return crash


def _lines_of_run(capture: Capture, ending: ExitStatus) -> Callable[[Line], bool]:
    """Return a filter for the lines of one run, since a capture can span relaunches."""
    ends = [run.ending.time for run in capture.refreshed().earlier_runs() if run.ending]
    began = max((end for end in ends if end < ending.time), default=0.0)
    ended = ending.time if ending.time in ends else math.inf

    def keep(line: Line) -> bool:
        is_alarm = line.kind is Kind.SYSTEM and line.level >= Level.ERROR
        return (line.kind is Kind.APP or is_alarm) and began < line.time <= ended

    return keep


def _build_folder(capture: Capture) -> Path | None:
    return Path(capture.app.path).parent if capture.app.path else None


def _add_words(call: Call, capture: Capture, crash: CrashSummary, words: RuntimeReport) -> None:
    """Add the log's fatal message. A phone's report lacks Swift's and an exception's reason."""
    crash.message = short(capture.redact(words.message), 300)
    crash.meaning = words.meaning or crash.meaning
    has_frames = bool(crash.frames)
    add_stack(call.project, words, crash)
    if not has_frames and crash.first_app_frame is None:
        names = (capture.app.name, f"{capture.app.name}.debug.dylib")
        if own := next((f for f in words.frames if f.image and f.image.name in names), None):
            crash.frames = [shown(call.project, frame) for frame in top_and(words.frames, 4, own)]
            crash.first_app_frame = own.index
