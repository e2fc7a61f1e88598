"""Finding the runtimes' reports among a console's rows. It reads nothing but those rows.

A report is recognised by its whole shape, never by a word: an app may log anything, including
what its users typed. To add a kind, write its reader and add a `ReportKind` to a table below.
"""

import re
from collections.abc import Iterable

from . import exceptions, native, react_native, swift
from .model import RuntimeReport, Severity

KINDS = (*swift.KINDS, *native.KINDS, *react_native.KINDS, *exceptions.KINDS)
CUES = "|".join(kind.cue for kind in KINDS)  # text with no row that matches holds no report

_ROW_CHARS = 1000
_ANY_CUE = re.compile(CUES)
_READERS = [(re.compile(kind.cue), kind.read) for kind in KINDS]
# What a logger or a wrapper puts before each row: a time, NSLog's process, a label in brackets,
# a service's name, Flutter's tag. Flutter's engine has a label that is part of its report.
_PREFIX = re.compile(
    r"(?:(?:\d{4}-\d\d-\d\d[ T])?\d\d:\d\d:\d\d[\d.,:+Z-]*(?: [^\[\]:]{1,60}\[\d+:\w+\])?(?: |$)"
    r"|\[[^\]]{1,120}(?<!\d\))\](?: |$)|[\w.-]{1,40} +\|(?: |$)|flutter:(?: |$)){1,5}"
)
_TRACEBACK_TAIL = 3  # a message may have a few rows; after more, the program had carried on


def reports_in(rows: Iterable[str]) -> list[RuntimeReport]:
    """Find every report in these rows, which are clean of colour codes, in order."""
    bare = [_without_prefix(row[:_ROW_CHARS]) for row in rows]
    reports: list[RuntimeReport] = []
    for at, row in enumerate(bare):
        if not _ANY_CUE.search(row):
            continue
        last = reports[-1] if reports else None
        is_inside = last is not None and at < last.end
        for cue, read in _READERS:
            if cue.search(row) and (report := read(bare, at)):
                # Another process may print in the middle of a report, and must not hide there.
                if not is_inside or (last and report.severity > last.severity):
                    reports.append(report)
                break
    return reports


def last_words(rows: list[str], has_signal: bool) -> RuntimeReport | None:
    """Choose the report that explains why the program that printed these rows has ended."""

    def explains(report: RuntimeReport) -> bool:
        if report.severity is Severity.WARNING:  # an uncaught exception ends in an exit code
            is_last = len(rows) - report.end <= _TRACEBACK_TAIL
            return report.may_end_process and is_last and not has_signal
        return report.may_end_process and report.kind != "signal"

    causes = list(filter(explains, reports_in(rows)))
    # A runtime that fails while it handles a failure reports that too, from its own code.
    placed = [report for report in causes if report.own_frames or not report.frames]
    return (placed or causes)[-1] if causes else None


def _without_prefix(row: str) -> str:
    if marked := react_native.with_label_marked(row):
        return marked
    prefix = _PREFIX.match(row)
    return row[prefix.end() :] if prefix else row
