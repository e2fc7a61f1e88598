"""A crash as Crashlytics exports it: a header of comments, then each stack under its title."""

import contextlib
import re
from dataclasses import dataclass, field
from datetime import datetime

from .model import (
    UNNAMED,
    CrashReport,
    Image,
    StackFrame,
    is_system_image,
    main_image,
    parse_time,
    plain_uuid,
    real_place,
)

_TITLE = r"(?:#?\d{1,4}\. )?(Crashed|Fatal Exception|Non-fatal): (\S.*)"
# A title with a frame soon after it. Android's exports have the titles, and Java's frames.
EXPORT = re.compile(
    rf"^[ \t]*{_TITLE}\n(?:.*\n){{0,8}}?[ \t]*\d{{1,4}} ++\S.{{0,200}}? 0x[0-9a-f]+\b", re.MULTILINE
)
_HEADING = re.compile(_TITLE)
_HEADER = re.compile(r"# ([A-Z][\w #]*): (.*)")
_FRAME = re.compile(r"(\d{1,9})\s+(\S.{0,200}?)\s+(0x[0-9a-fA-F]{1,16})(?:\s+(.*))?")
_PLACE = re.compile(r" \(([^():]+\.\w+|<[\w-]+>)(?::(\d{1,20}))?\)$")
_PLUS = re.compile(r" \+ \d{1,20}$")
_MISSING = re.compile(r"\([^()]*?([0-9a-fA-F-]{32,36})?\)")  # in the user's language
_FAULT = re.compile(r"(EXC_[A-Z_]+|SIG[A-Z]+)(?: ([A-Z_]+))? (0x[0-9a-f]+)")
_HANDLER = re.compile(r"_*(?:FIR)?CLS[A-Z]")  # Crashlytics itself, often linked into the app
_LOADED_FROM = 2**32  # older exports give addresses, which start here; newer ones give offsets
_MAX_LINE = 10**6  # an address stands in for the line that generated code lacks


@dataclass
class _Stack:
    kind: str
    title: str
    said: list[str] = field(default_factory=list)  # the rows between the title and the frames
    frames: list[StackFrame] = field(default_factory=list)


def parse_crashlytics(text: str) -> CrashReport | None:
    if not EXPORT.search(text):
        return None
    rows = [row.strip() for row in text.split("\n")]
    header = {found[1]: found[2] for found in map(_HEADER.fullmatch, rows) if found}
    stacks = _titled_stacks(rows)
    bundle_id = header.get("Bundle Identifier") or header.get("Application")
    every = [_frame(found) for found in map(_FRAME.fullmatch, rows) if found]
    names = [frame.image.name for frame in every if frame.image]
    mains = [f.image.name for f in every if f.image and f.symbol == "main"]
    process = mains[0].removesuffix(".debug.dylib") if mains else main_image(names, bundle_id)
    # Only the app's own images have source lines, since only their dSYMs are uploaded.
    placed = {f.image.name for f in every if f.image and f.file}
    report = CrashReport(
        process=process or UNNAMED,
        bundle_id=bundle_id,
        own_images=frozenset(name for name in placed if not is_system_image(name)),
        os_version=header.get("OS Version"),
        time=_time(header.get("Date", "")),
        is_fatal=any(stack.kind != "Non-fatal" for stack in stacks),
    )
    for stack in stacks:
        (_read_thread if stack.kind == "Crashed" else _read_exception)(report, stack)
    return report


def _titled_stacks(rows: list[str]) -> list[_Stack]:
    stacks: list[_Stack] = []
    current = None
    for row in filter(None, rows):
        if heading := _HEADING.fullmatch(row):
            stacks.append(current := _Stack(heading[1], heading[2]))
        elif current and (found := _FRAME.fullmatch(row)):
            current.frames.append(_frame(found))
        elif current and not current.frames:
            current.said.append(row)
        else:
            current = None  # another thread's title
    return stacks


def _read_exception(report: CrashReport, stack: _Stack) -> None:
    report.exception_frames = report.exception_frames or stack.frames
    name, _, reason = stack.title.partition(": ")
    reason = " ".join([reason, *stack.said]).strip()
    if stack.kind == "Non-fatal":
        report.exception_type, report.subtype = name, reason or None
    elif reason or not report.messages:
        report.messages = [f"uncaught exception '{name}', reason: '{reason}'"]


def _read_thread(report: CrashReport, stack: _Stack) -> None:
    if fault := next(filter(None, map(_FAULT.match, stack.said)), None):
        if fault[1].startswith("SIG"):
            report.signal = fault[1]
        else:
            report.exception_type = fault[1]
            report.subtype = fault[2] and f"{fault[2]} at {fault[3]}"
    handlers = [n for n, frame in enumerate(stack.frames) if _HANDLER.match(frame.symbol or "")]
    report.thread_name = stack.title
    if not (report.exception_frames and ".crashlytics." in stack.title):
        report.frames = report.frames or stack.frames[handlers[-1] + 1 if handlers else 0 :]


def _frame(row: re.Match[str]) -> StackFrame:
    symbol, address = row[4] or "", int(row[3], 16)
    file = line = None
    if place := _PLACE.search(symbol):
        symbol = symbol[: place.start()]
        number = int(place[2] or 0)
        file, line = real_place(place[1], number if number < _MAX_LINE else None)
    missing = _MISSING.fullmatch(symbol)
    image = Image(row[2], uuid=plain_uuid(missing and missing[1]))
    return StackFrame(
        int(row[1]),
        None if row[2] == "???" else image,
        None if missing else _PLUS.sub("", symbol) or None,
        file,
        line,
        address if address < _LOADED_FROM else None,
    )


def _time(text: str) -> datetime | None:
    with contextlib.suppress(ValueError):
        return datetime.strptime(text.partition(" (")[0], "%a %b %d %Y %H:%M:%S GMT%z")
    return parse_time(text)
