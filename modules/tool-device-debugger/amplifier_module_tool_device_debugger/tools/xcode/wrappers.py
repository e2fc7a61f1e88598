"""Rewriting what a wrapper of xcodebuild printed as the lines that xcodebuild itself prints.

The wrappers are xcbeautify, xcpretty, fastlane, Expo, Flutter, and Xcode's Copy command. The
parser knows none of them. To add one, teach `Wrappers` its marks.
"""

import re
from collections import deque
from urllib.parse import unquote

from .build_report import FailedTest

_MAX_MATCHED_CHARS = 2000
_PLACE = r"(?:/.+?|[\w@.][^\s:]*\.\w+):\d+(?::\d+)?"

# xcbeautify and xcpretty, whose marks Expo shares.
_ERROR = re.compile(r"(?:❌|\[x\]) +(.+)")
_WARNING = re.compile(r"(?:⚠️?|\[!\](?= +/)) +(.+)")
_ANNOTATION = re.compile(
    r"::(?P<level>error|warning) ?(?:file=(?P<file>[^,]+?)(?:,line=(?P<line>\d+))?"
    r"(?:,col=(?P<column>\d+))?)?::\s*(?P<message>.+)"
)
_PLACED = re.compile(rf"({_PLACE}): (?:(?:fatal )?(?:[Ee]rror|[Ww]arning): )?(.*)")
_RAW = re.compile(
    r"Undefined symbols|duplicate symbol|ld: |(?:[\w-]+: |/.+?: )?(?:fatal )?(?:error|warning): "
)
_OF_A_BUILD = re.compile(r"\(in target '|[Ss]igning|[Pp]rofile|certificate|exit code")
_SYMBOL = re.compile(r"(?:>|┌─) Symbol: (.+)")
_SUCCESS = re.compile(
    r"(?:› )?(Build|Clean|Archive|Analyze|Test(?: Build| Execute)?) Succeeded(?: \[.*|\s+\d.*)?",
    re.I,
)
_TIME = r" \([\d.]+ seconds\)"
_DEVICE = r"(?: on '(?:(?! on ').)+')?"
_TEST = re.compile(
    rf"(?P<mark>[✔✓✖✗⊘]) (?:\[(?P<suite>[^\]]+)\] )?(?P<name>\".+\"|\w+(?:\(\S*\))?)"
    rf"(?:{_DEVICE}{_TIME}.*|, (?P<reason>.+)| skipped.*)"
)
_EVENTS = {"✔": "passed", "✓": "passed", "⊘": "skipped"}
_ISSUE = re.compile(
    r"(?:⚠️?|\[!\]) +Test (?>(?P<name>.{1,1000}?) recorded an issue)"
    r"(?: with \d+ arguments? (?P<arguments>.{1,1000}?)|.{0,1000}?) at "
    r"(?P<file>[^:]{1,1024}+):(?P<line>\d{1,9}):\d+: (?P<reason>.*)"
)
_ANNOTATED_FAILURE = re.compile(rf"::error ?:: *(?=(?:\".+\"|\w+(?:\(\S*\))?){_DEVICE}{_TIME})")

# How Flutter, Expo, React Native, fastlane and Xcode end a build.
_FAILURE = re.compile(
    r"(?:CommandError: |error )?Failed to build (?:iOS|ios|macOS) (?:app|project)"
    r"|\[!\] Error building the application|Build failed\s+\d.* seconds$"
)
# These end a command that may have failed before xcodebuild ran, or after it succeeded.
_GAVE_UP = re.compile(
    r"fastlane finished with errors|(?:Error: )?Error running pod install"
    r"|Command `pod install` failed"
)
# Gradle, Expo and `flutter -v` print these in a script phase too, so they are no banner.
_ENDED_BADLY = re.compile(r"BUILD FAILED in \d|CommandError: ")
_FLUTTER_EXIT = re.compile(r"exiting with code [1-9]\d*$")
_FLUTTER_SUCCESS = re.compile(r"(?:✓ )?Built \S*build/(?:ios|macos)/")

_FLUTTER_CLOCK = re.compile(r"(?:\[ *(?:\+\d+ ms| {8})\](?: |$))+")
_FLUTTER_ISSUE = re.compile(r"((?:[A-Z][\w&/+-]* ){1,6})\(Xcode\): +(.+)")
_OLD_ERROR = "[BCEROR]"  # the legacy build system's mark
_FLUTTER_QUOTE = 4  # how far Flutter indents what it quotes under an arrow
_LONE_PLACE = re.compile(rf"(?:└─ ?)?({_PLACE})")
_AFTER_ISSUE = re.compile(r".*\(Xcode\): |Could not build the|Encountered error while|❌|⚠|›|```")

_EXPO_STEP = re.compile(r"› (?:Planning build|(?:Compiling|Executing|Linking|Packaging) .* » )")
_EXPO_PLACE = re.compile(rf"(❌|⚠️?) +\(({_PLACE})\)")
_EXPO_SCRIPT = re.compile(r"❌ +Script '(.+)' failed")
_FRAME_ROW = re.compile(r"(?P<mark>>)? *(?P<number>\d*) \|(?P<text>.*)")

_COPY_HEADING = re.compile(r"Showing (?:All|Recent) (Errors Only|Issues|Messages)(?: (.+))?")
_COPIED = re.compile(r"(/[^:]+\.\w+(?::\d+){0,2}):? ([A-Z'\"].+)")
_COPIED_ERROR = re.compile(r"Undefined symbol: |Linker command failed|\d+ duplicate symbols?$")
_COPIED_WARNING = re.compile(
    r"deprecated|never (?:used|mutated|read)|is unused|[Uu]nused|this is an error in|will never be"
)
_TRANSCRIPT = re.compile(
    r"Build target |Prepare (?:build|packages)|.*\(in target\b|cd /|export "
    r"|(?:PhaseScriptExecution|Compile[A-Z]\w*|Swift[A-Z]\w+|Ld|CodeSign) "
)


class Wrappers:
    """Peels the wrappers off a log, a line at a time. A line may be held until the next."""

    def __init__(self) -> None:
        self._clock_width = 0  # of `flutter -v`, which indents a message's later lines as far
        self._is_quoted = self._is_expo = self._has_result = False
        self._held: tuple[str, str] | None = None  # a level and message, before the place
        self._framed: tuple[str, str] | None = None  # Expo's level and place, before the message
        self._framed_source = self._cut_path = ""
        self.has_ended_badly = False
        self._copied: str | None = "Issues"  # what Xcode's list showed, while this may be one
        self._has_copy_heading = False
        self._raw_errors: deque[str] = deque(maxlen=200)

    def peel(self, line: str, is_formatted: bool) -> list[str]:
        """Return xcodebuild's lines for one of the log's.

        `is_formatted` is false within xcodebuild's own output, where a script or an app may print
        a formatter's marks.
        """
        line = self._unindented(line.replace("\xa0", " "))  # it may come from a web page
        text = line.strip()[:_MAX_MATCHED_CHARS]
        if self._held:
            (level, message), self._held = self._held, None
            cut_path, self._cut_path = self._cut_path, ""
            if place := _LONE_PLACE.fullmatch(cut_path + text):
                return [f"{unquote(place[1])}: {level}: {message}"]  # Flutter takes it from a URL
            message = f"{message} {cut_path}".rstrip()
            if line[:1].strip() and not self._is_expo and not _AFTER_ISSUE.match(text):
                if text[0] == "/":  # Flutter wraps a long line, even within a path
                    self._cut_path, text = text, ""
                self._held = level, f"{message} {text}".rstrip()[:_MAX_MATCHED_CHARS]
                return []
            return [_diagnostic(level, message), *self._rewritten(line, text, is_formatted)]
        return self._rewritten(line, text, is_formatted)

    def _unindented(self, line: str) -> str:
        if line.startswith("[") and (clock := _FLUTTER_CLOCK.match(line)):
            self._clock_width, line = line.index("]") + 2, line[clock.end() :]
        elif self._clock_width and line[: self._clock_width].isspace():
            line = line[self._clock_width :]
            if clock := _FLUTTER_CLOCK.match(line):  # a script phase runs flutter too
                line = line[clock.end() :]
        if self._is_quoted and line[:_FLUTTER_QUOTE].isspace():
            return line[_FLUTTER_QUOTE:]
        if line:
            self._is_quoted = line.rstrip() == "↳"
        return line.removeprefix("▸ ")

    def _rewritten(self, line: str, text: str, is_formatted: bool) -> list[str]:
        if not text:
            return []
        if self._framed and (lines := self._from_code_frame(text)) is not None:
            return lines
        if self._copied and (lines := self._from_xcode(text)) is not None:
            return lines
        if "(Xcode): " in text and (found := _FLUTTER_ISSUE.match(text)):
            return self._from_flutter(found[1], found[2])
        self._has_result |= text.startswith("** ") or text.endswith("Succeeded")
        if is_formatted and (
            _ENDED_BADLY.match(text) or (self._clock_width and _FLUTTER_EXIT.match(text))
        ):
            self.has_ended_badly = True
        if _FAILURE.match(text) or (not self._has_result and _GAVE_UP.match(text)):
            return ["** BUILD FAILED **"]
        if is_formatted and (lines := self._from_formatter(text)) is not None:
            return lines
        if "error: " in text or text.startswith("ld: "):
            self._raw_errors.append(text.casefold())
        return [line]

    def _from_flutter(self, kind: str, message: str) -> list[str]:
        level = "warning" if "Warning" in kind else "error"
        # Flutter repeats, with a capital, the errors in the output that it has just quoted.
        if not any(message.casefold() in raw for raw in self._raw_errors):
            self._held = level, message
        return []

    def _from_formatter(self, text: str) -> list[str] | None:
        self._is_expo = self._is_expo or bool(_EXPO_STEP.match(text))
        if found := _SUCCESS.fullmatch(text):
            return [f"** {found[1].upper()} SUCCEEDED **"]
        if text.startswith(_OLD_ERROR):
            return [_diagnostic("error", text.removeprefix(_OLD_ERROR))]
        if _FLUTTER_SUCCESS.match(text):
            return ["** BUILD SUCCEEDED **"]
        if found := _ANNOTATION.match(text):
            place = ":".join(filter(None, found.group("file", "line", "column")))
            level, message = found.group("level", "message")
            return [f"{place}: {level}: {message}" if place else _diagnostic(level, message)]
        if found := _SYMBOL.match(text):
            return ["Undefined symbols:", f'  "{found[1]}", referenced from:']
        if found := _EXPO_PLACE.fullmatch(text):
            self._is_expo = True
            self._framed = "error" if found[1] == "❌" else "warning", found[2]
            self._framed_source = ""
            return []
        if found := _EXPO_SCRIPT.match(text):
            return ["The following build commands failed:", f'\tPhaseScriptExecution "{found[1]}"']
        for level, pattern in (("error", _ERROR), ("warning", _WARNING)):
            if found := pattern.match(text):
                is_ours = _PLACED.match(found[1]) or _RAW.match(
                    found[1]
                )  # other tools print ❌ too
                if is_ours or _OF_A_BUILD.search(text):
                    return [_diagnostic(level, found[1])]
                if self._is_expo and level == "error":
                    self._held = level, found[1]
                    return []
        return None

    def _from_code_frame(self, text: str) -> list[str] | None:
        """Read a row of the source that Expo quotes. The message stands beside the caret."""
        assert self._framed
        level, place = self._framed
        row = _FRAME_ROW.fullmatch(f" {text}" if text[0] == "|" else text)
        if row and row["number"]:
            if row["mark"]:
                self._framed_source = f"{row['number']} |{row['text']}"
            return []
        self._framed = None
        message = (row["text"] if row else text).lstrip(" \t^~")
        return [f"{place}: {level}: {message}", self._framed_source]

    def _from_xcode(self, text: str) -> list[str] | None:
        """Read a line copied from Xcode's list of issues, which leaves out the word "error"."""
        if heading := _COPY_HEADING.fullmatch(text):
            self._copied, self._has_copy_heading = heading[1], True
            return (self._from_xcode(heading[2]) or [heading[2]]) if heading[2] else []
        if ": error: " in text or ": warning: " in text or ": note: " in text:
            return None
        are_errors = self._copied == "Errors Only"
        if found := _COPIED.fullmatch(text):
            level = "warning" if _COPIED_WARNING.search(text) and not are_errors else "error"
            # With no line and no heading, a path and a sentence could be anything.
            if self._has_copy_heading or ":" in found[1]:
                return [f"{found[1]}: {level}: {found[2]}"]
        if _TRANSCRIPT.match(text):
            self._copied = None
        elif _COPIED_ERROR.match(text) or (are_errors and not text.startswith(("/", "Command "))):
            return [_diagnostic("error", text)]
        elif not self._has_copy_heading and not text.startswith(("/", "```")):
            self._copied = None
        return None


def formatted_test(text: str) -> tuple[str, FailedTest] | None:
    """Parse a formatter's line about a test into its event and the test's details."""
    text = text[:_MAX_MATCHED_CHARS]
    if found := _ISSUE.match(text):
        name, arguments, file, line, reason = found.groups()
        test = FailedTest(name, file=file, line=int(line), message=reason)
        test.arguments = [arguments] if arguments else []
        return "failed", test
    if found := _ANNOTATED_FAILURE.match(text):
        text = f"✖ {text[found.end() :]}"
    if found := _TEST.fullmatch(text):
        name = ".".join(filter(None, found.group("suite", "name")))
        return _EVENTS.get(found["mark"], "failed"), FailedTest(name, message=found["reason"])
    return None


def _diagnostic(level: str, message: str) -> str:
    if placed := _PLACED.match(message):
        return f"{placed[1]}: {level}: {placed[2]}"
    is_raw = _RAW.match(message) and (level == "error" or "warning: " in message)
    return message if is_raw else f"{level}: {message}"
