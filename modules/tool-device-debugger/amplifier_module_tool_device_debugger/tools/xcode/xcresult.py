"""xcresulttool (Xcode 16 and later), and the JSON that it prints."""

import json
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs, unquote

from ...core.documents import MISSHAPEN, Json
from ...core.errors import DebuggerError
from ...core.programs import find_program, run_program
from ...core.scope import Scope
from .build_report import BuildReport, Diagnostic, FailedTest, TestTally

_PLACED = re.compile(r"([^:\n]+\.\w+):(\d{1,9}): (.*)", re.DOTALL)
_CRASH = re.compile(r"Crash: |[Tt]est crashed|.* crashed in ")


def report_of(document: Any) -> BuildReport | None:
    """Read the JSON of `get test-results tests`, `test-results summary` or `build-results`."""
    if not isinstance(document, dict):
        return None
    try:
        if "testNodes" in document:
            return _from_tests(document).conclude()
        if "totalTestCount" in document:
            return _from_summary(document).conclude()
        if "errorCount" in document or {"status", "errors", "warnings"} <= document.keys():
            return _from_build(document).conclude()
    except MISSHAPEN as error:
        raise DebuggerError(
            "invalid_input",
            f"That looks like xcresulttool's JSON, but part of it has another shape ({error}).",
            "Export it again with xcrun xcresulttool get test-results tests --path BUNDLE.",
        ) from None
    return None


def read_bundle(scope: Scope, bundle: Path, env: Mapping[str, str]) -> BuildReport:
    """The tests' results, or the build's when no test ran."""
    if not find_program("xcrun"):
        raise DebuggerError(
            "missing_tool",
            "Only Xcode's xcresulttool can open a result bundle, and xcrun is not on PATH.",
            "On a Mac, save `xcrun xcresulttool get test-results tests --path BUNDLE` (or "
            "`get build-results`) to a file, and explain that.",
        )
    tests, complaint = _get(scope, bundle, env, "test-results", "tests")
    if not _has_results(tests):  # the tree's layout is less settled than the summary's
        summary = _get(scope, bundle, env, "test-results", "summary")[0]
        tests = summary if _has_results(summary) else tests or summary
    if tests and _has_results(tests):
        return tests
    build = _get(scope, bundle, env, "build-results")[0]
    # An empty tree of tests is a build's bundle, unless it names the plan that ran nothing.
    if build and (build.succeeded is False or not tests or not tests.device):
        return build
    if tests:
        return tests
    raise DebuggerError(
        "tool_failed",
        f"xcresulttool could not read {bundle.name}.",
        "It needs Xcode 16 or later, and a bundle whose run has ended. The log can be explained.",
        output=complaint,
    )


def _has_results(report: BuildReport | None) -> bool:
    return bool(report and report.tests and (report.tests.ran or report.tests.skipped))


def _get(
    scope: Scope, bundle: Path, env: Mapping[str, str], *what: str
) -> tuple[BuildReport | None, str]:
    argv = ["xcrun", "xcresulttool", "get", *what, "--path", str(bundle), "--compact"]
    done = run_program(scope, argv, timeout_s=120, env=env)
    try:
        return (None if done.exit_code else report_of(json.loads(done.stdout))), done.output_tail
    except (ValueError, RecursionError, DebuggerError):
        return None, done.output_tail


def _device(device: Json | None) -> str | None:
    if not device:
        return None
    name = device.get("modelName") or device.get("deviceName")
    return " ".join(str(part) for part in (name, device.get("osVersion")) if part)


def _from_tests(document: Json) -> BuildReport:
    tally = TestTally()
    for bundle, case in _cases(document["testNodes"], None):
        result = case.get("result")
        tally.passed += result == "Passed"
        tally.skipped += result == "Skipped"
        tally.expected_failures += result == "Expected Failure"
        tally.unfinished += result not in ("Passed", "Skipped", "Expected Failure", "Failed")
        if result == "Failed":
            tally.failures.append(_failed_case(bundle, case))
        elif result == "Passed" and any(_failed_nodes(case, "Repetition")):
            tally.flaky.append(str(case.get("nodeIdentifier") or case["name"]))
    tally.failed = len(tally.failures)
    has_failed = tally.failed or any(n.get("result") == "Failed" for n in document["testNodes"])
    return BuildReport(
        succeeded=False if has_failed else None if tally.unfinished else True,
        tests=tally,
        device=_device(next(iter(document.get("devices") or []), None)),
    )


def _cases(nodes: list[Json], bundle: str | None) -> Iterator[tuple[str | None, Json]]:
    for node in nodes:
        kind = node.get("nodeType", "")
        if kind == "Test Case":
            yield bundle, node
        else:
            within = str(node["name"]) if kind.endswith("test bundle") else bundle
            yield from _cases(node.get("children", []), within)


def _messages(node: Json) -> Iterator[Json]:
    for child in node.get("children", []):
        if child.get("result") in ("Skipped", "Passed", "Expected Failure"):
            continue  # the reason for a skip is a "Failure Message" too
        if child.get("nodeType") == "Failure Message":
            yield child
        else:
            yield from _messages(child)


def _failed_nodes(node: Json, kind: str) -> Iterator[Json]:
    for child in node.get("children", []):
        if child.get("nodeType") == kind and child.get("result") == "Failed":
            yield child
        else:
            yield from _failed_nodes(child, kind)


def _failed_case(bundle: str | None, case: Json) -> FailedTest:
    failure = FailedTest(str(case.get("nodeIdentifier") or case["name"]), bundle)
    failure.arguments = [str(node["name"]) for node in _failed_nodes(case, "Arguments")]
    if messages := list(_messages(case)):
        failure.message, failure.issues = str(messages[0]["name"]), len(messages)
        if placed := _PLACED.match(failure.message):
            failure.file, failure.line, failure.message = placed[1], int(placed[2]), placed[3]
        if (location := messages[0].get("sourceLocation")) and location.get("filePath"):
            failure.file = str(location["filePath"])
            failure.line = int(location.get("lineNumber") or 0) or None
        failure.crashed = any(_CRASH.match(str(m["name"])) for m in messages) or None
    return failure


def _from_summary(document: Json) -> BuildReport:
    listed = document.get("testFailures") or []
    failures = [
        FailedTest(
            str(failure.get("testIdentifierString") or failure["testName"]),
            str(failure.get("targetName") or "") or None,
            message=str(failure.get("failureText") or ""),
            crashed=bool(_CRASH.match(failure.get("failureText") or "")) or None,
        )
        for failure in ([listed] if isinstance(listed, dict) else listed)
    ]
    tally = TestTally(
        passed=int(document.get("passedTests", 0)),
        skipped=int(document.get("skippedTests", 0)),
        expected_failures=int(document.get("expectedFailures", 0)),
        failed=int(document.get("failedTests", len(failures))),
        failures=failures,
    )
    result = document.get("result")
    is_known = result in ("Passed", "Skipped", "Expected Failure") or not tally.ran
    runs = document.get("devicesAndConfigurations") or [{}]
    return BuildReport(
        succeeded=False if result == "Failed" or tally.failed else is_known or None,
        tests=tally,
        device=_device((runs if isinstance(runs, dict) else runs[0]).get("device")),
    )


def _from_build(document: Json) -> BuildReport:
    errors = _issues(document.get("errors") or [])
    status = str(document.get("status")).lower()
    has_failed = errors or document.get("errorCount") or status in ("failed", "cancelled")
    return BuildReport(
        succeeded=False if has_failed else status == "succeeded" or None,
        errors=errors,
        warnings=_issues(
            [*(document.get("warnings") or []), *(document.get("analyzerWarnings") or [])]
        ),
        undefined_symbols=[
            error.message.removeprefix("Undefined symbol: ")
            for error in errors
            if error.message.startswith("Undefined symbol: ")
        ],
        device=_device(document.get("destination")),
    )


def _issues(issues: list[Json]) -> list[Diagnostic]:
    distinct: dict[tuple[object, ...], Diagnostic] = {}
    for issue in issues:
        path, _, fragment = (issue.get("sourceURL") or "").partition("#")
        place = parse_qs(fragment)
        # Both are counted from zero.
        line, column = (
            int(place[key][0]) + 1 if key in place else None
            for key in ("StartingLineNumber", "StartingColumnNumber")
        )
        file = unquote(path.removeprefix("file://")) or None
        message, target = str(issue["message"]), str(issue.get("targetName") or "") or None
        found = Diagnostic(message, file, line, column, target=target)
        distinct.setdefault((file, line, column, message), found)
    return list(distinct.values())
