"""Auto Layout conflicts, which UIKit and AppKit only log."""

import re
from collections import Counter
from collections.abc import Iterator

from ..capture.paging import check_cursor
from ..capture.record import Capture
from ..core.call import Call
from ..core.patterns import Pattern
from ..core.text import counted, one_line
from .contract import Finding

_HEADER = "Unable to simultaneously satisfy constraints"
_RECOVERY = "Will attempt to recover by breaking constraint"
_CONSTRAINT = re.compile(r"<\w*Constraint:[^\s<]*+ ?(.{0,2000})>")
_NOISE = re.compile(r":0x[0-9a-f]+|(?<!\s)\s+\(active.*")
_LINES_TO_CONSTRAINT = 2


def check_constraints(call: Call, capture: Capture, since: int) -> Iterator[Finding]:
    """One finding for each constraint that was broken, however often."""
    capture, until = capture.synced(call.scope)
    check_cursor(since, until)
    conflicts: list[tuple[int, str]] = []
    with capture.job.log(call.scope) as log:
        for line in log.lines(since, until, Pattern(f"{_HEADER}|{_RECOVERY}")):
            if _HEADER in line.text or not conflicts or conflicts[-1][1]:
                conflicts.append((line.number, ""))
            if _RECOVERY in line.text:
                following = log.lines(line.number, line.number + _LINES_TO_CONSTRAINT)
                texts = [line.text.partition(_RECOVERY)[2], *(later.text for later in following)]
                found = next(filter(None, map(_CONSTRAINT.search, texts)), None)
                conflicts[-1] = conflicts[-1][0], _NOISE.sub("", found[1]) if found else ""
    first_lines = {broken: number for number, broken in reversed(conflicts)}
    redact = capture.redact
    for broken, count in Counter(broken for _, broken in conflicts).items():
        what = f"broke {one_line(redact(broken))}" if broken else "met conflicting constraints"
        yield Finding(
            rule="constraint_conflict",
            severity="error",
            message=f"Auto Layout {what} ({counted(count, 'time')}).",
            line=first_lines[broken],
        )
