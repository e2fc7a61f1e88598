"""Reading the output of `swift build` and `swift test`, live or saved.

Diagnostics and test lines are the same as xcodebuild's, so `BuildLog` reads them. This adds what
differs: there is no result banner, and nothing reports a test that took its process with it.
"""

import re
from pathlib import Path

from ..xcode.build_log import BuildLog
from ..xcode.build_report import BuildReport, Diagnostic, FailedTest, TestTally
from ..xcode.log_text import LogText, without_log_marks
from ..xcode.test_log import plain_name

_MAX_SYMBOLS = 2000
_SIGNS_OF_SWIFT = re.compile(
    r"Building for (?:debugging|production)\.\.\.|Build (?:of \w+:? '.{1,200}' )?complete!"
    r"|\] (?:Planning build|Testing \w+\.)|error: [\w-]+ command failed with exit code \d+ \(use -v"
    r"(?<!linker command failed with exit code 1 \(use -v)|: Invalid manifest|error: '[\w.-]+': "
    r"|Test Case '\w+\.\w+' started at|error: no tests found|No matching test cases were run"
)
_SIGNS_OF_XCODE = re.compile(
    r"Command line invocation|\(in target '|=== BUILD TARGET|\*\* [A-Z ]+ \*\*|xcodebuild|▸ "
)
_REDRAW = "\x1b[2K"  # on a terminal, each line of progress replaces the last
_STEP = re.compile(r"\[(?P<done>\d{1,9})/(?P<total>\d{1,9})\] (?:Testing (?P<test>\S+))?")
_BUILT = re.compile(r"Build (?:of \w+:? '.*' )?complete!")
_XCTEST_RUN = re.compile(r"Test Suite '(?:All|Selected) tests' (started|passed|failed)")
_TESTING_RUN = re.compile(r"\W{1,3} +Test run (?:with \d+ .{0,40}?)?(started|passed|failed)")
_DIED = re.compile(r"error: (?:Process '.*' e|E)xited with (?:unexpected )?signal code (\d+)")
_FRAME = re.compile(r" *\d+ .* at (?P<file>/[^:]+\.swift):(?P<line>\d{1,9})(?::\d+)?")
_NOT_THE_PACKAGE = re.compile(r"/\.build/|/stdlib/public/|/swift-generated-sources/")
_RUNTIME_FAILURE = re.compile(r"Swift runtime failure: .*?(?= in \S+ at |$)")
# GNU ld and gold, then lld. Apple's linker is read by BuildLog.
_UNDEFINED = re.compile(r"undefined reference to [`'](.+)'$|error: undefined symbol: (.+)")
_DUPLICATE = re.compile(r"multiple definition of [`'](.+?)'|error: duplicate symbol: (.+)")
# These only say that something else went wrong.
_CONSEQUENCE = re.compile(
    r"[\w-]+ command failed (?:with exit code|due to signal)|fatalError$|ExitCode\("
    r"|'[^']+': Invalid manifest|cancelled$"
)
_INVOCATION = re.compile(r" \(compiled with: \[.*")
_UNRESOLVED = re.compile(
    r"Dependencies could not be resolved|Failed to clone repository|Couldn.t fetch updates"
    r"|the package (?:manifest )?at .* cannot be accessed|product '.*' required by package"
    r"|unknown package '|out-of-date resolved file|resolved file is required"
)


def looks_like_package_log(text: str) -> bool:
    """Say whether swift wrote a log. A script phase of an Xcode build may run swift too."""
    text = without_log_marks(text)
    return not _SIGNS_OF_XCODE.search(text) and bool(_SIGNS_OF_SWIFT.search(text))


class PackageLog:
    """Turns swift's output, fed in pieces, into a `BuildReport`. A saved log has no `folder`."""

    def __init__(self, folder: Path | None = None) -> None:
        self._folder = folder
        self._text, self._log = LogText(), BuildLog()
        self._step = ""
        self._is_complete = False  # the last thing that began has also ended
        self._is_run_open = False
        self._has_died = self._is_crashed_thread = False
        self._parallel = 0  # with --parallel, XCTest prints the output of failed tests only
        self._cut_short: list[FailedTest] = []
        self._fault = FailedTest("")  # what the backtrace says of a crash
        self._undefined: dict[str, None] = {}
        self._duplicate: dict[str, None] = {}

    def feed(self, data: bytes) -> None:
        passed_on: list[str] = []
        for line in self._text.lines(data.replace(_REDRAW.encode(), b"\n")):
            if run := _XCTEST_RUN.match(line) or _TESTING_RUN.match(line):
                self._pass_on(passed_on)
                self._mark_run(has_started=run[1] == "started")
            if self._read(line):
                passed_on.append(line)
        self._pass_on(passed_on)

    def progress(self, doing: str) -> str:
        tests = self._log.tests
        if tests.has_begun:
            return f"Testing: {tests.passed_lines} passed"
        return f"{doing}: step {self._step}" if self._step else doing

    def finish(self, exit_code: int | None = None) -> BuildReport:
        """Return the report. Without an exit code, the log's own ending gives the result."""
        self.feed(b"")
        if self._is_run_open and (exit_code is not None or self._has_died):
            self._end_early()
        report = self._log.finish(exit_code)
        if exit_code is None and report.succeeded is None and self._is_complete:
            report.succeeded, report.output = True, None
        self._add_tests(report)
        self._put_causes_first(report)
        if self._has_died or self._cut_short:
            report.succeeded = False
        elif report.cause == "no-tests":
            return report
        if report.conclude().cause in ("unknown", "script"):
            report.cause = _package_cause(report.errors) or report.cause
        if report.succeeded is False:
            report.output = None
            if report.cause == "unknown":
                self._log.show_output(report)
        report.root = report.root or (None if self._folder else _package_root(report))
        return report

    def _pass_on(self, lines: list[str]) -> None:
        if lines:
            self._log.feed("\n".join([*lines, ""]).encode(errors="replace"))
            lines.clear()

    def _read(self, line: str) -> bool:
        """Take what only swift prints from a line. Returns whether `BuildLog` should see it."""
        if self._is_run_open:
            self._read_backtrace(line)
        elif step := _STEP.match(line):
            self._step = f"{step['done']} of {step['total']}"
            self._parallel += bool(step["test"])
            self._is_complete = bool(step["test"]) and step["done"] == step["total"]
            return False
        elif line.startswith("Building for "):
            self._is_complete = False
        elif _BUILT.match(line):
            self._is_complete = True
        elif " reference to " in line or " symbol: " in line or " definition of " in line:
            for pattern, names in ((_UNDEFINED, self._undefined), (_DUPLICATE, self._duplicate)):
                if (found := pattern.search(line)) and len(names) < _MAX_SYMBOLS:
                    names[(found[1] or found[2])[:300]] = None
        # It may come before the tests' own output, which swift holds back.
        self._has_died |= bool(_DIED.match(line))
        return True

    def _read_backtrace(self, line: str) -> None:
        if line.startswith("Thread "):
            self._is_crashed_thread = line.rstrip().endswith("crashed:")
        if self._fault.file or not self._is_crashed_thread:
            return
        if failure := _RUNTIME_FAILURE.search(line[:2000]):
            self._fault.message = failure[0]
        if (frame := _FRAME.fullmatch(line[:2000])) and not _NOT_THE_PACKAGE.search(frame["file"]):
            self._fault.file, self._fault.line = frame["file"], int(frame["line"])

    def _mark_run(self, has_started: bool) -> None:
        if has_started and self._is_run_open:
            self._end_early()
        self._is_run_open, self._is_complete = has_started, not has_started
        self._fault, self._is_crashed_thread = FailedTest(""), False

    def _end_early(self) -> None:
        """Record that a run's process ended before the run did. swift ignores an exit(0) there."""
        self._is_run_open = False
        test = self._log.tests.end_in_crash()
        fault = self._fault
        # The runtime names its own file for an index out of range, and gives no folder.
        if fault.file:
            test.file, test.line = fault.file, fault.line
        test.message = test.message or fault.message
        self._cut_short.append(test)

    def _add_tests(self, report: BuildReport) -> None:
        how = "crashed" if self._has_died else "exited"
        for test in self._cut_short:
            test.message = test.message or f"The process {how} before the tests ended."
        if self._parallel:
            report.tests = tests = report.tests or TestTally()
            failed = sum("." in plain_name(test.name) for test in tests.failures)
            tests.passed += max(0, self._parallel - failed)
        for test in report.tests.failures if report.tests else []:
            if test.file == "<EXPR>":  # XCTest's place for a thrown error
                test.file = test.line = None

    def _put_causes_first(self, report: BuildReport) -> None:
        report.undefined_symbols += [
            s for s in self._undefined if s not in report.undefined_symbols
        ]
        report.duplicate_symbols += [
            s for s in self._duplicate if s not in report.duplicate_symbols
        ]
        errors = report.errors
        if report.tests and report.tests.failed:
            errors = [error for error in errors if not _DIED.match(f"error: {error.message}")]
        causes = [error for error in errors if error.file or not _CONSEQUENCE.match(error.message)]
        if not causes and errors:
            causes = [Diagnostic(f"Undefined symbol: {name}") for name in self._undefined]
            causes += [Diagnostic(f"duplicate symbol: {name}") for name in self._duplicate]
        for error in errors:
            error.message = _INVOCATION.sub("", error.message)
        # As in Xcode's log, the lines about a failed link stay, since no place stands for them.
        about_link = [e for e in errors if re.match(r"link(?:er)? command failed", e.message)]
        report.errors = [*causes, *about_link] or errors[:1]


def _package_cause(errors: list[Diagnostic]) -> str | None:
    if any(_UNRESOLVED.search(error.message) for error in errors):
        return "package-resolution"
    # What is wrong with a manifest is said of the file, or of the package by its name.
    if any("/Package" in (e.file or "") or re.match(r"'[^']+': ", e.message) for e in errors):
        return "manifest"
    return "no-tests" if any(e.message.startswith("no tests found") for e in errors) else None


def _package_root(report: BuildReport) -> str | None:
    """Find the folder of the package that a saved log is about, from its layout."""
    failures = report.tests.failures if report.tests else []
    files = [each.file or "" for each in (*report.errors, *report.warnings)]
    files += [test.file or "" for test in failures]
    found = (re.match(r"(/.+?)/(?:Sources/|Tests/|Package\.swift)", file) for file in files)
    return next((each[1] for each in found if each), None)
