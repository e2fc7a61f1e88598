"""Telling which kind of report a text is, by its content: the extension says little."""

import contextlib
import json
import re
from typing import Any

import pydantic_core

from ...core.errors import DebuggerError
from ...core.text import one_line
from ..xcode.log_text import without_log_marks
from .crash_text import EXCERPT, parse_crash_text
from .crashlytics import EXPORT, parse_crashlytics
from .ips import parse_crash, parse_jetsam
from .lldb_text import BACKTRACE, parse_backtrace
from .metrickit import DIAGNOSTIC, parse_metrickit
from .model import CrashReport, Sample
from .samples import parse_sample, parse_spindump

MAX_REPORT_BYTES = 64 * 2**20
_MAX_ROW_CHARS = 2000
_OBJECT_START = re.compile(r"^[ \t]*(\{)", re.MULTILINE)
_QUOTE_OR_FENCE = re.compile(r"^(?:(?:> ?)+|```\w*)", re.MULTILINE)
_BOLD = re.compile(r"^\*\*([A-Z][^*\n]{1,80})\*\*", re.MULTILINE)
_MAX_STARTS = 8
_JETSAM = "298"
_MARKS = re.compile(
    r'"bug_type" ?:|"procName" ?:|"largestProcess" ?:|^[^\S\n]*(?:Incident Identifier:|Call graph:'
    r"|Process: +\S.{0,200} \[\d+\]|Analysis of sampling |Steps: +\d|Translated Report \()",
    re.MULTILINE,
)


def looks_like_report(text: str) -> bool:
    head = _without_markup(text[:20_000])
    return any(mark.search(head) for mark in (_MARKS, EXCERPT, EXPORT, DIAGNOSTIC, BACKTRACE))


def parse_reports(text: str, name: str) -> list[CrashReport] | Sample:
    """Parse a sample or crash reports. A jetsam event or MetricKit's JSON can hold several."""
    text = _without_markup(text)
    if diagnostics := parse_metrickit(text):
        return diagnostics
    header, body, is_complete = _documents(text)
    bug_types = (str(header.get("bug_type")), str(body.get("bug_type")))
    if _JETSAM in bug_types or "largestProcess" in body:
        if victims := parse_jetsam(header, body):
            return victims
        if is_complete:
            raise _unreadable(f"{name} is a jetsam event in which no process was ended.")
    from_json = parse_crash(header, body)
    if from_json and is_complete:
        return [from_json]
    # The text parsers' patterns are quick only on rows of a sane length.
    rows = "\n".join(_shortened(row) for row in text.split("\n"))
    if report := parse_crash_text(rows) or parse_crashlytics(rows) or parse_backtrace(rows):
        return [report]
    if from_json:
        from_json.is_truncated = True
        return [from_json]
    if sample := parse_sample(rows) or parse_spindump(rows):
        return sample
    raise _why_not(name, text, header, is_complete)


def _without_markup(text: str) -> str:
    """Remove what a log, a web page or an issue's Markdown added to a report."""
    text = without_log_marks(text).replace("\u00a0", " ")
    return _BOLD.sub(r"\1", _QUOTE_OR_FENCE.sub("", text))


def _shortened(row: str) -> str:
    """Cut the middle of a long row, keeping a frame's number and its place at the ends."""
    indent = len(row) - len(row.lstrip(" +!:|"))
    half = _MAX_ROW_CHARS // 2
    return row if len(row) - indent <= _MAX_ROW_CHARS else f"{row[: indent + half]}...{row[-half:]}"


def _documents(text: str) -> tuple[dict[str, Any], dict[str, Any], bool]:
    """An .ips file's header and body, wherever they start, and whether the body is complete."""
    header: dict[str, Any] = {}
    position = 0
    for _ in range(_MAX_STARTS):
        if not (start := _OBJECT_START.search(text, position)):
            break
        try:
            found, position = json.JSONDecoder(strict=False).raw_decode(text, start.start(1))
        except (ValueError, RecursionError) as error:
            if found := _salvaged(text[start.start(1) : getattr(error, "pos", None)]):
                return header, found, False
            position = start.end()
            continue
        if header or found.keys() & {"procName", "exception", "threads", "processes"}:
            return header, found, True
        header = found if "bug_type" in found else {}
    return header, {}, False


def _salvaged(beginning: str) -> dict[str, Any]:
    with contextlib.suppress(ValueError):
        found = pydantic_core.from_json(beginning.encode(errors="replace"), allow_partial=True)
        return found if isinstance(found, dict) else {}
    return {}


def _why_not(name: str, text: str, header: dict[str, Any], is_complete: bool) -> DebuggerError:
    bug_type = str(header.get("bug_type", ""))
    if bug_type and (is_complete or bug_type not in ("309", "109", _JETSAM)):
        kind = one_line(bug_type, 20)
        return _unreadable(
            f"{name} is a diagnostic of bug_type {kind} that records no app's crash."
        )
    if looks_like_report(text):
        return DebuggerError(
            "invalid_input",
            f"{name} starts like a report, but is cut off or damaged before it gives a cause.",
            "Get the whole file again; a report that is still being written is done in seconds.",
        )
    return _unreadable(f"{name} is not a crash report or a stack sample.")


def _unreadable(message: str) -> DebuggerError:
    return DebuggerError(
        "invalid_input",
        message,
        "Pass an .ips or .crash report, an .xccrashpoint, Crashlytics' text, MetricKit's JSON, "
        "or the output of sample or spindump.",
    )
