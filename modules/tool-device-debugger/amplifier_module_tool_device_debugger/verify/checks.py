"""Judging one expectation against a window."""

import difflib
import re
from collections.abc import Iterable, Iterator

from ..capture.window import Window
from ..core.contract import NumberedLine
from ..core.log.reader import Line, LogReader
from ..core.patterns import MAX_PATTERN_CHARS, Pattern
from ..core.text import counted, cut, one_line
from .contract import Check, Expectation, Verdict

_SHOWN = 3
_SHOWN_CHARS = 200
_NEAREST_REACH = 2000
_LABELS = r"(?:\[[^\]]+\] ){1,2}"  # what we put before a message of the unified log
SHARED = "another command or action provoked the app at the same time"


def is_positive(expectation: Expectation) -> bool:
    """True when no later line can undo a pass. One more line can break a count or a schema."""
    only_presence = expectation.count is None and expectation.json_schema is None
    return (expectation.log is not None and only_presence) or expectation.visible is not None


def unobserved(expectation: Expectation, why: str) -> Check:
    return Check(expect=expectation.given(), status="inconclusive", detail=why)


def judge(expectation: Expectation, window: Window, log: LogReader) -> Check:
    source = expectation.log or expectation.no_log or ""
    pattern = Pattern(source)
    wanted = 0 if expectation.no_log else expectation.count

    def check(status: Verdict, detail: str, lines: Iterable[Line] = ()) -> Check:
        shown = _shown(window, lines)
        if window.is_shared and shown:
            # Whichever way these lines decided it, they may not be this command's.
            status, detail = "inconclusive", f"{detail}, but {SHARED}; run them one after the other"
        return Check(expect=expectation.given(), status=status, detail=detail, lines=shown)

    first: list[Line] = []
    found = 0
    schema = None
    if expectation.json_schema is not None:
        from .line_schema import LineSchema

        schema = LineSchema(expectation.json_schema)
    for line in window.lines(log, pattern):
        if schema and (violation := schema.violation(line.text)):
            why = one_line(window.capture.redact(violation))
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
    if not found:
        for alike, why in _near_misses(pattern, window):
            if missed := next(window.lines(log, alike), None):
                return check("inconclusive", f"line {missed.number} {why}", [missed])
    return check("passed", matched, first[:1])


def _near_misses(pattern: Pattern, window: Window) -> Iterator[tuple[Pattern, str]]:
    """What a forbidden pattern may have been meant to find, though it does not."""
    source = pattern.source
    if not pattern.is_literal:
        why = "which as a regular expression does not match it. Escape ( [ * + ? $ with a backslash"
        yield Pattern.of_text(source), f"holds that very text, {why}"
    is_anchored = source.removeprefix("(?i)").startswith("^")
    has_room = len(source) + len(_LABELS) <= MAX_PATTERN_CHARS
    if is_anchored and has_room and window.capture.target.tier != "host":
        why = "starts so after its [level] or [subsystem] label. Leave out the ^"
        yield Pattern(source.replace("^", f"^{_LABELS}", 1)), why


def _shown(window: Window, lines: Iterable[Line]) -> list[NumberedLine]:
    redact = window.capture.redact
    return [(line.number, cut(redact(line.text), _SHOWN_CHARS)) for line in lines]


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
