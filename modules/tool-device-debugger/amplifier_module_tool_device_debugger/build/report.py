"""Turns a build's report into a short reply, with the user's own errors first, and a remedy."""

import contextlib
import json
import os
import re
from dataclasses import asdict
from pathlib import Path

from ..core.call import Call
from ..core.errors import DebuggerError
from ..core.models import DEFAULT_REPLY_BYTES
from ..core.store import save_details
from ..core.text import clean, counted, cut, one_line
from ..tools.xcode.build_report import HOST_CRASHED, BuildReport, Diagnostic, FailedTest
from ..tools.xcode.excerpts import fitted, short_paths
from ..tools.xcode.project_files import read_text
from .models import BuildReply, Issue, Listed, TestFailure

FAILED_BUILD_BYTES = 2500
_ENVELOPE_BYTES = 200  # for what is added to a reply later
_MESSAGE_CHARS = 400
_TEST_MESSAGES_CHARS = 2000  # shared by the failed tests that are listed
_WARNINGS_BESIDE_FAILURE = 3
_SHOWN_SYMBOLS = 20
_SHOWN_ARGUMENTS = 5
_THIRD_PARTY = re.compile(
    r"/(?:Pods|node_modules|SourcePackages|checkouts|DerivedData|Xcode[^/]*\.app)/"
)
_REMEDY_BY_CAUSE = {
    "compile": "Fix the first error; later ones often follow from it.",
    "compiler-crash": "This is a bug in the compiler. Write that declaration another way (explicit "
    "types, smaller expressions), or try another Xcode.",
    "cycle": "Break the cycle in the error's notes. Usually a script phase must move below the "
    "phase that embeds, or stop naming the app's own files as inputs.",
    "sanitizer": "Fix what the sanitizer found; the log has its whole report.",
    "interrupted": "Something stopped xcodebuild: a signal, or a time limit. Run it again.",
    "link": "Add the library or source file that defines the symbols to the target, and check "
    "that it is built for this platform and architecture.",
    "script": "Fix what the script phase reports. It runs without your shell's PATH.",
    "signing": "Set signing_team to your team id, with that account signed in to Xcode. "
    "Simulator builds need no identity.",
    "destination": "Choose a target that the scheme supports (inspect what=destinations), or "
    "install the missing platform with xcodebuild -downloadPlatform iOS.",
    "package-resolution": "Check the package's version rule, Package.resolved, the network and "
    "access to its repository.",
    "manifest": "Fix Package.swift, or the folders that it names.",
    "macro-trust": "Have the user approve it once in Xcode. If they trust the package, pass "
    "build_args -skipMacroValidation (for a plugin, -skipPackagePluginValidation).",
    "pods": "Run pod install beside the Podfile, with --repo-update if a version is not found, "
    "and build the workspace, not the project.",
    "scheme": "inspect what=schemes lists the schemes, and what=scheme their tests and plans.",
    "locked": "Another build, perhaps Xcode's, is using this DerivedData. Let it finish, or "
    "leave derived_data unset.",
    "test": "Fix the failed tests; only_testing runs one again as Bundle/Suite/test.",
    "test-runner": "The tests' host app did not start. Look at crashes, then shut the simulator "
    "down and try again.",
    "no-tests": "Check the filters against inspect what=tests. They start with the test bundle, "
    "and a Swift Testing function ends with ().",
}
_REMEDY_BY_MESSAGE = {
    HOST_CRASHED: "Fix the crash: the app must launch before its tests can run.",
    r"errSecInternalComponent|User interaction is not allowed": "codesign cannot reach the signing "
    "key: the login keychain is locked, as it is over SSH. The user must run security "
    "unlock-keychain in the session that builds, or build from the Mac's own desktop.",
    r"resource fork, Finder information": "codesign refuses files with extended attributes. Run "
    "xattr -cr on the project, and build outside a folder that iCloud or the like syncs.",
    r"conflicting provisioning settings": "Automatic signing cannot be combined with one named "
    "identity or profile. Remove that setting, or leave signing_team unset.",
    r"cannot be registered to your development team": "Another team owns that bundle id. Give the "
    "app one of your own.",
    r"No signing certificate": "Have the user add an Apple account in Xcode's settings (a free one "
    "will do), and create an Apple Development certificate under Manage Certificates.",
    r"No Accounts?\b": "Have the user sign in to that team under Xcode > Settings > Accounts.",
    r"No profiles for|doesn't include the currently selected device|has expired": "Set "
    "signing_team, which lets Xcode register the device and renew the profile (a free one lasts "
    "7 days). The account must be signed in to Xcode.",
    r"requires Xcode": "Only the Command Line Tools are selected. Set DEVELOPER_DIR to Xcode.app.",
    r"agreed to the Xcode.* license": "Have the user run sudo xcodebuild -license accept.",
    r"Sandbox: .* deny": "Declare the script's input and output files, or pass build_args "
    "ENABLE_USER_SCRIPT_SANDBOXING=NO.",
}
_OVER_SSH = " Over SSH the keychain must also be unlocked, with security unlock-keychain."


def remedy_for(report: BuildReport, is_live: bool) -> str:
    if report.cause not in ("compile", "test"):
        evidence = "\n".join([*(error.message for error in report.errors), report.output or ""])
        for pattern, remedy in _REMEDY_BY_MESSAGE.items():
            if re.search(pattern, evidence):
                return remedy
    if report.cause == "link" and report.duplicate_symbols:
        return "Keep one definition of each symbol: a file or a library is linked in twice."
    remedy = _REMEDY_BY_CAUSE.get(
        report.cause or "", "The output and the full log show what went wrong."
    )
    is_remote = is_live and report.cause == "signing" and "SSH_CONNECTION" in os.environ
    return remedy + _OVER_SSH if is_remote else remedy


def present(call: Call, report: BuildReport, subject: str, limit: int, is_live: bool) -> BuildReply:
    """Make the reply. `is_live` means that the build ran here, so its sources may be quoted."""
    tests = report.tests
    failures = tests.failures if tests else []
    errors, warnings = sorted(report.errors, key=_rank), sorted(report.warnings, key=_rank)
    shown_warnings = min(limit, _WARNINGS_BESIDE_FAILURE) if report.cause else limit
    root = _root(call, report, is_live)
    flaky = tests.flaky if tests else []
    message_chars = max(_MESSAGE_CHARS, _TEST_MESSAGES_CHARS // (len(failures[:limit]) or 1))
    reply = BuildReply(
        summary="",
        succeeded=report.succeeded,
        cause=report.cause,
        errors=[_issue(error, root, is_live) for error in errors[:limit]],
        warnings=[_issue(warning, root, False) for warning in warnings[:shown_warnings]],
        failed_tests=[_failure(failure, root, message_chars) for failure in failures[:limit]],
        flaky_tests=[one_line(name, 300) for name in flaky[:limit]],
        undefined_symbols=list(map(clean, report.undefined_symbols[:_SHOWN_SYMBOLS])),
        duplicate_symbols=list(map(clean, report.duplicate_symbols[:_SHOWN_SYMBOLS])),
        architecture=report.architecture,
        script_phase=one_line(report.script_phase or ""),
        destinations=_destinations(report)[:limit],
        output=_shortened(report.output or "", root),
        counts=_counts(report),
        root=None if root == call.project.root else clean(str(root)),
        device=one_line(report.device or ""),
    )
    reply.summary = _summary(report, reply, subject)
    for name, items in (
        ("errors", errors),
        ("warnings", warnings),
        ("failed_tests", failures),
        ("flaky_tests", flaky),
        ("undefined_symbols", report.undefined_symbols),
        ("duplicate_symbols", report.duplicate_symbols),
        ("destinations", _destinations(report)),
    ):
        if (hidden := len(items) - len(getattr(reply, name))) > 0:
            reply.left_out[name] = f"{hidden} of {len(items)} items"
    is_cut = any(len(failure.message or "") > message_chars for failure in failures)
    if (reply.left_out or is_cut) and not is_live:
        reply.details = save_details(call.store, _in_full(report))
    return reply


def asks_for_more(call: Call, limit: int) -> bool:
    return limit > Listed().limit or call.max_bytes > DEFAULT_REPLY_BYTES


def fit_failure(call: Call, reply: BuildReply, report: BuildReport, limit: int) -> None:
    """Trim a failed build's finished reply to its size, unless the caller asked for more."""
    if not report.cause or reply.failed_tests or asks_for_more(call, limit):
        return

    def is_too_large() -> bool:
        shown = reply.model_dump(mode="json", exclude_defaults=True)
        return len(json.dumps(shown)) > FAILED_BUILD_BYTES - _ENVELOPE_BYTES

    def trim(name: str, least: int) -> None:
        items = getattr(reply, name)
        while len(items) > least and is_too_large():
            items.pop()
            total = len(_destinations(report) if name == "destinations" else getattr(report, name))
            reply.left_out[name] = f"{total - len(items)} of {total} items"

    if not is_too_large():
        return
    reply.details = reply.details or save_details(call.store, _in_full(report))
    trim("warnings", 0)
    for least in (5, 3, 1):
        for error in reversed(reply.errors[1:]):
            if error.notes[1:] and is_too_large():
                error.notes, reply.left_out["notes"] = error.notes[:1], "those of some errors"
        for name in ("destinations", "undefined_symbols", "duplicate_symbols", "errors"):
            trim(name, least)
    while reply.output and is_too_large():
        reply.output, reply.left_out["output"] = reply.output.rpartition("\n")[0], "its last lines"
    while reply.errors and reply.errors[0].notes and is_too_large():
        reply.errors[0].notes.pop()
        reply.left_out["notes"] = "those of some errors"


def _rank(found: Diagnostic) -> tuple[bool, bool]:
    return found.is_consequence, bool(_THIRD_PARTY.search(f"/{found.file}"))


def _shortened(text: str, root: Path) -> str:
    return short_paths(clean(text.replace(f"{root}/", "") if root.name else text))


def _message(text: str, root: Path, limit: int) -> str:
    return clean(text) if len(text) <= limit else fitted(_shortened(text, root), limit)


def _root(call: Call, report: BuildReport, is_live: bool) -> Path:
    """Return the folder that paths are relative to. A log from elsewhere has its own."""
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
        message=_message(found.message, root, _MESSAGE_CHARS),
        notes=[_shortened(note, root) for note in found.notes],
        source=clean(source or "")[:200],
        target=one_line(found.target or ""),
    )


def _failure(test: FailedTest, root: Path, message_chars: int) -> TestFailure:
    return TestFailure(
        name=one_line(test.name, 300),
        bundle=one_line(test.bundle or ""),
        file=_relative(test.file, root),
        line=test.line,
        message=cut(clean(test.message or ""), message_chars),
        arguments=[one_line(each, 200) for each in test.arguments[:_SHOWN_ARGUMENTS]],
        crashed=test.crashed,
        issues=test.issues if (test.issues or 0) > 1 else None,
    )


def _destinations(report: BuildReport) -> list[str]:
    rows = (
        ", ".join(row[key] for key in ("name", "platform", "OS", "error") if key in row)
        for row in sorted(report.destinations, key=lambda row: "OS" not in row)
    )
    return list(dict.fromkeys(map(one_line, rows)))


def _counts(report: BuildReport) -> dict[str, int]:
    counts = {
        "errors": len(report.errors) + report.unlisted.get("errors", 0),
        "warnings": len(report.warnings) + report.unlisted.get("warnings", 0),
    }
    if tests := report.tests:
        counts |= {"tests": tests.ran + tests.skipped + tests.unfinished, "passed": tests.passed}
        counts |= {"failed": tests.failed, "skipped": tests.skipped}
        counts |= {"expected_failures": tests.expected_failures} if tests.expected_failures else {}
        counts |= {"flaky": len(tests.flaky)} if tests.flaky else {}
        counts |= {"unfinished": tests.unfinished} if tests.unfinished else {}
    return counts


def _summary(report: BuildReport, reply: BuildReply, subject: str) -> str:
    tests, counts = report.tests, reply.counts
    flaky = f"; {len(tests.flaky)} passed only when retried" if tests and tests.flaky else ""
    if report.cause == "interrupted":
        return f"{subject} was interrupted before it ended; nothing in it had failed."
    if report.succeeded is None:
        return f"{subject} has no result: the record lacks the line that gives it."
    if report.cause == "no-tests":
        skipped = f"; {tests.skipped} skipped" if tests and tests.skipped else ""
        return f"{subject} failed: no test ran{skipped}."
    if tests and tests.failed and report.cause != "test-runner":
        first = f", first {reply.failed_tests[0].name}" if reply.failed_tests else ""
        return f"{subject} failed: {tests.failed} of {counted(tests.ran, 'test')}{first}{flaky}."
    if report.succeeded and tests:
        skipped = f", {tests.skipped} skipped" if tests.skipped else ""
        return f"{subject} succeeded: {counted(tests.passed, 'test')} passed{skipped}{flaky}."
    if report.succeeded:
        warned = f" with {counted(counts['warnings'], 'warning')}" if counts["warnings"] else ""
        return f"{subject} succeeded{warned}."
    if report.headline and not report.is_explained:
        said = one_line(report.headline, 240).rstrip(".:")
        if report.cause == "script":
            return f"{subject} failed in a script phase. The most telling line is: {said}."
        return f"{subject} failed, and the cause is not clear. The most telling line is: {said}."
    if not reply.errors:
        shown = "; output has its last lines" if reply.output else ""
        return f"{subject} failed, with no error message{shown}."
    error = reply.errors[0]
    place = f"{Path(error.file).name}:{error.line}: " if error.file and error.line else ""
    said = one_line(place + fitted(error.message, 220), 400).rstrip(".:")
    if report.cause == "destination" and report.requested_destination:
        asked = ", ".join(f"{key}={value}" for key, value in report.requested_destination.items())
        said += f": {one_line(asked, 120)}"
        if all("error" in row for row in report.destinations) and report.destinations:
            said += f" ({one_line(report.destinations[0]['error'].partition('. ')[0], 120)})"
    return f"{subject} failed with {counted(counts['errors'], 'error')} ({report.cause}): {said}."


def _in_full(report: BuildReport) -> str:
    lines = [
        f"{':'.join(str(at) for at in (d.file, d.line, d.column) if at)}: {level}: {d.message}"
        + "".join(f"\n  note: {note}" for note in d.notes)
        for level, found in (("error", report.errors), ("warning", report.warnings))
        for d in found
    ]
    for test in report.tests.failures if report.tests else []:
        lines.append("failed: " + " ".join(str(v) for v in asdict(test).values() if v))
    lines += [f"undefined symbol: {name}" for name in report.undefined_symbols]
    lines += [f"duplicate symbol: {name}" for name in report.duplicate_symbols]
    lines += [f"destination: {row}" for row in report.destinations]
    lines += [f"flaky: {name}" for name in (report.tests.flaky if report.tests else [])]
    lines += [report.output] if report.output else []
    return "\n".join(line.removeprefix(": ") for line in lines)
