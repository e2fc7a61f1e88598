"""Explains a saved file. To add a kind of file, add a reader to `_READERS`."""

import json
import re
from collections.abc import Callable
from pathlib import Path

from ..core.call import Call
from ..core.errors import DebuggerError
from ..core.files import read_user_file
from ..core.text import decode_saved
from ..crash.saved_console import explain_console
from ..crash.summary import explain_reports, is_crash_point, read_reports, symbols_path
from ..tools.reports.model import CrashReport, Sample
from ..tools.reports.reader import looks_like_report
from ..tools.swiftpm.log import PackageLog, looks_like_package_log
from ..tools.xcode import xcresult
from ..tools.xcode.build_log import BuildLog
from ..tools.xcode.build_report import BuildReport
from .models import Explain, ExplainReply
from .report import fit_failure, present, remedy_for

MAX_LOG_BYTES = 4 * 2**30
MAX_JSON_BYTES = 128 * 2**20
_HEAD_BYTES = 64 * 1024
_SEARCHED_BYTES = 2**20  # a CI log prints much before swift starts
_CRASH = re.compile(r"Program crashed: |Fatal error: |ERROR: \w+Sanitizer")
_PIECE_BYTES = 256 * 1024
_PREAMBLE_CHARS = 1000  # a notice or a code fence may come first
_JSON_START = re.compile(r'\A(?:[^{\n]*+\n)*+\s*\{\s*"')
_RESULT_KEY = re.compile(
    r'"(?:testNodes|devices|devicesAndConfigurations|totalTestCount|actionTitle|errorCount)"'
)

# Given the file and the text of its start, a reader returns None if the file is not its kind.
Reader = Callable[[Call, Explain, Path, str], ExplainReply | None]


def explain_file(call: Call, request: Explain) -> ExplainReply:
    path = call.project.path(request.path)
    if path.is_dir() and (path.suffix == ".xcresult" or (path / "database.sqlite3").exists()):
        report = xcresult.read_bundle(call.scope, path, call.tool_env)
        return _reply(call, request, report, "xcresult")
    if is_crash_point(path):
        return _of_reports(call, request, path, read_reports(path))
    if not path.is_file() or path.stat().st_size > MAX_LOG_BYTES:
        read_user_file(path, MAX_LOG_BYTES)  # raises the reason
    with path.open("rb") as file:
        start = file.read(_HEAD_BYTES)
    if start.startswith((b"\x1f\x8b", b"PK\x03\x04")):
        raise DebuggerError(
            "invalid_input",
            f"{path.name} is compressed.",
            "Unpack it first. For an .xcactivitylog, export the log from Xcode as text.",
        )
    head = decode_saved(start)
    for reader in _READERS:
        if reply := reader(call, request, path, head):
            return reply
    raise DebuggerError(
        "invalid_input",
        f"{path.name} is {'not a kind of file that explain knows' if head.strip() else 'empty'}.",
        "It reads a build log, an xcresult bundle or its JSON, a crash report, a sample, "
        "or a console that holds a runtime's report.",
    )


def _result_json(call: Call, request: Explain, path: Path, head: str) -> ExplainReply | None:
    is_json = bool(_JSON_START.search(head, 0, _PREAMBLE_CHARS))
    if not is_json or not _RESULT_KEY.search(head):
        if is_json and '"ActionsInvocationRecord"' in head:
            raise DebuggerError(
                "unsupported",
                f"{path.name} is in xcresulttool's legacy format, which holds no test results.",
                "Export it with xcrun xcresulttool get test-results tests, or get build-results.",
            )
        return None
    text = decode_saved(read_user_file(path, MAX_JSON_BYTES))
    try:
        document = json.JSONDecoder().raw_decode(text, text.index("{"))[0]
    except (ValueError, RecursionError) as error:
        raise DebuggerError(
            "invalid_input",
            f"{path.name} is not complete JSON: {error}.",
            "Export it again; it may have been cut short.",
        ) from None
    report = xcresult.report_of(document)
    return _reply(call, request, report, "xcresult") if report else None


def _crash_report(call: Call, request: Explain, path: Path, head: str) -> ExplainReply | None:
    if not looks_like_report(head):
        return None
    try:
        parsed = read_reports(path)
    except DebuggerError:
        if reply := _build_log(call, request, path, head):  # a log that mentions a report
            return reply
        raise
    is_excerpt = (parsed[0] if isinstance(parsed, list) else parsed).pid is None
    if is_excerpt and (reply := _build_log(call, request, path, head)):  # or quotes a part of one
        return reply
    return _of_reports(call, request, path, parsed)


def _of_reports(
    call: Call, request: Explain, path: Path, parsed: list[CrashReport] | Sample
) -> ExplainReply:
    kind = "crash_report" if isinstance(parsed, list) else "sample"
    symbols = symbols_path(call, request.symbols)
    return ExplainReply(kind=kind, **dict(explain_reports(call, parsed, path, symbols)))


def _build_log(call: Call, request: Explain, path: Path, head: str) -> ExplainReply | None:
    log = BuildLog(may_be_formatted=True)
    report = _read_log(call, path, log)
    # An app may log "error:" too, but it prints no banner, tests, targets or compiler's errors.
    is_build = (
        report.banner or report.tests or log.is_xcodebuild or any(e.line for e in report.errors)
    )
    is_unexplained = not report.succeeded and report.cause in (None, "unknown")
    if not is_build and (console := explain_console(call, path, is_unexplained)):
        return ExplainReply(kind="console", **dict(console))
    return _reply(call, request, report, "build_log") if log.is_recognised else None


def _package_log(call: Call, request: Explain, path: Path, head: str) -> ExplainReply | None:
    with path.open("rb") as file:
        start = decode_saved(file.read(_SEARCHED_BYTES))
    if not looks_like_package_log(start):
        return None
    report = _read_log(call, path, PackageLog())
    # `swift run` prints a build that succeeded, and then the crash that is the point of the file.
    if report.succeeded and not report.tests and _CRASH.search(start):
        return None
    return _reply(call, request, report, "build_log")


def _read_log(call: Call, path: Path, log: BuildLog | PackageLog) -> BuildReport:
    with path.open("rb") as file:
        while piece := file.read(_PIECE_BYTES):
            call.scope.check(f"reading {path.name}")
            log.feed(piece)
    return log.finish()


def _reply(call: Call, request: Explain, report: BuildReport, kind: str) -> ExplainReply:
    subject = "The test run" if report.tests else "The build"
    subject = "The clean" if report.succeeded and report.banner == "CLEAN SUCCEEDED" else subject
    reply = present(call, report, subject, request.limit, is_live=False)
    reply.remedy = remedy_for(report, is_live=False) if report.cause else None
    fit_failure(call, reply, report, request.limit)
    return ExplainReply(kind=kind, **dict(reply))


# The log's reader goes last, because any text with "error:" in it looks a little like a log.
_READERS: tuple[Reader, ...] = (_result_json, _package_log, _crash_report, _build_log)
