"""Recovering xcodebuild's own lines from a log that CI, an editor or a formatter changed."""

import codecs
import re

from .build_report import FailedTest

_MAX_LINE_CHARS = 20_000
_COLOUR = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]")
_CLOCK = r"\d\d:\d\d:\d\d(?:[.,]\d+)?"
_STAMP = rf"(?:\d{{4}}[-/]\d\d[-/]\d\d[T ])?{_CLOCK}(?:Z| ?[+-]\d\d:?\d\d| UTC)?"
# GitHub, Azure, GitLab, Jenkins and fastlane; `gh run view --log` puts the job and step first.
_CI_PREFIX = re.compile(
    rf"(?:[^\t]{{1,200}}\t[^\t]{{1,200}}\t)?(?:(?:\[{_STAMP}\]:?|{_STAMP})(?: |$))+"
    r"(?:\d\d[OE][ +])?(?:▸ )?(?:##\[\w+\])?"
)

# What xcbeautify, xcpretty and Flutter print.
_ERROR = re.compile(r"(?:❌|\[x\]|(?:[A-Z][\w&]*[ -]){0,5}(?:Error|Issue) \(Xcode\):) +(.+)")
_WARNING = re.compile(r"(?:⚠️?|\[!\](?= +/)|Warning \(Xcode\):) +(.+)")
_ANNOTATION = re.compile(
    r"::(?P<level>error|warning) ?(?:file=(?P<file>[^,]+?)(?:,line=(?P<line>\d+))?"
    r"(?:,col=(?P<column>\d+))?)?::\s*(?P<message>.+)"
)
_PLACED = re.compile(r"(/.+?:\d+(?::\d+)?): (?:(?:fatal )?(?:error|warning): )?(.*)")
_RAW = re.compile(
    r"Undefined symbols|duplicate symbol|ld: |(?:[\w-]+: |/.+?: )?(?:fatal )?(?:error|warning): "
)
_OF_A_BUILD = re.compile(r"\(in target '|\(Xcode\): |[Ss]igning|[Pp]rofile|certificate|exit code")
_SUCCESS = re.compile(
    r"(?:▸ )?(Build|Clean|Archive|Analyze|Test(?: Build| Execute)?) Succeeded(?: \[.*)?", re.I
)
_TIME = r" \([\d.]+ seconds\)"
_DEVICE = r"(?: on '(?:(?! on ').)+')?"
_TEST = re.compile(
    rf"(?P<mark>[✔✓✖✗⊘]) (?:\[(?P<suite>[^\]]+)\] )?(?P<name>\".+\"|\w+(?:\(\S*\))?)"
    rf"(?:{_DEVICE}{_TIME}.*|, (?P<reason>.+)| skipped.*)"
)
_EVENTS = {"✔": "passed", "✓": "passed", "⊘": "skipped"}
_ISSUE = re.compile(
    r"(?:⚠️?|\[!\]) +Test (?>(?P<name>.{1,1000}?) recorded an issue).{0,1000}? at "
    r"(?P<file>[^:]{1,1024}+):(?P<line>\d{1,9}):\d+: (?P<reason>.*)"
)
_ANNOTATED_FAILURE = re.compile(rf"::error ?:: *(?=(?:\".+\"|\w+(?:\(\S*\))?){_DEVICE}{_TIME})")
_MAX_MATCHED_CHARS = 2000


class LogText:
    """Splits a log's bytes into clean lines. It keeps one bounded line, so memory stays flat."""

    def __init__(self) -> None:
        self._decoder: codecs.IncrementalDecoder | None = None
        self._open_line = ""

    def lines(self, data: bytes) -> list[str]:
        """The lines that `data` completes. Empty data ends the log."""
        self._decoder = self._decoder or _decoder_for(data)
        text = self._open_line + self._decoder.decode(data, final=not data)
        held = "\r" if data and text.endswith("\r") else ""  # perhaps half of a CRLF
        if "\r" in text:
            text = text.removesuffix(held).replace("\r\n", "\n").replace("\r", "\n")
        lines = text.split("\n")
        self._open_line = lines.pop()[:_MAX_LINE_CHARS] + held if data else ""
        return list(map(_plain, lines))


def without_log_marks(text: str) -> str:
    """Remove colours and CI prefixes from a document copied out of a log. No line is cut."""
    if "\x1b" in text:
        text = _COLOUR.sub("", text)
    if any(map(_CI_PREFIX.match, text[:4000].split("\n"))):
        text = "\n".join(map(_unprefixed, text.split("\n")))
    return text


def formatted_test(text: str) -> tuple[str, FailedTest] | None:
    """Parse a formatter's line about a test into its event and the test's details."""
    text = text[:_MAX_MATCHED_CHARS]
    if found := _ISSUE.match(text):
        name, file, line, reason = found.groups()
        return "failed", FailedTest(name, file=file, line=int(line), message=reason)
    if found := _ANNOTATED_FAILURE.match(text):
        text = f"✖ {text[found.end() :]}"
    if found := _TEST.fullmatch(text):
        name = ".".join(filter(None, found.group("suite", "name")))
        return _EVENTS.get(found["mark"], "failed"), FailedTest(name, message=found["reason"])
    return None


def as_raw(text: str) -> str:
    """Rewrite a formatter's diagnostic or result as xcodebuild prints it. Keep other lines."""
    if found := _SUCCESS.fullmatch(text):
        return f"** {found[1].upper()} SUCCEEDED **"
    if found := _ANNOTATION.match(text[:_MAX_MATCHED_CHARS]):
        place = ":".join(filter(None, found.group("file", "line", "column")))
        return _diagnostic(found["level"], f"{place}: " if place else "", found["message"])
    for level, pattern in (("error", _ERROR), ("warning", _WARNING)):
        if found := pattern.match(text[:_MAX_MATCHED_CHARS]):
            if placed := _PLACED.match(found[1]):
                return f"{placed[1]}: {level}: {placed[2]}"
            if _RAW.match(found[1]) or _OF_A_BUILD.search(text):  # other tools print ❌ too
                return _diagnostic(level, "", found[1])
    return text


def _as_windows_text(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


def _decoder_for(start: bytes) -> codecs.IncrementalDecoder:
    """Choose a decoder from a log's first bytes. Invalid UTF-8 is read as Windows-1252."""
    codecs.register_error("windows-text", _as_windows_text)
    if start.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        encoding = "utf-32"
    elif start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        encoding = "utf-16"
    elif start[:4].count(0) == 2:
        encoding = "utf-16-be" if start[0] == 0 else "utf-16-le"
    else:
        return codecs.getincrementaldecoder("utf-8")("windows-text")
    return codecs.getincrementaldecoder(encoding)("replace")


def _plain(line: str) -> str:
    line = line[:_MAX_LINE_CHARS]
    if "\x1b" in line:
        line = _COLOUR.sub("", line)
    if not line.isascii():
        line = line.replace("\u200b", "").replace("\ufeff", "")
    return _unprefixed(line)


def _unprefixed(line: str) -> str:
    prefix = _CI_PREFIX.match(line) if line[:1] in "[0123456789" or "\t" in line else None
    return line[prefix.end() :] if prefix else line


def _diagnostic(level: str, place: str, message: str) -> str:
    is_raw = not place and _RAW.match(message) and (level == "error" or "warning: " in message)
    return message if is_raw else f"{place}{level}: {message}"
