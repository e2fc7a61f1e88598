"""A report as a reply: the user's own errors first, and short."""

import contextlib
import re
from dataclasses import asdict
from pathlib import Path

from ..core.call import Call
from ..core.details import save_details
from ..core.errors import DebuggerError
from ..core.text import clean, counted, cut, one_line
from ..tools.build_report import Diagnostic, FailedTest, Report
from ..tools.xcode_files import read_text
from .models import BuildReply, Issue, TestFailure

_MESSAGE_CHARS = 400
_WARNINGS_BESIDE_FAILURE = 3
_SHOWN_SYMBOLS = 20
_THIRD_PARTY = re.compile(r"/(?:Pods|node_modules|SourcePackages|DerivedData|Xcode[^/]*\.app)/")
_CONSEQUENCE = re.compile(r"Command \S+ failed|Testing cancelled|.*link(?:er)? command failed")


def present(call: Call, report: Report, subject: str, limit: int, is_live: bool) -> BuildReply:
    """`subject` names the action in the summary. Files are read only for a build made here."""
    tests = report.tests
    failures = tests.failures if tests else []
    errors, warnings = sorted(report.errors, key=_rank), sorted(report.warnings, key=_rank)
    shown_warnings = min(limit, _WARNINGS_BESIDE_FAILURE) if report.succeeded is False else limit
    root = _root(call, report, is_live)
    reply = BuildReply(
        summary="",
        succeeded=report.succeeded,
        cause=report.cause,
        errors=[_issue(error, root, is_live) for error in errors[:limit]],
        warnings=[_issue(warning, root, False) for warning in warnings[:shown_warnings]],
        failed_tests=[_failure(failure, root) for failure in failures[:limit]],
        undefined_symbols=list(map(clean, report.undefined_symbols[:_SHOWN_SYMBOLS])),
        duplicate_symbols=list(map(clean, report.duplicate_symbols[:_SHOWN_SYMBOLS])),
        architecture=report.architecture,
        script_phase=one_line(report.script_phase or ""),
        destinations=_destinations(report)[:limit],
        output=clean(report.output or ""),
        counts=_counts(report),
        root=None if root == call.project.root else clean(str(root)),
        device=one_line(report.device or ""),
    )
    reply.summary = _summary(report, reply, subject)
    for name, items in (
        ("errors", errors),
        ("warnings", warnings),
        ("failed_tests", failures),
        ("undefined_symbols", report.undefined_symbols),
        ("duplicate_symbols", report.duplicate_symbols),
        ("destinations", _destinations(report)),
    ):
        if (hidden := len(items) - len(getattr(reply, name))) > 0:
            reply.left_out[name] = f"{hidden} of {len(items)} items"
    if reply.left_out and not is_live:
        reply.details = save_details(call.store, _in_full(report))
    return reply


def _rank(found: Diagnostic) -> tuple[bool, bool]:
    return bool(_CONSEQUENCE.match(found.message)), bool(_THIRD_PARTY.search(found.file or ""))


def _root(call: Call, report: Report, is_live: bool) -> Path:
    """A log from another machine has its own idea of where the project is."""
    own = call.project.root
    is_foreign = report.root and not is_live and not Path(report.root).is_relative_to(own)
    return Path(report.root or "") if is_foreign else own


def _relative(file: str | None, root: Path) -> str | None:
    return clean(file.removeprefix(f"{root}/")) if file else None


def _issue(found: Diagnostic, root: Path, may_read: bool) -> Issue:
    source = found.source
    if may_read and source is None and found.file and found.line:
        with contextlib.suppress(DebuggerError, OSError, IndexError):
            source = read_text(root / found.file).split("\n")[found.line - 1].strip()
    return Issue(
        file=_relative(found.file, root),
        line=found.line,
        column=found.column,
        message=cut(clean(found.message), _MESSAGE_CHARS),
        source=clean(source or "")[:200],
        target=one_line(found.target or ""),
    )


def _failure(test: FailedTest, root: Path) -> TestFailure:
    return TestFailure(
        name=one_line(test.name, 300),
        bundle=one_line(test.bundle or ""),
        file=_relative(test.file, root),
        line=test.line,
        message=cut(clean(test.message or ""), _MESSAGE_CHARS),
        crashed=test.crashed,
        issues=test.issues if (test.issues or 0) > 1 else None,
    )


def _destinations(report: Report) -> list[str]:
    rows = (
        ", ".join(row[key] for key in ("name", "platform", "OS", "error") if key in row)
        for row in sorted(report.destinations, key=lambda row: "OS" not in row)
    )
    return list(dict.fromkeys(map(one_line, rows)))


def _counts(report: Report) -> dict[str, int]:
    counts = {
        "errors": len(report.errors) + report.unlisted.get("errors", 0),
        "warnings": len(report.warnings) + report.unlisted.get("warnings", 0),
    }
    if tests := report.tests:
        counts |= {"tests": tests.ran + tests.skipped + tests.unfinished, "passed": tests.passed}
        counts |= {"failed": tests.failed, "skipped": tests.skipped}
        counts |= {"expected_failures": tests.expected_failures} if tests.expected_failures else {}
        counts |= {"unfinished": tests.unfinished} if tests.unfinished else {}
    return counts


def _summary(report: Report, reply: BuildReply, subject: str) -> str:
    tests, counts = report.tests, reply.counts
    if report.succeeded is None:
        return f"{subject} has no result: the record lacks the line that gives it."
    if report.cause == "no-tests":
        skipped = f"; {tests.skipped} skipped" if tests and tests.skipped else ""
        return f"{subject} failed: no test ran{skipped}."
    if tests and tests.failed:
        first = f", first {reply.failed_tests[0].name}" if reply.failed_tests else ""
        return f"{subject} failed: {tests.failed} of {counted(tests.ran, 'test')}{first}."
    if report.succeeded and tests:
        skipped = f", {tests.skipped} skipped" if tests.skipped else ""
        return f"{subject} succeeded: {counted(tests.passed, 'test')} passed{skipped}."
    if report.succeeded:
        warned = f" with {counted(counts['warnings'], 'warning')}" if counts["warnings"] else ""
        return f"{subject} succeeded{warned}."
    if not reply.errors:
        return f"{subject} failed, with no error message."
    error = reply.errors[0]
    place = f"{Path(error.file).name}:{error.line}: " if error.file and error.line else ""
    said = one_line(place + error.message, 160).rstrip(".:")
    if report.cause == "destination" and report.requested_destination:
        asked = ", ".join(f"{key}={value}" for key, value in report.requested_destination.items())
        said += f": {one_line(asked, 120)}"
    return f"{subject} failed with {counted(counts['errors'], 'error')} ({report.cause}): {said}."


def _in_full(report: Report) -> str:
    lines = [
        f"{':'.join(str(at) for at in (d.file, d.line, d.column) if at)}: {level}: {d.message}"
        for level, found in (("error", report.errors), ("warning", report.warnings))
        for d in found
    ]
    for test in report.tests.failures if report.tests else []:
        lines.append("failed: " + " ".join(str(v) for v in asdict(test).values() if v))
    lines += [f"undefined symbol: {name}" for name in report.undefined_symbols]
    lines += [f"duplicate symbol: {name}" for name in report.duplicate_symbols]
    lines += [f"destination: {row}" for row in report.destinations]
    return "\n".join(line.removeprefix(": ") for line in lines)
