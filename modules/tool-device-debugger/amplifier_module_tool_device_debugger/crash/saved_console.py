"""Explaining a saved console: the crash that it holds, and the runtime's other reports."""

import itertools
from collections.abc import Iterator
from pathlib import Path

from ..core.call import Call
from ..core.files import read_user_file
from ..core.log.format import Kind, Level
from ..core.log.reader import Line
from ..core.patterns import Pattern
from ..core.store import save_details
from ..core.text import clean, cut, decode_saved
from ..tools.console.model import REACH, Severity
from ..tools.console.reader import CUES, last_words
from .issues import (
    LoggedReport,
    add_stack,
    described,
    grouped,
    issue_of,
    issues_of,
    reports_of,
    stretches,
    tally,
)
from .models import ConsoleReply

MAX_CONSOLE_BYTES = 64 * 2**20
_LEAD_LINES = 4  # what an app logs just before a fatal message often says why
_LEAD_CHARS = 240


def explain_console(call: Call, path: Path) -> ConsoleReply | None:
    """Summarise the reports in a file. Returns None if it has none."""
    if path.stat().st_size > MAX_CONSOLE_BYTES:
        return None
    text = clean(decode_saved(read_user_file(path, MAX_CONSOLE_BYTES)))
    rows = text.replace("\xa0", " ").rstrip().split("\n")  # a copy from a web page has these
    reports = list(_reports(call, rows))
    if not reports:
        return None
    groups = grouped(reports)
    reply = ConsoleReply(summary="", issues=issues_of(call.project, groups, str))
    count = tally([group[0].report.kind for group in groups])
    if not (cause := _cause(rows, reports)):
        reply.summary = f"The console shows no crash, and {count}: {described(reply.issues[0])}."
        return reply
    issue = issue_of(call.project, cause, str)
    others = f", among {count}" if groups[1:] else ""
    reply.summary = f"The console reports {described(issue)}{others}."
    reply.reason, reply.meaning = issue.message, cause.report.meaning
    add_stack(call.project, cause.report, reply)
    before = range(max(0, cause.first.number - 1 - _LEAD_LINES), cause.first.number - 1)
    reply.last_lines = [(n + 1, cut(rows[n], _LEAD_CHARS)) for n in before if rows[n].strip("= ")]
    whole = rows[cause.first.number - 1 : cause.last.number]
    reply.details = save_details(call.store, "\n".join(whole)) if whole[1:] else None
    return reply


def _reports(call: Call, rows: list[str]) -> Iterator[LoggedReport]:
    cues = Pattern(CUES)
    for since, until in stretches(itertools.compress(itertools.count(1), map(cues.matches, rows))):
        call.scope.check("reading the console")
        span = range(max(0, since - REACH), min(len(rows), until + REACH))
        lines = [Line(n + 1, rows[n], Kind.APP, Level.UNKNOWN, 0.0, False) for n in span]
        yield from (each for each in reports_of(lines) if since < each.first.number <= until)


def _cause(rows: list[str], reports: list[LoggedReport]) -> LoggedReport | None:
    """Choose the report that ended the program, or else the first of the most severe."""
    tail = rows[-REACH:]
    if words := last_words(tail, has_signal=False):
        number = len(rows) - len(tail) + words.position + 1
        if ending := next((each for each in reports if each.line.number == number), None):
            return ending
    worst = max(reports, key=lambda each: each.report.severity)
    return worst if worst.report.severity > Severity.WARNING else None
