"""A crash report as text: from Xcode, TestFlight, Console, older systems or a look-alike."""

import re
from dataclasses import replace
from itertools import takewhile

from .model import (
    UNNAMED,
    CrashReport,
    Image,
    StackFrame,
    field_of,
    fields_in,
    image_at,
    images_in,
    name_and_pid,
    parse_time,
    points_at_stack_guard,
    real_place,
    simulator_id_in,
)

# Recognises an excerpt: a report of which someone pasted only the main lines.
EXCERPT = re.compile(
    r"^[ \t]*(?:Exception Type:\s+(?:EXC_[A-Z]|SIG[A-Z]|00000020)|Thread \d{1,9} Crashed:"
    r"|Termination Reason:\s+(?:Namespace )?[A-Z_]{3,}\b)",
    re.MULTILINE,
)
_FRAME = re.compile(r"(\d{1,9})\s+(\S.{0,200}?)\s+(0x[0-9a-fA-F]{1,16})(?:\s+(.*))?")
_THREAD = re.compile(r"Thread (\d{1,9})( Crashed| name)?:+\s*(.*)")
_PLACE = re.compile(r" \(([^()]*):(-?\d{1,9})\)$")
_PLUS = re.compile(r" \+ (\d{1,20})$")
_ANNOTATED = re.compile(r"0x[0-9a-f]+ \+ (0x[0-9a-f]{1,16})(?:\s+// (.*?)(?: \+ 0x[0-9a-f]+)?)?")
_STRAY_OFFSET = re.compile(r"(?<=\w)\+ \d+ (?=\()")  # iOS 13 and 14 put one inside Swift names
_HEX = re.compile(r"0x[0-9a-fA-F]{1,16}")
_EXCEPTION = re.compile(r"(EXC_\w+)?\s*\(?(SIG[A-Z0-9]+)?")
TERMINATION = re.compile(
    r"(?:Namespace )?([A-Z_]{3,}),? (?:Code |\[)?(0x[0-9a-fA-F]{1,16}|\d{1,20})\]?,?\s*(.*)"
)
_THROWN = ("Last Exception Backtrace", "Application Specific Backtrace")
_MESSAGES = ("Application Specific Information", "Dyld Error Message")
_EXPLANATIONS = (
    "Library not loaded",
    "Referenced from",
    "Reason",
    "Symbol not found",
    "Expected in",
)


def parse_crash_text(text: str) -> CrashReport | None:
    rows = [row.strip() for row in text.split("\n")]
    fields = fields_in(rows)
    has_cause = fields.get("Process") and fields.keys() & {"Exception Type", "Termination Reason"}
    if not has_cause and not EXCERPT.search(text):
        return None
    images = images_in(rows)
    process, pid = name_and_pid(fields.get("Process") or _process_of_excerpt(rows, images))
    exception = _EXCEPTION.match(fields.get("Exception Type", ""))
    assert exception
    messages = [row for heading in _MESSAGES for row in _section(rows, heading)]
    if reason := fields.get("Exception Reason"):
        messages.insert(0, reason)
    simulator_id = simulator_id_in(fields.get("Path"), fields.get("Coalition"), *messages)
    subtypes = [fields.get("Exception Subtype"), fields.get("Exception Message")]
    if fields.get("Exception Codes", "").startswith("KERN_"):
        subtypes.append(fields["Exception Codes"])
    report = CrashReport(
        process=process,
        pid=pid,
        path=fields.get("Path"),
        bundle_id=fields.get("Identifier"),
        os_version=fields.get("OS Version"),
        time=parse_time(fields.get("Date/Time")),
        is_simulator=bool(simulator_id) or "launchd_sim" in fields.get("Parent Process", ""),
        simulator_id=simulator_id,
        is_fatal=not re.search("SIMULATED|NON-FATAL", fields.get("Exception Note", "")),
        is_truncated=not images,
        exception_type=exception[1],
        signal=exception[2],
        subtype="; ".join(dict.fromkeys(filter(None, subtypes))) or None,
        messages=messages,
        exception_frames=_thrown_frames(rows, images),
        hit_stack_guard=points_at_stack_guard(rows),
    )
    _read_termination(report, rows, fields)
    _read_thread(report, rows, fields, images)
    return report


def _process_of_excerpt(rows: list[str], images: list[Image]) -> str:
    """Guess the process from the image that holds `main`, or else the first one listed."""
    for found in filter(None, map(_FRAME.fullmatch, rows)):
        if (found[4] or "").startswith("main + "):
            return found[2].removesuffix(".debug.dylib")
    return images[0].name if images and ".app/" in (images[0].path or "") else UNNAMED


def _section(rows: list[str], heading: str) -> list[str]:
    """The rows under a heading, up to the next blank one."""
    start = next((n for n, row in enumerate(rows) if row.startswith(heading)), len(rows))
    return list(takewhile(lambda row: row and not _THREAD.match(row), rows[start + 1 :]))


def _read_termination(report: CrashReport, rows: list[str], fields: dict[str, str]) -> None:
    stated = fields.get("Termination Reason", "")
    if found := TERMINATION.match(stated):
        report.namespace, stated = found[1], found[3]
        report.code = int(found[2], 16 if found[2].startswith("0x") else 10)
    is_old_kill = fields.get("Exception Type") == "00000020"  # before iOS 10
    if is_old_kill and (code := _HEX.match(fields.get("Exception Codes", ""))):
        report.code, report.signal = int(code[0], 16), "SIGKILL"
    more = takewhile(
        lambda row: row.startswith(_EXPLANATIONS) or not field_of(row),
        _section(rows, "Termination Reason:"),
    )
    parts = [stated, *more, fields.get("Termination Description")]
    report.termination = "; ".join(filter(None, parts)) or None
    if not report.namespace and "Dyld Error Message" in fields:
        report.namespace = "DYLD"


def _read_thread(
    report: CrashReport, rows: list[str], fields: dict[str, str], images: list[Image]
) -> None:
    headings = [(n, found) for n, row in enumerate(rows) if (found := _THREAD.fullmatch(row))]
    keys = ("Triggered by Thread", "Crashed Thread", "Highlighted by Thread", "Highlighted Thread")
    stated = [found[1] for _, found in headings if found[2] == " Crashed"]
    stated += [number for key in keys for number in re.findall(r"^\d{1,9}", fields.get(key, ""))]
    if not stated:
        return
    report.crashed_thread = int(stated[0])
    for position, found in headings:
        if found[1] == stated[0]:
            report.thread_name = found[3].removeprefix("Dispatch queue: ") or report.thread_name
            report.frames = report.frames or _frames(rows[position + 1 :], images)


def _thrown_frames(rows: list[str], images: list[Image]) -> list[StackFrame]:
    section = next(filter(None, (_section(rows, heading) for heading in _THROWN)), [])
    if section and section[0].startswith("(0x"):  # bare addresses, until someone symbolicates
        addresses = [int(word, 16) for word in _HEX.findall(" ".join(section))]
        return [_at(index, address, images) for index, address in enumerate(addresses)]
    return _frames(section, images)


def _at(index: int, address: int, images: list[Image]) -> StackFrame:
    image = image_at(images, address)
    return StackFrame(index, image, offset=address - image.base if image else None)


def _frames(rows: list[str], images: list[Image]) -> list[StackFrame]:
    """Read a stack. Pasting can add blank rows, so one ends it only if no later frame follows."""
    frames: list[StackFrame] = []
    is_after_gap = False
    for row in takewhile(lambda row: not _THREAD.match(row), rows):
        found = _FRAME.fullmatch(row)
        is_next = found and (not frames or int(found[1]) > frames[-1].index)
        if row and is_after_gap and not is_next:
            break
        is_after_gap = not row
        if found:
            frames.append(_frame(found, images))
    return frames


def _frame(row: re.Match[str], images: list[Image]) -> StackFrame:
    located = _at(int(row[1]), int(row[3], 16), images)
    name, symbol = row[2], (row[4] or "").removesuffix(" [inlined]")
    file = line = None
    if place := _PLACE.search(symbol):
        symbol = symbol[: place.start()]
        file, line = real_place(place[1], int(place[2]))
    offset = located.offset
    if noted := _ANNOTATED.fullmatch(symbol):  # base + offset // name, as other symbolicators write
        offset, symbol = int(noted[1], 16), "" if _HEX.match(noted[2] or "0x0") else noted[2]
    elif plus := _PLUS.search(symbol):
        symbol = symbol[: plus.start()]
        if _HEX.fullmatch(symbol) or symbol == name:  # the image's base, by address or by name
            symbol, offset = "", int(plus[1])
    if located.image and name.startswith("..."):  # cut to fit its column
        name = located.image.name
    image = replace(located.image, name=name) if located.image else Image(name)
    return StackFrame(
        located.index,
        None if name == "???" else image,
        None if symbol in ("", "???") else _STRAY_OFFSET.sub("", symbol),
        file,
        line,
        offset,
    )
