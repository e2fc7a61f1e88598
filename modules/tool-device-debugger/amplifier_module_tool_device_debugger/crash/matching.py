"""The report of one captured app's death: by pid, target and time, and never an older one."""

import contextlib
import time

from ..capture.record import Capture
from ..core.call import Call
from ..core.errors import DebuggerError
from ..targets.abilities.crash_reports import CrashReports, ReportFile
from ..tools.reports.model import CrashReport, Sample
from .summary import read_reports

_POLL_S = 0.2
_REPORTING_S = 60  # some formats give the time of writing, not of the death


def await_report(
    call: Call, capture: Capture, reports: CrashReports, until: float
) -> tuple[ReportFile, CrashReport] | None:
    """Look at least once, and go on until the clock reads `until`."""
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
                if is_timely and report.is_fatal and _is_of(report, capture, reports):
                    return file, report
    return None


def reports_in(reports: CrashReports, file: ReportFile) -> list[CrashReport]:
    """Empty for the other diagnostics that share a folder with crashes."""
    path = reports.fetch(file)
    with contextlib.suppress(DebuggerError, OSError):
        parsed = read_reports(path)
        return [] if isinstance(parsed, Sample) else parsed
    return []


def pid_of(capture: Capture) -> int | None:
    return capture.process.pid if capture.process else None


def _is_of(report: CrashReport, capture: Capture, reports: CrashReports) -> bool:
    if pid := pid_of(capture):
        return report.pid == pid and reports.ran_here(report)
    bundle_id = capture.app.bundle_id
    return bool(bundle_id) and report.bundle_id == bundle_id and reports.ran_here(report)
