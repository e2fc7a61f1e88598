"""What xcbeautify, xcpretty and Flutter print, turned back into xcodebuild's own lines."""

import re

from .build_report import FailedTest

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
_MAX_CHARS = 2000


def formatted_test(text: str) -> tuple[str, FailedTest] | None:
    """The event that a line reports, and what it says of the test."""
    text = text[:_MAX_CHARS]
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
    """A diagnostic or a result as xcodebuild would have printed it. Other lines are unchanged."""
    if found := _SUCCESS.fullmatch(text):
        return f"** {found[1].upper()} SUCCEEDED **"
    if found := _ANNOTATION.match(text[:_MAX_CHARS]):
        place = ":".join(filter(None, found.group("file", "line", "column")))
        return _diagnostic(found["level"], f"{place}: " if place else "", found["message"])
    for level, pattern in (("error", _ERROR), ("warning", _WARNING)):
        if found := pattern.match(text[:_MAX_CHARS]):
            if placed := _PLACED.match(found[1]):
                return f"{placed[1]}: {level}: {placed[2]}"
            if _RAW.match(found[1]) or _OF_A_BUILD.search(text):  # any checklist has such marks
                return _diagnostic(level, "", found[1])
    return text


def _diagnostic(level: str, place: str, message: str) -> str:
    is_raw = not place and _RAW.match(message) and (level == "error" or "warning: " in message)
    return message if is_raw else f"{place}{level}: {message}"
