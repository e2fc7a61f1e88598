"""A crash as lldb's `bt` prints it, which is what people copy from Xcode's console."""

import re

from .model import UNNAMED, CrashReport, Image, StackFrame, is_system_image, main_image, real_place

BACKTRACE = re.compile(
    r"^[ \t]*\* thread #(\d{1,9})\b(.*?)stop reason = (?:signal )?((?:EXC_|SIG)[A-Z_]+)(.*)$",
    re.MULTILINE,
)
_FRAME = re.compile(r"[ \t*]*frame #(\d{1,9}): (0x[0-9a-f]{1,16})(?: ([^`]+)`(.*))?")
_PLACE = re.compile(r" at ([^:]+):(\d{1,9})(?::\d+)?(?: \[\w+\])*$")
_ARGUMENTS = re.compile(r"\(\w+=.*| \+ \d+$")  # their values can be long, or secret
_QUEUE = re.compile(r"queue = '([^']*)'")
_ADDRESS = re.compile(r"address[=:] ?(0x[0-9a-f]{1,16})")
_NOT_A_CRASH = ("SIGSTOP", "SIGINT")
_SHARED_CACHE = range(0x180000000, 0x300000000)  # where arm64 systems load their libraries


def parse_backtrace(text: str) -> CrashReport | None:
    stop = BACKTRACE.search(text)
    if not stop or stop[3] in _NOT_A_CRASH:
        return None
    frames: list[StackFrame] = []
    names = []
    for found in filter(None, map(_FRAME.fullmatch, text[stop.end() :].split("\n"))):
        if frames and int(found[1]) <= frames[-1].index:
            if frames[1:]:
                break  # the next thread's
            frames.clear()  # a stop shows the top frame, before `bt` shows them all
        frames.append(_frame(found))
        if found[3] and int(found[2], 16) not in _SHARED_CACHE:
            names.append(found[3])
    if not frames:
        return None
    queue, address = _QUEUE.search(stop[2]), _ADDRESS.search(stop[4])
    is_signal = stop[3].startswith("SIG")
    return CrashReport(
        process=main_image(names, None) or UNNAMED,
        own_images=frozenset(name for name in names if not is_system_image(name)),
        exception_type=None if is_signal else stop[3],
        signal=stop[3] if is_signal else None,
        subtype=f"Bad access at {address[1]}" if address else None,
        crashed_thread=int(stop[1]),
        thread_name=queue[1] if queue else None,
        frames=frames,
    )


def _frame(row: re.Match[str]) -> StackFrame:
    symbol, file, line = row[4] or "", None, None
    if place := _PLACE.search(symbol):
        symbol = symbol[: place.start()]
        file, line = real_place(place[1], int(place[2]))
    image = Image(row[3]) if row[3] else None
    return StackFrame(int(row[1]), image, _ARGUMENTS.sub("", symbol) or None, file, line)
