"""The crashes and crash_delete operations: choosing among a target's reports."""

import time
from collections.abc import Iterator
from dataclasses import dataclass

from ..capture.lookup import nearby_captures, require_capture
from ..core.call import Call
from ..core.errors import DebuggerError
from ..core.text import counted, one_line
from ..crash.diagnose import reports_in
from ..crash.frames import place_of, short
from ..crash.meanings import cause_of
from ..crash.models import (
    CrashDelete,
    CrashDeleteReply,
    Crashes,
    CrashesReply,
    CrashGroup,
    ReportChoice,
)
from ..crash.summary import blamed_frame, explain_reports, read_reports, symbols_path
from ..targets.abilities.apps import CrashReports, ReportFile
from ..targets.choice import find_target
from ..targets.target import HOST_ID
from ..targets.tiers import ability_of
from ..tools.reports.model import CrashReport
from .app_state import brief_for

_MAX_LISTED = 300
_DAY_S = 24 * 3600
_SIGNATURE_FRAMES = 3


@dataclass(frozen=True)
class _ReportQuery:
    """A target's reports, narrowed as the request asks."""

    reports: CrashReports
    request: ReportChoice
    # When no target is named, a simulator's reports count as this machine's.
    is_whole_machine: bool

    @classmethod
    def of(cls, call: Call, request: ReportChoice) -> "_ReportQuery":
        in_use = [capture.target for capture in nearby_captures(call)]
        named = request.target or call.settings.target
        target = in_use[0] if in_use and not named else find_target(call, named or HOST_ID, in_use)
        reports = ability_of(call, target, CrashReports)
        return cls(reports, request, not named and target.traits.is_this_machine)

    @property
    def place(self) -> str:
        return "this machine" if self.is_whole_machine else self.reports.target.label

    def files(self) -> list[ReportFile]:
        """List the report files, newest first."""
        name = self.request.name
        files = [file for file in self.reports.files() if name in (None, file.name)]
        if name and not files:
            raise DebuggerError(
                "not_found",
                f"{self.place} has no such report as {one_line(name, 100)}.",
                "crashes lists the names; pass a saved file as path.",
            )
        return sorted(files, key=lambda file: file.time, reverse=True)

    def matches(self, files: list[ReportFile]) -> Iterator[tuple[ReportFile, CrashReport]]:
        for file in files:
            self.reports.call.scope.check("reading crash reports")
            if report := next(filter(self._fits, reports_in(self.reports, file)), None):
                yield file, report

    def _fits(self, report: CrashReport) -> bool:
        is_here = self.is_whole_machine or self.reports.ran_here(report)
        return is_here and _is_asked_for(self.request, report)


def crashes(call: Call, request: Crashes) -> CrashesReply:
    _check_choice(request)
    symbols = symbols_path(call, request.symbols)
    if request.path:
        path = call.project.path(request.path)
    elif request.capture:
        return _of_capture(call, request)
    elif request.name:
        query = _ReportQuery.of(call, request)
        path = query.reports.fetch(query.files()[0])
    else:
        return _grouped(_ReportQuery.of(call, request), request.limit)
    parsed = read_reports(path)
    if isinstance(parsed, list):
        parsed = [report for report in parsed if _is_asked_for(request, report)]
    if not parsed:
        raise DebuggerError(
            "mismatch", f"{path.name} is about another process.", "Leave out process and bundle_id."
        )
    return explain_reports(call, parsed, path, symbols)


def delete(call: Call, request: CrashDelete) -> CrashDeleteReply:
    age_days = request.older_than_days
    if not (request.name or request.process or request.bundle_id or age_days is not None):
        raise DebuggerError(
            "invalid_input",
            "crash_delete needs to be told which reports. Nothing was deleted.",
            "Pass name, process, bundle_id or older_than_days (0 for all).",
        )
    query = _ReportQuery.of(call, request)
    files = query.files()
    if age_days:
        files = [file for file in files if file.time <= time.time() - age_days * _DAY_S]
    chosen = {file for file, _ in query.matches(files)}
    for file in chosen:
        query.reports.delete(file)
    removed = len(chosen - set(query.reports.files()))
    if removed < len(chosen):
        raise DebuggerError(
            "tool_failed",
            f"{len(chosen) - removed} of the reports are still on {query.place}.",
            "Try again.",
            removed=removed,
        )
    summary = f"Deleted {counted(removed, 'crash report')} from {query.place}."
    return CrashDeleteReply(summary=summary, removed=removed)


def _check_choice(request: Crashes) -> None:
    stated = request.given().keys()
    ways = sorted(stated & {"path", "name", "capture"})
    clashing = {
        "path": {"name", "capture", "target", "limit"},
        "name": {"capture", "limit"},
        "capture": {"process", "bundle_id", "limit"},
    }
    for way in ways:
        if extra := sorted(stated & clashing[way]):
            raise DebuggerError(
                "invalid_input", f"{extra[0]} does not go with {way}.", "Leave one of them out."
            )
    if request.symbols and not ways:
        raise DebuggerError(
            "invalid_input", "symbols is for one report, not a list.", "Pass name, path or capture."
        )


def _is_asked_for(request: ReportChoice, report: CrashReport) -> bool:
    is_named = not request.process or request.process.casefold() == report.process.casefold()
    return is_named and request.bundle_id in (None, report.bundle_id)


def _of_capture(call: Call, request: Crashes) -> CrashesReply:
    capture = require_capture(call, request.capture, request.target).synced(call.scope)[0]
    brief = brief_for(call, capture)
    if brief is None:
        return CrashesReply(summary=f"No crash was seen: {capture.describe()}.", count=0)
    if brief.report and request.symbols:
        asked = Crashes(target=capture.target.id, name=brief.report, symbols=request.symbols)
        return crashes(call, asked)
    shared = brief.model_dump(include=set(CrashesReply.model_fields) - {"reason"})
    unreported = "" if brief.report else "; it has no report"
    summary = f"{brief.process} {brief.reason}{unreported}."
    return CrashesReply(summary=summary, reason=brief.message, **shared)


def _grouped(query: _ReportQuery, limit: int) -> CrashesReply:
    files = query.files()
    groups: dict[object, CrashGroup] = {}
    for file, report in query.matches(files[:_MAX_LISTED]):
        blamed = blamed_frame(report)
        latest = CrashGroup(
            name=file.name,
            process=short(report.process, 60),
            time=report.time and report.time.isoformat(timespec="seconds"),
            count=0,
            cause=short(cause_of(report), 60),
            place=blamed and place_of(blamed),
        )
        groups.setdefault(_signature(report), latest).count += 1
    count = sum(group.count for group in groups.values())
    summary = f"{counted(count, 'crash report')} on {query.place}"
    if groups:
        summary += f", of {counted(len(groups), 'kind')}; pass name for one's frames"
    elif not query.reports.arrival_s:
        summary += ", which writes none; status has the summary of a captured app's crash"
    warnings = [f"Only the newest {_MAX_LISTED} files were read."] * (len(files) > _MAX_LISTED)
    warnings += [f"Raise limit to see {len(groups) - limit} more."] * (len(groups) > limit)
    return CrashesReply(
        summary=f"{summary}.", crashes=list(groups.values())[:limit], count=count, warnings=warnings
    )


def _signature(report: CrashReport) -> object:
    """Return the key that groups like crashes. It prefers symbols: offsets change per build."""
    frames = report.exception_frames or report.frames
    top = (list(filter(report.is_own, frames)) or frames)[:_SIGNATURE_FRAMES]
    calls = tuple(frame.symbol or (frame.image and frame.image.uuid, frame.offset) for frame in top)
    return report.process, cause_of(report), report.signal, calls
