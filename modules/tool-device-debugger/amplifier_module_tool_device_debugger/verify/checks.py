"""Judging one expectation against a window."""

import difflib
import re
from collections.abc import Iterable

from ..capture.window import Window
from ..core.contract import NumberedLine
from ..core.log.reader import Line, LogReader
from ..core.patterns import Pattern
from ..core.text import counted, cut, one_line
from .contract import Check, Expectation, Verdict

_SHOWN = 3
_SHOWN_CHARS = 200
_NEAREST_REACH = 2000
_SHARED = (
    "another command or action provoked the app at the same time; run them one after the other"
)


def is_positive(expectation: Expectation) -> bool:
    """True when no later line can undo a pass. One more line can break a count or a schema."""
    only_presence = expectation.count is None and expectation.json_schema is None
    return (expectation.log is not None and only_presence) or expectation.visible is not None


def unobserved(expectation: Expectation, why: str) -> Check:
    return Check(expect=expectation.given(), status="inconclusive", detail=why)


def judge(expectation: Expectation, window: Window, log: LogReader) -> Check:
    source = expectation.log or expectation.no_log or ""
    wanted = 0 if expectation.no_log else expectation.count

    def check(status: Verdict, detail: str, lines: Iterable[Line] = ()) -> Check:
        shown = _shown(window, lines)
        if window.is_shared and shown:
            # Whichever way these lines decided it, they may not be this command's.
            status, detail = "inconclusive", f"{detail}, but {_SHARED}"
        return Check(expect=expectation.given(), status=status, detail=detail, lines=shown)

    first: list[Line] = []
    found = 0
    schema = None
    if expectation.json_schema is not None:
        from .line_schema import LineSchema

        schema = LineSchema(expectation.json_schema)
    for line in window.lines(log, Pattern(source)):
        if schema and (violation := schema.violation(line.text)):
            why = one_line(window.capture.mask(violation))
            return check("failed", f"line {line.number} breaks the schema: {why}", [line])
        found += 1
        first += [line] if len(first) < _SHOWN else []
    matched = f"{counted(found, 'line')} matched" if found else "no line matched"
    gap = window.gap(log)
    if wanted is not None and found > wanted:
        return check("failed", matched + (f", not {wanted}" if wanted else ""), first)
    if found < (1 if wanted is None else wanted):
        detail = matched + (f", not {wanted}" if wanted else "") + (f" ({gap})" if gap else "")
        result = check("failed", detail, first)
        result.status = "failed"  # too few lines, whoever caused them
        result.nearest = [] if found else _shown(window, _nearest(source, window, log))
        return result
    if gap and not is_positive(expectation):
        return check("inconclusive", f"{matched}, but {gap}", first)
    return check("passed", matched, first[:1])


def _shown(window: Window, lines: Iterable[Line]) -> list[NumberedLine]:
    mask = window.capture.mask
    return [(line.number, cut(mask(line.text), _SHOWN_CHARS)) for line in lines]


def _nearest(source: str, window: Window, log: LogReader) -> list[Line]:
    """The lines that share the most words with the pattern, then the most characters."""
    wanted = re.sub(r"\\[a-zA-Z]|[\\.^$*+?()\[\]{}|]", " ", source).lower()[:_SHOWN_CHARS]
    words = set(re.findall(r"\w+", wanted))
    recent = log.last(_NEAREST_REACH, window.since, window.until, keep=window.holds)
    distinct = {line.text[:_SHOWN_CHARS].lower(): line for line in recent if line.text.strip()}

    def shared_words(text: str) -> int:
        return sum(len(word) for word in words if word in text)

    def likeness(text: str) -> tuple[int, float]:
        return shared_words(text), difflib.SequenceMatcher(None, wanted, text).ratio()

    shortlist = sorted(distinct, key=shared_words, reverse=True)[:50]
    return [distinct[text] for text in sorted(shortlist, key=likeness, reverse=True)[:_SHOWN]]
