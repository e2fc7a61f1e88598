"""Explaining a saved console: the crash that it holds, and the runtime's other reports."""

import itertools
import re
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
_ROW_CHARS = 1000
_SEARCHED_LINES = 5000
_TELLING_LINES = 6
_ENDING = re.compile("Message from debugger: |Program ended with exit code: ")
# What only a running app's console has. Xcode's tools use NSLog's prefix too.
_APPS_LINE = re.compile(
    rf"{_ENDING.pattern}|CoreData: |\d{{4}}-\d\d-\d\d [\d:.+-]+ "
    r"(?!xc|Xcode|ibtool|actool|altool|swift|simctl|IB)[^\[\]:]{1,60}\[\d+:\w+\] "
)
_TROUBLE = re.compile(r"\b(?:error|fail|exception|denied|refused|unable|could not)", re.IGNORECASE)


def explain_console(call: Call, path: Path, may_be_plain: bool = False) -> ConsoleReply | None:
    """Summarise the reports in a file.

    With no report it returns None, unless `may_be_plain` and the file is clearly an app's console.
    """
    if path.stat().st_size > MAX_CONSOLE_BYTES:
        return None
    text = clean(decode_saved(read_user_file(path, MAX_CONSOLE_BYTES)))
    rows = text.replace("\xa0", " ").rstrip().split("\n")  # a copy from a web page has these
    reports = list(_reports(call, rows))
    if not reports:
        return _without_reports(rows) if may_be_plain else None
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


def _without_reports(rows: list[str]) -> ConsoleReply | None:
    """Say that the cause is unknown, and show the lines that tell most."""
    last = [(n + 1, row[:_ROW_CHARS].strip()) for n, row in enumerate(rows) if row.strip()]
    last = last[-_SEARCHED_LINES:]
    if not any(_APPS_LINE.match(row) for _, row in last):
        return None
    ending = next((row for _, row in reversed(last) if _ENDING.match(row)), None)
    errors = {row: number for number, row in reversed(last) if _TROUBLE.search(row)}
    telling = sorted((number, row) for row, number in errors.items())[-_TELLING_LINES:]
    shown = sorted({*telling, *last[-2:]})
    known = f'It ends with "{cut(ending, _LEAD_CHARS)}"' if ending else "No cause can be told"
    return ConsoleReply(
        summary=f"This is an app's console with no crash report in it. {known}; "
        f"last_lines has {'its errors and ' if telling else ''}its end.",
        reason=ending and cut(ending, _LEAD_CHARS),
        last_lines=[(number, cut(row, _LEAD_CHARS)) for number, row in shown],
    )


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
