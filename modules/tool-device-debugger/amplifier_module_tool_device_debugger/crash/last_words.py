"""What a dying program printed: a runtime's fatal message, and the places that it names."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field

from ..tools.console.model import NOT_LOADED, SWIFT_CHECK, UNCAUGHT_EXCEPTION
from ..tools.reports.model import Image, StackFrame

_PYTHON_FRAME = re.compile(r'\s*File "(?>(.+?)", line (\d{1,9}),? in )(.+)')
_PYTHON_ERROR = re.compile(r"[A-Za-z_][\w.]*(: .*|$)")
_PYTHON_TAIL = 4  # a message may have a few lines; after more, the program had carried on
_SANITIZER = re.compile(r"(?:ERROR|WARNING): (\w+Sanitizer: .*?)(?: at pc 0x.*| \(pc 0x.*)?$")
_SANITIZER_FRAME = re.compile(r"\s*#(\d{1,9}) (?:0x[0-9a-f]+ )?(?:in )?(.*)")
_SANITIZER_LINE = re.compile(r":(\d{1,9})(?::\d+)?(?: \(|$)")
_THROWN_FRAME = re.compile(r"\s*(\d{1,9}) +(?>(\S.*?)(?<! ) +0x[0-9a-f]+ )(.*) \+ \d+")
_SWIFT = r"(?P<message>(?:Fatal error|Precondition failed|Assertion failed)\b.*)"
# It stops at the next name of a field, so that no stretch of a row is read twice.
_FIELD = r"(?:(?![,:] file |, function ).)+"
_ASSERTION = "An assertion failed."
_ONE_LINERS = [
    (re.compile(pattern), meaning)
    for pattern, meaning in (
        (
            rf"(?:^|\] )(?P<file>[^:\]]+\.swift):(?P<line>\d{{1,9}}): {_SWIFT}",
            SWIFT_CHECK,
        ),
        (
            rf"^{_SWIFT}: file (?P<file>{_FIELD}\.swift), line (?P<line>\d{{1,9}})",
            SWIFT_CHECK,
        ),
        (
            r"\*\*\* Terminating app due to (?P<message>uncaught exception .*)",
            UNCAUGHT_EXCEPTION,
        ),
        (
            rf"^(?P<message>Assertion failed: .*), function (?P<symbol>{_FIELD}), "
            rf"file (?P<file>{_FIELD}), line (?P<line>\d{{1,9}})\.",
            _ASSERTION,
        ),
        (
            r"^[^:]+: (?P<file>[^:]+):(?P<line>\d{1,9}): (?>(?P<symbol>.+?): (?=Assertion ))"
            r"(?P<message>Assertion .* failed\.)",
            _ASSERTION,
        ),
        (
            r"^dyld(?:\[\d+\])?: (?P<message>(?:Library not loaded|Symbol not found).*)",
            NOT_LOADED,
        ),
        (
            r"^(?:libc\+\+abi\S*: )?(?P<message>terminat(?:ing (?:due to|with) uncaught exception"
            r"|e called after throwing).*)",
            "An exception was thrown, and nothing caught it.",
        ),
    )
]


@dataclass(frozen=True)
class LastWords:
    position: int  # among the rows that were read
    message: str
    meaning: str
    frames: list[StackFrame] = field(default_factory=list)  # innermost first


def last_words(rows: list[str], has_signal: bool) -> LastWords | None:
    readers: list[Callable[[list[str]], LastWords | None]] = [_sanitizer, _faulthandler, _one_liner]
    # An uncaught Python exception ends in an exit code, so it does not explain a signal.
    readers += [] if has_signal else [_traceback]
    return next(filter(None, (read(rows) for read in readers)), None)


def _last(rows: list[str], text: str) -> int | None:
    return next((n for n in reversed(range(len(rows))) if text in rows[n]), None)


def _one_liner(rows: list[str]) -> LastWords | None:
    for pattern, meaning in _ONE_LINERS:
        for position in reversed(range(len(rows))):
            if found := pattern.search(rows[position]):
                parts = found.groupdict()
                frames = _thrown_frames(rows[position:])
                if "file" in parts:
                    file, line = parts["file"].strip(), int(parts["line"])
                    frames = [StackFrame(0, None, parts.get("symbol"), file, line)]
                what = [row.strip() for row in rows[position + 1 :][:1] if "what():" in row]
                return LastWords(position, " ".join([parts["message"], *what]), meaning, frames)
    return None


def _thrown_frames(rows: list[str]) -> list[StackFrame]:
    found = filter(None, map(_THROWN_FRAME.fullmatch, rows))
    return [StackFrame(int(row[1]), Image(row[2]), row[3]) for row in found]


def _sanitizer(rows: list[str]) -> LastWords | None:
    for position in reversed(range(len(rows))):
        if found := _SANITIZER.search(rows[position]):
            break
    else:
        return None
    frames: list[StackFrame] = []
    for row in filter(None, map(_SANITIZER_FRAME.fullmatch, rows[position:])):
        if int(row[1]) != len(frames):  # a second stack: where the memory was freed or allocated
            break
        frames.append(_sanitizer_frame(len(frames), row[2]))
    return LastWords(position, found[1], "A sanitizer found a bug.", frames)


def _sanitizer_frame(index: int, text: str) -> StackFrame:
    """Parse one frame. Its symbol may contain spaces, and so may an absolute path."""
    if line := _SANITIZER_LINE.search(text):
        before = text[: line.start()]
        if (gap := before.find(" /") if " /" in before else before.rfind(" ")) > 0:
            return StackFrame(index, None, before[:gap], before[gap + 1 :], int(line[1]))
    return StackFrame(index, None, text.partition(" (")[0])


def _python_frames(rows: list[str], is_innermost_first: bool) -> list[StackFrame]:
    found = list(filter(None, map(_PYTHON_FRAME.fullmatch, rows)))
    ordered = found if is_innermost_first else reversed(found)
    return [StackFrame(n, None, row[3], row[1], int(row[2])) for n, row in enumerate(ordered)]


def _faulthandler(rows: list[str]) -> LastWords | None:
    if (position := _last(rows, "Fatal Python error: ")) is None:
        return None
    stack = rows[max(position, _last(rows, "Current thread 0x") or 0) :]
    stack = stack[: next((n for n, row in enumerate(stack) if n > 1 and not row), None)]
    meaning = "The Python interpreter itself crashed, most often in native code."
    return LastWords(position, rows[position], meaning, _python_frames(stack, True))


def _traceback(rows: list[str]) -> LastWords | None:
    start = _last(rows, "Traceback (most recent call last):")
    if start is None:
        return None
    end = next((n for n in range(start + 1, len(rows)) if not rows[n].startswith(" ")), None)
    if end is None or not _PYTHON_ERROR.match(rows[end]) or len(rows) - end > _PYTHON_TAIL:
        return None
    meaning = "Its output ends with a Python traceback."
    return LastWords(end, rows[end], meaning, _python_frames(rows[start:end], False))
