"""A runtime's report on a console, and what the readers of its kinds share."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from enum import IntEnum
from typing import NamedTuple

from ..reports.model import Image, StackFrame

REACH = 600  # the most rows in a report: a sanitizer's stack overflow has about 300
LOOK_BACK = 60  # the most rows of a report that come before its cue

SWIFT_CHECK = "Swift stopped it: fatalError, a failed precondition, or a runtime check."
UNCAUGHT_EXCEPTION = "An Objective-C exception was thrown, and nothing caught it."
NOT_LOADED = "It could not start: a library or a symbol that it links to did not load."
WRONG_ACTOR = (
    "Swift's isolation check stopped it: actor-isolated code was called on another queue. "
    "Mark the callback @Sendable or nonisolated, and hop to the actor inside it."
)
UNCAUGHT = "An exception was thrown, and nothing caught it."

_LIBRARY_FILE = re.compile(
    r"/(?:site-packages|dist-packages|node_modules|libsanitizer|compiler-rt|sysdeps|rustc)/"
    r"|/lib/python3|/\.cargo/registry/|/\.rustup/|/checkouts/|/pkg/mod/|/src/runtime/\w+\.(?:go|s)$"
    r"|^/usr/(?:lib|include|libexec)/|/stdlib/public/|\.swiftinterface$|<"
    r"|^(?:Swift|_Concurrency|Dispatch|Foundation\w*|SwiftUI\w*|SwiftData|Combine)/[^/]+$"
    r"|^(?:\./)?(?:csu|nptl|library/(?:core|std|alloc))/|^(?:node:|dart:|package:flutter/)"
    r"|^https?://|\.jsbundle$|^InternalBytecode\.js$"  # a bundle's lines are in no source file
)
_LIBRARY_IMAGE = re.compile(r"lib(?:swift|dispatch|system|objc|clang_rt|c\+\+|stdc\+\+|c\.so)")
_APPLE_FRAME = re.compile(r"\s*(\d{1,9}) +(?>(\S.*?)(?<! ) +0x[0-9a-f]+ )(.*) \+ \d+")

Rows = Sequence[str]


class Severity(IntEnum):
    """What a report means for a verdict, unless a `log` expectation asks for it."""

    WARNING = 0  # it is only listed
    DOUBT = 1  # some process crashed, though perhaps not one that matters
    FAULT = 2


@dataclass(frozen=True)
class RuntimeReport:
    """One report. Its positions count the rows that were read, from 0."""

    kind: str
    severity: Severity
    message: str
    start: int
    position: int  # of the message
    end: int  # just after its last row
    frames: list[StackFrame] = field(default_factory=list)  # innermost first
    meaning: str | None = None
    may_end_process: bool = False  # if a process then ended, this can be why

    @property
    def head(self) -> int:
        """The last row that says what happened. A sanitizer's second row names the access."""
        is_longer = self.kind == "sanitizer" and self.position + 1 < self.end
        return self.position + is_longer

    @property
    def own_frames(self) -> list[StackFrame]:
        """The frames that are not known to be a runtime's or a library's."""
        return [frame for frame in self.frames if not _is_library(frame)]


class ReportKind(NamedTuple):
    """How to find one kind of report.

    `cue` matches some part of one of its rows, in syntax that both `re` and RE2 take. It only
    says where to look: `read` gets that row's position, and checks the report's whole shape.
    """

    cue: str
    read: Callable[[Rows, int], RuntimeReport | None]


def stack_after(
    rows: Rows, at: int, parse: Callable[[str], StackFrame | None], within: int, gap: int = 2
) -> tuple[list[StackFrame], int]:
    """Read the stack that starts `within` rows after `at`. Returns it, and where it ends.

    Up to `gap` other rows may come between two frames, since other threads print too. A frame
    whose number is not above the last one's starts another stack. One with no number has -1.
    """
    frames: list[StackFrame] = []
    end, patience = at + 1, within
    for position in range(at + 1, min(len(rows), at + REACH)):
        if position - end > patience:
            break
        if frame := parse(rows[position]):
            if frames and 0 <= frame.index <= frames[-1].index:
                break
            frames.append(frame if frame.index >= 0 else replace(frame, index=len(frames)))
            end, patience = position + 1, gap
    return frames, end


def first_match(
    pattern: re.Pattern[str], rows: Rows, positions: Iterable[int]
) -> tuple[int, re.Match[str]] | None:
    """Find the first of these rows that starts with the pattern. Positions may lie outside."""
    for position in positions:
        if 0 <= position < len(rows) and (found := pattern.match(rows[position])):
            return position, found
    return None


def apple_frame(row: str) -> StackFrame | None:
    """Parse a frame as `backtrace_symbols` prints it on Apple's systems."""
    found = _APPLE_FRAME.fullmatch(row)
    return StackFrame(int(found[1]), Image(found[2]), found[3]) if found else None


def _is_library(frame: StackFrame) -> bool:
    if frame.file:
        return bool(_LIBRARY_FILE.search(frame.file))
    if frame.symbol in ("_start", "start"):
        return True
    return bool(frame.image and _LIBRARY_IMAGE.match(frame.image.name))
