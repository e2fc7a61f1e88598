"""Reading xcodebuild's output in one pass, live or saved."""

import os
import re
from collections import Counter, deque
from collections.abc import Callable

from .build_report import BuildReport, Diagnostic
from .log_text import LogText, as_raw, formatted_test
from .test_log import TestingLog

_MAX_LISTED = 10_000
_MAX_MESSAGE_CHARS = 1000
_MAX_BLOCK_LINES = 2000
_BANNER = re.compile(r"\*\* ((?:[A-Z]+ ){1,3}(?:SUCCEEDED|FAILED|INTERRUPTED)) \*\*")
_LEVEL = re.compile(r"(?:^|: )(?:fatal )?(error|warning|note|remark): ")
_POSITION = re.compile(r"(?P<file>.+?):(?P<line>\d{1,9})(?::(?P<column>\d{1,9}))?")
_TOOL = re.compile(r"[\w.+-]+(?:\[[\d:]+\])?")
_IN_TARGET = re.compile(r" \(in target '(.{1,255}?)'(?: from project '.{0,255}')?\)$")
_BARE_ERROR = re.compile(
    r"Command \S+ (?:failed with (?:a nonzero )?exit code|emitted errors)|.*: errSec\w+$"
    r"|ld: (?!warning|symbol\(s\))|Code ?Sign(?:ing)? [Ee]rror: |Code signing is required "
    r"|No (?:certificate|profile) matching |Provisioning profile .* doesn't "
)
_ECHO = re.compile(r" *(\d*) \|(?: (.*))?")
_UNDEFINED = re.compile(r"(?:ld: )?Undefined symbols(?: for architecture (\w+))?(?::|$)")
_SYMBOL = re.compile(r"\"?(.+?)\"?, referenced from:")
_DUPLICATE = re.compile(r"duplicate symbol '?(.+?)'? in:?(?: |$)")
_SCRIPT = re.compile(r"PhaseScriptExecution (\"[^\"]+\"|(?:\\.|\S)+)")
_DESTINATION_KEY = re.compile(r"(?:^|, )(platform|arch|variant|id|OS|name|error):")
_SIGNS_OF_XCODE = ("Command line invocation", "=== BUILD TARGET", "Build settings from command")
_AFTER_TESTS = ("Test session results", "Testing failed:", "Failing tests:")
_NOT_THE_PROJECT = re.compile(r"/(?:DerivedData|SourcePackages)/")
_PROJECT_DEPTH = 3  # a folder as shallow as /Users/name cannot be a project's root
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

    With `may_be_formatted`, a formatter's marks are read too, but never within xcodebuild's own
    output, where a script or an app may print the same marks.
    """

    def __init__(self, may_be_formatted: bool = False) -> None:
        self._may_be_formatted = self._is_formatted = may_be_formatted
        self.tests = TestingLog()
        self.is_recognised = False
        self.building: str | None = None  # the target of the latest step
        self._text = LogText()
        self._report = BuildReport()
        self._errors: dict[tuple[object, ...], Diagnostic] = {}
        self._warnings: dict[tuple[object, ...], Diagnostic] = {}
        self._unlisted: Counter[str] = Counter()
        self._recent: deque[str] = deque(maxlen=12)
        self._block: Block | None = None  # reads the indented lines under a heading
        self._block_lines = 0
        self._echoing: list[Diagnostic] = []  # the error whose source line may come next
        self._banners: list[str] = []
        self._is_open = False  # work has begun since the last banner
        self._has_own_error = False  # from xcodebuild itself: a failure even with exit code 0
        self._folder = ""
        self._folders: set[str] = set()  # each holds a diagnostic's file and its step's folder
        self._failing: list[str] = []
        self._testing_failed: list[str] = []

    def feed(self, data: bytes) -> None:
        for line in self._text.lines(data):
            if self._may_be_formatted:  # a saved log may have been copied from a web page
                line = line.replace("\xa0", " ")
            if text := line.strip():
                self._read(text, line)
                self._recent.append(text)

    @property
    def last_lines(self) -> str:
        return "\n".join(line[:200] for line in self._recent)

    @property
    def known_wait(self) -> str | None:
        """A recent line that says xcodebuild is waiting for a person or a device."""
        return next((line[:200] for line in self._recent if _KNOWN_WAIT.search(line[:500])), None)

    def finish(self, exit_code: int | None = None) -> BuildReport:
        """Return the report. Exit code 0 means success unless the log shows a failure."""
        self.feed(b"")
        self.tests.end_run()
        report, banners = self._report, self._banners
        report.banner = banners[-1] if banners else None
        has_failed = bool(exit_code) or any(not b.endswith("SUCCEEDED") for b in banners)
        has_ended_well = exit_code == 0 or (bool(banners) and not self._is_open)
        has_failed |= self._has_own_error
        if exit_code == 0 and not has_failed:
            self._demote_errors()
        self._add_testing_failures()
        report.errors, report.warnings = list(self._errors.values()), list(self._warnings.values())
        report.unlisted = dict(self._unlisted)
        if self.tests.has_begun or self._failing or any(map(_ends_tests, banners)):
            report.tests = self.tests.tally(self._failing, has_ended_well and not has_failed)
        has_failed |= self.tests.has_failed_run and not has_ended_well
        if has_failed or report.errors or (report.tests and report.tests.failed):
            report.succeeded = False
        elif has_ended_well:
            report.succeeded = True
        report.root = min(sorted(self._folders), key=len, default=None)
        if report.conclude().cause == "unknown" or report.succeeded is None:
            report.output = report.output or self.last_lines
        self.is_recognised |= bool(banners or report.errors or report.warnings or report.tests)
        return report

    def _read(self, text: str, line: str) -> None:
        if self._echoing and self._take_source(line):
            return
        if self._is_formatted and not self.tests.is_inside_test:
            if event := formatted_test(text):
                self.tests.record(*event)
                self._is_open = True
                return
            if (raw := as_raw(text)) != text:
                line = text = raw
        if line[0] not in " \t":
            self._block = None
            self._read_statement(text)
        elif self._block:
            self._block_lines += 1
            if self._block_lines <= _MAX_BLOCK_LINES:
                self._block(text)
        elif text.startswith("cd /"):
            self._folder = re.sub(r"\\(.)", r"\1", text[3:]) if "\\" in text else text[3:]
        elif text[0] in "/*" and len(text) < 2000 and (": error: " in text or text[0] == "*"):
            self._read_statement(text)  # Flutter and others indent xcodebuild's output

    def _read_statement(self, text: str) -> None:
        if "** " in text and (banner := _BANNER.match(text)):
            self._end_action(banner[1])
        elif self.tests.read(text):
            self._is_open |= not (self._banners and self._banners[-1].startswith("TEST"))
        elif ": " in text and self._read_diagnostic(text):
            pass
        elif text.endswith("')") and (start := text.rfind(" (in target '")) > 0:
            self.building = text[start + 13 :].partition("'")[0]
            self.is_recognised = self._is_open = True
            self._is_formatted = False
        elif text.startswith(_SIGNS_OF_XCODE):
            self.is_recognised = self._is_open = True
        elif text.startswith(_AFTER_TESTS):
            self.tests.end_run()
            self._read_heading(text)
        elif not self.tests.is_inside_test:
            self._read_heading(text)

    def _read_heading(self, text: str) -> None:
        report = self._report
        if text == "Failing tests:":
            self._open_block(self._failing.append)
        elif text == "Testing failed:":
            self._open_block(self._testing_failed.append)
        elif text == "The following build commands failed:":
            self._open_block(self._failed_command)
        elif found := _UNDEFINED.match(text):
            report.architecture = found[1]
            self._add("error", Diagnostic(text.rstrip(":")))
            self._open_block(self._undefined_symbol)
        elif text.startswith("> Symbol: "):  # xcpretty's
            _add_once(report.undefined_symbols, text.removeprefix("> Symbol: "))
        elif found := _DUPLICATE.match(text):
            _add_once(report.duplicate_symbols, found[1])
        elif _BARE_ERROR.match(text[:1000]):
            self._add("error", Diagnostic(text[:_MAX_MESSAGE_CHARS]))
            if text.startswith(("Command PhaseScriptExecution", "Command /bin/sh")):
                printed = self.last_lines.rpartition("/bin/sh -c ")
                report.output = printed[2].partition("\n")[2] if printed[1] else printed[2]

    def _read_diagnostic(self, text: str) -> bool:
        found = _LEVEL.search(text)
        if not found:
            return False
        level, place, message = found[1], text[: found.start()], text[found.end() :]
        diagnostic = _located(place)
        # What an app prints while it is tested says nothing about the build.
        is_from_app = self.tests.is_inside_test and place != "xcodebuild"
        if not diagnostic or level in ("note", "remark") or is_from_app:
            return diagnostic is not None
        if target := _IN_TARGET.search(message):
            message, diagnostic.target = message[: target.start()], target[1]
        diagnostic.message = message[:_MAX_MESSAGE_CHARS]
        self._has_own_error |= (place, level) == ("xcodebuild", "error")
        if level == "error" and message.startswith("Undefined symbol: "):
            _add_once(self._report.undefined_symbols, message.removeprefix("Undefined symbol: "))
        if self._add(level, diagnostic) and level == "error":
            if diagnostic.line:
                self._echoing = [diagnostic]
            elif place == "xcodebuild" or message.endswith(":"):
                self._open_block(lambda line: self._detail(diagnostic, line))
        return True

    def _take_source(self, line: str) -> bool:
        """Read the source line echoed under an error, alone or among numbered lines."""
        error = self._echoing[0]
        if numbered := _ECHO.fullmatch(line):
            if numbered[1] == str(error.line):
                error.source, self._echoing = (numbered[2] or "").strip()[:200], []
            return True
        if len(self._echoing) == 1 and error.column and not line.startswith("/"):
            self._echoing.append(Diagnostic(line.strip()[:200]))
            return False
        # A bare line is known to be source by the caret under it, which Swift omits after an emoji.
        has_caret = "^" in line and not line.strip(" \t~^")
        if len(self._echoing) == 2 and (has_caret or line.startswith(f"{error.file}:")):
            error.source = self._echoing[1].message
        self._echoing = []
        return False

    def _add(self, level: str, found: Diagnostic) -> bool:
        kept = self._errors if level == "error" else self._warnings
        key = (found.file, found.line, found.column, found.message)
        if key in kept:
            return False
        if len(kept) >= _MAX_LISTED:
            self._unlisted[f"{level}s"] += 1
            return False
        kept[key] = found
        if self._folder and found.file and not _NOT_THE_PROJECT.search(found.file):
            folder = self._folder.removesuffix("/Pods")
            shared = os.path.commonpath([folder, f"/{found.file}"])
            if shared == folder or shared.count("/") >= _PROJECT_DEPTH:
                self._folders.add(shared)
        return True

    def _end_action(self, banner: str) -> None:
        self.tests.end_run()
        self._banners = [*self._banners[-1000:], banner]
        self._is_open, self._is_formatted = False, self._may_be_formatted
        self._has_own_error &= not banner.endswith("SUCCEEDED")
        if all(earlier.endswith("SUCCEEDED") for earlier in self._banners):
            self._demote_errors()

    def _demote_errors(self) -> None:
        """Turn errors into warnings: a script can print "error:" in a build that succeeds."""
        for error in self._errors.values():
            self._add("warning", error)
        self._errors.clear()

    def _add_testing_failures(self) -> None:
        """Add errors from "Testing failed:", unless they repeat compile errors or crashes."""
        if self._errors:
            return
        for text in self._testing_failed:
            is_new = not self._failing or "encountered an error" in text
            if is_new and not text.endswith(":") and not self.tests.names_a_failure(text):
                self._add("error", Diagnostic(text[:_MAX_MESSAGE_CHARS]))

    def _open_block(self, block: Block) -> None:
        self._block, self._block_lines = block, 0

    def _detail(self, error: Diagnostic, text: str) -> None:
        if not text.startswith("{"):
            if not re.match(r"\w+ destinations for", text):
                error.message = f"{error.message} {text}"[:_MAX_MESSAGE_CHARS]
        elif self._block_lines == 1:
            self._report.requested_destination = parse_destination(text)
        else:
            self._report.destinations.append(parse_destination(text))

    def _failed_command(self, text: str) -> None:
        if found := _SCRIPT.match(text):
            self._report.script_phase = re.sub(r"\\(.)", r"\1", found[1].strip('"'))

    def _undefined_symbol(self, text: str) -> None:
        if found := _SYMBOL.fullmatch(text):
            _add_once(self._report.undefined_symbols, found[1])


def _ends_tests(banner: str) -> bool:
    return banner.startswith("TEST") and "BUILD" not in banner


def _add_once(names: list[str], name: str) -> None:
    if len(names) < _MAX_BLOCK_LINES and name[:300] not in names:
        names.append(name[:300])


def _located(place: str) -> Diagnostic | None:
    """Parse the text before "error:": nothing, a tool or a path. None for echoed source code."""
    place = place.partition(":PACKAGE-TARGET:")[0].removesuffix(":")
    position = _POSITION.fullmatch(place)
    file = position["file"] if position else place
    if file.startswith("/") and not file.startswith(("//", "/*")):
        file = file.partition(": ")[0]
    elif not place or place == "<unknown>:0" or (_TOOL.fullmatch(place) and not position):
        return Diagnostic("")
    elif not position or not re.fullmatch(r"[\w@.][^\"()=]*\.\w+", file):
        return None
    if not position:
        return Diagnostic("", file)
    column = int(position["column"] or 0) or None
    return Diagnostic("", file, int(position["line"]) or None, column)
