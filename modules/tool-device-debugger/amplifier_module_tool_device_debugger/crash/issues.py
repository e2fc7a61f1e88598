"""Issues: the runtimes' reports in a window, each once, with its count and its source line."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

from ..capture.window import Window
from ..core.call import Call
from ..core.log.reader import Line
from ..core.patterns import Pattern
from ..core.project import Project
from ..core.scope import Scope
from ..core.text import counted
from ..tools.console.model import LOOK_BACK, REACH, RuntimeReport
from ..tools.console.react_native import KIND as SCRIPT_EXCEPTION
from ..tools.console.reader import CUES, reports_in
from ..tools.reports.model import StackFrame
from .frames import locate, short, shown, source_around
from .models import CrashSummary, RuntimeIssue, Stack

MAX_LISTED = 10
_MESSAGE_CHARS = 200
_STRETCH_LINES = 20_000  # the most that are held in memory at once
_READING_S = 20
_FILE_TRIES = 4
_SHOWN_FRAMES = 3
_NUMBERS = re.compile(r"0x[0-9a-fA-F]+|[0-9A-Fa-f]{8}-[0-9A-Fa-f-]{27}|\d+")
_DART_PACKAGE = re.compile(r"package:(\w+)/(.+)")


@dataclass(frozen=True)
class LoggedReport:
    """A report, and where it is in a capture."""

    report: RuntimeReport
    first: Line
    line: Line  # the one with its message
    head: Line  # the last one that is worth showing
    last: Line
    summary: Line | None = None  # a sanitizer's own closing sentence

    @property
    def headings(self) -> list[str]:
        """The lines that say what happened, as opposed to its stack."""
        return [line.text for line in (self.first, self.line, self.summary) if line]


def logged_reports(window: Window, scope: Scope) -> list[LoggedReport]:
    """Find the reports in a window. Only the lines around a cue are read in Python."""
    found: list[LoggedReport] = []
    with window.capture.job.log(scope) as log:
        cues = (line.number for line in window.lines(log, Pattern(CUES)))
        for since, until in stretches(cues):
            around = replace(
                window,
                since=max(window.since, since - REACH),
                until=min(window.until, until + REACH),
            )
            found += (
                each
                for each in reports_of(list(around.lines(log)))
                if since < each.first.number <= until
            )
    if found and (port := window.capture.app.build.get("metro_port")):
        from .scripts import ScriptErrors  # other apps have no need of an HTTP client

        errors = ScriptErrors(scope, window.capture, port)
        return [replace(x, report=errors.completed(x.report, x.line.text)) for x in found]
    return found


def reports_of(lines: Sequence[Line]) -> Iterator[LoggedReport]:
    for report in reports_in(line.text for line in lines):
        own = lines[report.start : report.end]
        summary = next((line for line in own if "SUMMARY: " in line.text), None)
        line, head = lines[report.position], lines[report.head]
        yield LoggedReport(report, own[0], line, head, own[-1], summary)


def grouped(reports: Iterable[LoggedReport]) -> list[list[LoggedReport]]:
    """Put repeats together, the most severe first. Repeats may differ in numbers and addresses."""
    groups: dict[object, list[LoggedReport]] = {}
    for each in reports:
        report = each.report
        place = next(((f.file, f.line) for f in report.own_frames if f.line), None)
        groups.setdefault((report.kind, _NUMBERS.sub("", report.message), place), []).append(each)
    return sorted(groups.values(), key=lambda group: -group[0].report.severity)


def issues_of(
    project: Project, groups: Sequence[Sequence[LoggedReport]], redact: Callable[[str], str]
) -> list[RuntimeIssue]:
    """Describe the first `MAX_LISTED` groups."""
    return [issue_of(project, group[0], redact, len(group)) for group in groups[:MAX_LISTED]]


def window_issues(call: Call, window: Window) -> tuple[list[RuntimeIssue], str]:
    """Return the issues that an action caused, and a clause on them for its summary."""
    groups = grouped(logged_reports(window, call.scope.renewed(_READING_S)))
    clause = f"; the runtime reported {tally([group[0].report.kind for group in groups])}"
    return issues_of(call.project, groups, window.capture.redact), clause if groups else ""


def up_to_crash(window: Window, crash: CrashSummary | None) -> Window:
    """End a window at the head of the crash's report, since its tail is a legend or a dump."""
    head = crash.last_lines[-1][0] if crash and crash.message and crash.last_lines else 0
    return replace(window, until=head) if window.since < head < window.until else window


def issue_of(
    project: Project, logged: LoggedReport, redact: Callable[[str], str], count: int = 1
) -> RuntimeIssue:
    frame = app_frame(project, logged.report)
    # No crash summary shows the source of these, since the app lives on.
    is_script = frame and logged.report.kind == SCRIPT_EXCEPTION
    source = source_around(project, frame.file, frame.line, 0) if frame and is_script else None
    return RuntimeIssue(
        kind=logged.report.kind,
        message=short(redact(logged.report.message), _MESSAGE_CHARS),
        file=frame and shown(project, frame).file,
        line=frame and frame.line,
        source=source and source.lines[0][1].strip(),
        log_line=logged.line.number,
        count=count,
    )


def app_frame(project: Project, report: RuntimeReport) -> StackFrame | None:
    """Return the innermost frame in a file of the project, or else in any file of no library."""
    by_file: dict[str, StackFrame] = {}
    for frame in report.own_frames:
        if frame.file and frame.line:
            by_file.setdefault(frame.file, frame)
    for file, frame in list(by_file.items())[:_FILE_TRIES]:
        for name in _spellings(project, file):
            if path := locate(project, name):
                return replace(frame, file=str(path))
    return next(iter(by_file.values()), None)


def add_stack(project: Project, report: RuntimeReport, stack: Stack) -> None:
    """Fill in the frames and the source that `stack` lacks: the app's own, not the runtime's."""
    own = app_frame(project, report)
    if own and not stack.source:
        stack.source = source_around(project, own.file, own.line)
    if stack.frames:
        return
    frames = report.own_frames or report.frames
    chosen = {frame.index: frame for frame in frames[:_SHOWN_FRAMES]}
    chosen |= {own.index: own} if own else {}
    stack.frames = [shown(project, chosen[index]) for index in sorted(chosen)]
    stack.first_app_frame = own.index if own else None


def described(issue: RuntimeIssue) -> str:
    """Say an issue in a clause."""
    message = short(issue.message.removesuffix("."), 90)
    return message + (f" at {PurePosixPath(issue.file).name}:{issue.line}" if issue.file else "")


def tally(kinds: Sequence[str]) -> str:
    """Count issues for a summary, given the kind of each."""
    names = ", ".join(kind.replace("_", " ") for kind in dict.fromkeys(kinds))
    unlisted = f"; {MAX_LISTED} are listed" if len(kinds) > MAX_LISTED else ""
    return f"{counted(len(kinds), 'issue')} ({names}{unlisted})"


def stretches(cues: Iterable[int]) -> Iterator[tuple[int, int]]:
    """Yield ranges of lines, as cursors, that do not overlap and hold every report's start."""
    since = until = 0
    for cue in cues:
        if until and (cue - until > 2 * REACH or cue - since > _STRETCH_LINES):
            yield since, until
            since = max(until, cue - LOOK_BACK - 1)
        elif not until:
            since = max(0, cue - LOOK_BACK - 1)
        until = cue
    if until:
        yield since, until


def _spellings(project: Project, file: str) -> list[str]:
    """List the paths in the project that a runtime's name for a file may stand for."""
    if dart := _DART_PACKAGE.fullmatch(file):
        return [f"lib/{dart[2]}"] if dart[1] == _dart_package(project) else []
    if file.endswith(".swift") and file.count("/") == 1:  # Swift's Module/File.swift has no folders
        return [file, file.partition("/")[2]]
    return [file]


def _dart_package(project: Project) -> str | None:
    try:
        text = (project.root / "pubspec.yaml").read_text(encoding="utf-8-sig", errors="replace")
    except OSError:
        return None
    name = re.search(r"""^name: *['"]?(\w+)""", text, re.MULTILINE)
    return name[1] if name else None
