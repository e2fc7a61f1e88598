"""Reading xcodebuild's output in one pass, live or saved."""

import re
from collections import deque
from collections.abc import Callable
from itertools import islice, takewhile

from .build_report import BuildReport, Diagnostic
from .diagnostics import MAX_MESSAGE_CHARS, Diagnostics, parse_diagnostic
from .excerpts import Excerpt, excerpt_of, fitted
from .log_text import LogText
from .runtime_reports import RuntimeReports
from .test_log import TestingLog
from .wrappers import Wrappers, formatted_test

_KEPT_LINES = 1500  # a script may print a long stack and much advice after its error
_KEPT_CHARS = 1500
_LAST_LINES = 12
_MAX_BLOCK_LINES = 2000
_BANNER = re.compile(r"\*\* ((?:[A-Z]+ ){1,3}(?:SUCCEEDED|FAILED|INTERRUPTED)) \*\*")
_BARE_ERROR = re.compile(
    r"Command \S+ (?:failed with (?:a nonzero )?exit code|emitted errors)|.*: errSec\w+$"
    r"|ld: (?!warning|symbol\(s\))|Code ?Sign(?:ing)? [Ee]rror: |Code signing is required "
    r"|No (?:certificate|profile) matching |Provisioning profile .* doesn't "
)
_UNDEFINED = re.compile(r"(?:ld: )?Undefined symbols(?: for architecture (\w+))?(?::|$)")
_SYMBOL = re.compile(r"\"?(.+?)\"?, referenced from:")
_DUPLICATE = re.compile(r"duplicate symbol '?(.+?)'? in:?(?: |$)")
_SCRIPT = re.compile(r"PhaseScriptExecution (\"[^\"]+\"|(?:\\.|\S)+)")
_DESTINATION_KEY = re.compile(r"(?:^|, )(platform|arch|variant|id|OS|name|error):")
_SIGNS_OF_XCODE = ("Command line invocation", "=== BUILD TARGET", "Build settings from command")
_AFTER_TESTS = ("Test session results", "Testing failed:", "Failing tests:")
_SCRIPT_STARTS = ("/bin/sh -c ", "PhaseScriptExecution ")
_SCRIPT_FAILED = ("Command PhaseScriptExecution", "Command /bin/sh")
_CODESIGN_SAID = re.compile(
    r"[^:]+\.(?:app|appex|framework|xctest|bundle|dylib): (?!replacing existing|error|warning)"
)
_BEFORE_DUMP = re.compile(r"Assertion failed|.*: Assertion .* failed|LLVM ERROR|UNREACHABLE")
_KNOWN_WAIT = re.compile(
    r"Unlock .{0,200} to Continue"
    r"|(?:[Dd]evice|[Ss]imulator)\b.{0,80} (?:is locked|passcode protected)"
    r"|^Password:|Waiting for .{0,80}to (?:boot|unlock|become|reconnect)|is busy: "
)

Block = Callable[[str], None]


def parse_destination(text: str) -> dict[str, str]:
    """Parse a `{ platform:..., name:... }` row, whose values may hold commas and colons."""
    parts = _DESTINATION_KEY.split(text.strip().removeprefix("{").removesuffix("}").strip())
    return dict(zip(parts[1::2], parts[2::2], strict=True))


class BuildLog:
    """Turns xcodebuild's output, fed in pieces, into a `BuildReport`.

    With `may_be_formatted`, the log may also be the output of one of xcodebuild's `Wrappers`.
    """

    def __init__(self, may_be_formatted: bool = False) -> None:
        self._wrappers = Wrappers() if may_be_formatted else None
        self._is_formatted = may_be_formatted
        self.tests = TestingLog()
        self.is_recognised = False
        self.building: str | None = None  # the target of the latest step
        self._text = LogText()
        self._report = BuildReport()
        self._found = Diagnostics()
        self._runtime = RuntimeReports()
        self._recent: deque[str] = deque(maxlen=_KEPT_LINES)
        self.is_xcodebuild = False  # it printed a line that nothing else prints
        self._has_compiler_failed = self._has_script_spoken = False
        self._is_testing = False  # the build is over, so what is printed is the app's
        self._loose_errors: list[Diagnostic] = []  # with no file, since the latest step began
        self._script_errors: list[Diagnostic] | None = None  # None outside a script phase
        self._script: Excerpt | None = None  # from the first failed script that said why
        self._block: Block | None = None  # reads the indented lines under a heading
        self._block_lines = 0
        self._banners: list[str] = []
        self._is_open = False  # work has begun since the last banner
        self._has_own_error = False  # from xcodebuild itself: a failure even with exit code 0
        self._failing: list[str] = []
        self._testing_failed: list[str] = []

    def feed(self, data: bytes) -> None:
        for line in self._text.lines(data):
            if not self._wrappers:
                self._take(line)
                continue
            is_formatted = self._is_formatted and not self.tests.is_inside_test
            if is_formatted and (event := formatted_test(line.strip().removeprefix("▸ ").strip())):
                self.tests.record(*event)
                self._is_open = True
                continue
            for raw in self._wrappers.peel(line, is_formatted):
                self._take(raw)

    @property
    def known_wait(self) -> str | None:
        """A recent line that says xcodebuild is waiting for a person or a device."""
        last = islice(reversed(self._recent), _LAST_LINES)
        return next((line[:200] for line in last if _KNOWN_WAIT.search(line[:500])), None)

    def show_output(self, report: BuildReport) -> Diagnostic | None:
        """Give a report the log's most telling lines. Returns the error that they state, if any."""
        excerpt = excerpt_of(list(self._recent))
        report.output, report.headline = excerpt.text, excerpt.headline
        return excerpt.reason

    def finish(self, exit_code: int | None = None) -> BuildReport:
        """Return the report. Exit code 0 means success unless the log shows a failure."""
        self.feed(b"")
        for held in self._wrappers.peel("", False) if self._wrappers else []:
            self._take(held)
        self._end_step()
        self.tests.end_run()
        report, banners, found = self._report, self._banners, self._found
        report.banner = banners[-1] if banners else None
        is_interrupted = any(banner.endswith("INTERRUPTED") for banner in banners)
        has_failed = any(banner.endswith("FAILED") for banner in banners) or self._has_own_error
        has_failed |= bool(exit_code) and not is_interrupted
        if self._wrappers and self._wrappers.has_ended_badly and not banners:
            has_failed = self.is_recognised = True
        has_ended_well = exit_code == 0 or (bool(banners) and not self._is_open)
        has_ended_well &= not is_interrupted
        if exit_code == 0 and not has_failed:
            found.demote_errors()
        self._add_testing_failures()
        if self.tests.has_begun or self._failing or any(map(_ends_tests, banners)):
            report.tests = self.tests.tally(self._failing, has_ended_well and not has_failed)
        has_failed |= self.tests.has_failed_run and not has_ended_well
        report.errors, report.warnings = list(found.errors.values()), list(found.warnings.values())
        report.unlisted, report.root = dict(found.unlisted), found.root
        if has_failed or report.errors or (report.tests and report.tests.failed):
            report.succeeded = False
        elif has_ended_well:
            report.succeeded = True
        elif is_interrupted:
            report.cause = "interrupted"
        self._runtime.add_to(report)
        self._add_output(report.conclude())
        self.is_recognised |= bool(banners or report.errors or report.warnings or report.tests)
        return report

    def _add_output(self, report: BuildReport) -> None:
        if report.succeeded is None:
            last = list(self._recent)
            if report.banner and (banner := f"** {report.banner} **") in last and report.cause:
                last = last[: last.index(banner)][-4:]  # what it was doing when interrupted
            report.output = "\n".join(fitted(line, 200) for line in last[-_LAST_LINES:])
        elif report.cause == "script" and self._has_compiler_failed and not self._has_script_spoken:
            # xcodebuild stops the scripts under way when a compiler fails, and lists them too.
            report.cause, report.script_phase = "compile", None
        elif self._script and not report.succeeded:
            report.output, report.headline = self._script.text, self._script.headline
        elif report.cause == "unknown" or (report.succeeded is False and not report.is_explained):
            reason = self.show_output(report)
            # A line of unknown origin is taken for the error only if it names a known cause.
            if reason and not report.errors:
                trial = BuildReport(succeeded=False, errors=[reason]).conclude()
                if trial.cause != "unknown":
                    report.errors, report.cause = trial.errors, trial.cause

    def _take(self, line: str) -> None:
        if text := line.strip():
            self._read(text, line)
            self._recent.append(text[:_KEPT_CHARS])

    def _read(self, text: str, line: str) -> None:
        if self._runtime.is_reading:
            self._runtime.read(line, self.tests.running)
        if self._found.open and self._found.continues(text, line):
            return
        if self.tests.open_message and self.tests.continues(line):
            return
        if line[0] not in " \t":
            self._block = None
            self._read_statement(text)
        elif self._block:
            self._block_lines += 1
            if self._block_lines <= _MAX_BLOCK_LINES:
                self._block(text)
        elif text.startswith("cd /"):
            self._found.folder = re.sub(r"\\(.)", r"\1", text[3:]) if "\\" in text else text[3:]
        elif text[0] in "/*" and len(text) < 2000 and (": error: " in text or text[0] == "*"):
            self._read_statement(text)  # some tools indent xcodebuild's output

    def _read_statement(self, text: str) -> None:
        if "** " in text and (banner := _BANNER.match(text)):
            self._end_action(banner[1])
        elif self.tests.read(text):
            self._is_open |= not (self._banners and self._banners[-1].startswith("TEST"))
            self._begin_testing()
        elif ": " in text and self._read_diagnostic(text):
            pass
        elif text.endswith("')") and (start := text.rfind(" (in target '")) > 0:
            self._end_step()
            self.building = text[start + 13 :].partition("'")[0]
            self.is_recognised = self._is_open = self.is_xcodebuild = True
            self._is_formatted = self._is_testing = False
            self._script_errors = [] if text.startswith(_SCRIPT_STARTS) else None
        elif text.startswith(_SIGNS_OF_XCODE):
            self.is_recognised = self._is_open = self.is_xcodebuild = True
            self._is_testing = False
            self._open_block(self._invocation)
        elif text.startswith(_AFTER_TESTS):
            self.tests.end_run()
            self._read_heading(text)
        else:
            self._runtime.watch(text, self.tests.running)
            if not self.tests.is_inside_test:
                self._read_heading(text)

    def _read_heading(self, text: str) -> None:
        report = self._report
        if text == "Failing tests:":
            self._open_block(self._failing.append)
        elif text == "Testing failed:":
            self._open_block(self._testing_failure)
        elif text == "The following build commands failed:":
            self._open_block(self._failed_command)
        elif found := _UNDEFINED.match(text):
            report.architecture = found[1] or report.architecture
            if found[1] or not (report.architecture or report.undefined_symbols):
                self._found.add("error", Diagnostic(text.rstrip(":")))
            self._open_block(self._undefined_symbol)
        elif text == "Stack dump:" and not self._is_testing:
            before = filter(_BEFORE_DUMP.match, islice(reversed(self._recent), _LAST_LINES))
            self._found.add_compiler_crash(next(before, ""))
        elif found := _DUPLICATE.match(text):
            _add_once(report.duplicate_symbols, found[1])
        elif _BARE_ERROR.match(text[:1000]):
            if text.startswith(_SCRIPT_FAILED):
                self._explain_script()
            elif text.startswith("Command CodeSign"):
                before = filter(_CODESIGN_SAID.match, islice(reversed(self._recent), 3))
                if said := next(before, None):
                    self._found.add("error", Diagnostic(fitted(said, MAX_MESSAGE_CHARS)))
            self._found.add("error", Diagnostic(fitted(text, MAX_MESSAGE_CHARS)))

    def _read_diagnostic(self, text: str) -> bool:
        if not (parsed := parse_diagnostic(text)):
            return False
        level, place, found = parsed
        # What an app prints while it is tested says nothing about the build. swift's own errors
        # have nothing before them.
        may_be_apps = not found.file and (bool(place) or self.is_xcodebuild)
        if place != "xcodebuild":
            if self.tests.is_inside_test or (self._is_testing and may_be_apps):
                return True
            if level == "error" and may_be_apps and len(self._loose_errors) < _MAX_BLOCK_LINES:
                self._loose_errors.append(found)
        self.is_xcodebuild |= place == "xcodebuild"
        self._has_own_error |= (place, level) == ("xcodebuild", "error")
        if level == "error" and found.message.startswith("Undefined symbol: "):
            _add_once(self._report.undefined_symbols, found.message.partition(": ")[2])
        if self._found.add(level, found) and level == "error":
            if self._script_errors is not None and place != "xcodebuild":
                self._script_errors.append(found)
                self._has_script_spoken = True
            if not found.line and (place == "xcodebuild" or found.message.endswith(":")):
                self._open_block(lambda line: self._detail(found, line))
        return True

    def _begin_testing(self) -> None:
        """Note that the build is over. The host app starts, and logs, before the first test."""
        self._found.discard(self._loose_errors)
        self._loose_errors, self._script_errors, self._is_testing = [], None, True

    def _end_step(self) -> None:
        self._found.close()
        # xcodebuild adds no line of its own to a script that printed "error:".
        if self._script_errors and not any(error.line for error in self._script_errors):
            self._explain_script()
        self._loose_errors, self._script_errors = [], None

    def _explain_script(self) -> None:
        """Keep what the script that has just ended printed, and add its reason as an error."""
        starts = (*_SCRIPT_STARTS, *_SCRIPT_FAILED)
        printed = takewhile(lambda line: not line.startswith(starts), reversed(self._recent))
        excerpt = excerpt_of(list(printed)[::-1])
        reason, stated, self._script_errors = excerpt.reason, self._script_errors, None
        if not (self._script and self._script.headline):
            self._script = excerpt
        self._has_script_spoken |= bool(excerpt.headline)
        if reason and (not stated or (reason.line and not any(error.line for error in stated))):
            self._found.add("error", reason)

    def _end_action(self, banner: str) -> None:
        self._end_step()
        self.tests.end_run()
        self._banners = [*self._banners[-1000:], banner]
        self._is_open, self._is_formatted = False, bool(self._wrappers)
        self._is_testing = False
        self._has_own_error &= not banner.endswith("SUCCEEDED")
        if all(earlier.endswith("SUCCEEDED") for earlier in self._banners):
            self._found.demote_errors()
            self._script = None

    def _add_testing_failures(self) -> None:
        """Add errors from "Testing failed:", unless they repeat compile errors or crashes."""
        if self._found.errors:
            return
        for text in self._testing_failed:
            is_new = not self._failing or "encountered an error" in text
            if is_new and not text.endswith(":") and not self.tests.names_a_failure(text):
                self._found.add("error", Diagnostic(fitted(text, MAX_MESSAGE_CHARS)))

    def _invocation(self, text: str) -> None:
        self.tests.is_retrying |= "-retry-tests-on-failure" in text

    def _testing_failure(self, text: str) -> None:
        self._testing_failed.append(text)
        if "encountered an error" in text:  # so the app was built, and launched
            self._begin_testing()

    def _open_block(self, block: Block) -> None:
        self._block, self._block_lines = block, 0

    def _detail(self, error: Diagnostic, text: str) -> None:
        if not text.startswith("{"):
            if not re.match(r"\w+ destinations for", text):
                error.message = f"{error.message} {text}"[:MAX_MESSAGE_CHARS]
        elif self._block_lines == 1:
            self._report.requested_destination = parse_destination(text)
        else:
            self._report.destinations.append(parse_destination(text))

    def _failed_command(self, text: str) -> None:
        self._has_compiler_failed |= text.startswith(("SwiftCompile", "CompileSwift", "CompileC"))
        if (found := _SCRIPT.match(text)) and not self._report.script_phase:
            self._report.script_phase = re.sub(r"\\(.)", r"\1", found[1].strip('"'))

    def _undefined_symbol(self, text: str) -> None:
        if found := _SYMBOL.fullmatch(text):
            _add_once(self._report.undefined_symbols, found[1])


def _ends_tests(banner: str) -> bool:
    return banner.startswith("TEST") and "BUILD" not in banner


def _add_once(names: list[str], name: str) -> None:
    if len(names) < _MAX_BLOCK_LINES and name[:300] not in names:
        names.append(name[:300])
