"""Matching a pattern against a log's bytes, as a person at a terminal would read them.

A line matches as replies show it, or in any other reading that it has: each segment that a
carriage return redrew, its accents composed, and UTF-16 or Latin-1 decoded.
"""

import contextlib
import re
import unicodedata
from collections.abc import Iterable, Iterator
from itertools import islice

from ..patterns import Pattern
from ..text import clean, clean_utf8

MAX_HITS = 10_000  # the most segments of one line that are counted
# A match in a line that is read in pieces is found if it is no longer than this.
REACH_BYTES = 64 * 1024
_CUT = "…".encode()  # put where we cut a line, so that ^ and $ do not match there
_TO_FIRST_COLUMN = re.compile(rb"\x1b\[[01]?G")  # how Node's programs redraw
_REDRAW = re.compile(rb"\r[^\r\n]")
_HAS_READINGS = re.compile(rb"\r[^\r]|\x1b\[[01]?G|[\0\x80-\xff]")
_NOT_LATIN = re.compile(rb"[\x80-\xff]{3}|[\x00-\x08\x0e-\x1a\x81\x8d\x8f\x90\x9d]")


def select(data: bytes, skip: int, pattern: Pattern) -> Iterator[tuple[int, bytes, int]]:
    """Yield the position, bytes and `hits_in` of a block's matching lines, after `skip` lines."""
    # Only a dropped code or a decoded byte makes text that the raw bytes lack.
    is_raw = pattern.is_literal and b"\x1b" not in data and b"\0" not in data
    if is_raw and (pattern.source.isascii() or data.isascii()) and pattern.find(data) < 0:
        return
    if _has_one_reading(data):
        yield from ((at, row, 1) for at, row in _matching(data, pattern) if at >= skip)
        return
    as_shown = {position for position, _ in _matching(data, pattern)}
    for position, raw in enumerate(data.split(b"\n")[skip:-1], skip):
        other = _hits_in_readings(raw, pattern) if _HAS_READINGS.search(raw) else 0
        if other or position in as_shown:
            yield position, raw, other or 1


def hits_in(raw: bytes, pattern: Pattern) -> int:
    """Count how often a line matches: once for each redrawn segment that does."""
    return next((hits for _, _, hits in select(raw + b"\n", 0, pattern)), 0)


def hits_in_pieces(pieces: Iterable[bytes], pattern: Pattern) -> int:
    """Do as `hits_in` does, for a line too long to hold. An unbroken stretch counts once."""
    hits, rest, has_counted = 0, b"", False
    for piece in pieces:
        whole, found, rest = _TO_FIRST_COLUMN.sub(b"\r", rest + piece).rpartition(b"\r")
        if found and has_counted:
            whole, has_counted = whole.partition(b"\r")[2], False
        hits += _hits_in_readings(whole, pattern, is_piece=True)
        if len(rest) > REACH_BYTES:
            if not has_counted and _hits_in_readings(rest + _CUT, pattern, is_piece=True):
                hits, has_counted = hits + 1, True
            rest = _CUT + rest[-REACH_BYTES:]
        if hits >= MAX_HITS:
            return MAX_HITS
    return hits + (0 if has_counted else _hits_in_readings(rest, pattern, is_piece=True))


def _has_one_reading(data: bytes) -> bool:
    if b"\0" in data or (b"\r" in data and _REDRAW.search(data)):
        return False
    if b"\x1b" in data and _TO_FIRST_COLUMN.search(data):
        return False
    try:
        return data.isascii() or unicodedata.is_normalized("NFC", data.decode())
    except UnicodeDecodeError:
        return False


def _matching(data: bytes, pattern: Pattern) -> Iterator[tuple[int, bytes]]:
    """Yield the position and the cleaned text of each line that matches once it is cleaned."""
    data = clean_utf8(data)
    if pattern.needs_single_lines:
        rows = enumerate(data.split(b"\n")[:-1])
        yield from ((position, row) for position, row in rows if pattern.find(row) >= 0)
        return
    position = offset = 0
    while 0 <= (hit := pattern.find(data, offset)) < len(data):
        begin = data.rfind(b"\n", 0, hit) + 1
        end = data.find(b"\n", hit)
        if end < 0:
            return
        position += data.count(b"\n", offset, begin)
        yield position, data[begin:end]
        position, offset = position + 1, end + 1


def _hits_in_readings(raw: bytes, pattern: Pattern, is_piece: bool = False) -> int:
    """Count the matching segments, in the reading of the line that has most."""
    raw = _TO_FIRST_COLUMN.sub(b"\r", raw) if b"\x1b" in raw else raw
    readings = {unicodedata.normalize("NFC", text).encode() for text in _decodings(raw)}
    if not is_piece and b"\r" not in raw:
        readings.discard(raw)  # it has been tried as it is shown

    def count(reading: bytes) -> int:
        segments = _matching(reading.replace(b"\r", b"\n") + b"\n", pattern)
        return sum(1 for _ in islice((row for _, row in segments if row.strip()), MAX_HITS))

    return max(map(count, readings), default=0)


def _decodings(raw: bytes) -> Iterator[str]:
    """Yield what a line's bytes can safely be taken to say."""
    text = raw.decode("utf-8", "replace")
    yield text
    if b"\0" in raw or raw.startswith((b"\xff\xfe", b"\xfe\xff")):
        if b"\0" in raw:
            yield raw.removeprefix(b"\xff\xfe").replace(b"\0", b"").decode("utf-8", "replace")
        yield from _as_utf_16(raw)
    elif "\ufffd" in text and raw.decode("utf-8", "ignore").isascii():
        yield from () if _NOT_LATIN.search(raw) else [raw.decode("cp1252")]


def _as_utf_16(raw: bytes) -> Iterator[str]:
    """Decode a line of UTF-16, whose newline has left its zero byte on this line or the next."""
    ways = [(raw, "utf-16-le")]
    ways += [(raw[1:], "utf-16-le")] if raw.startswith(b"\0") else []
    ways += [(raw[:-1], "utf-16-be")] if raw.endswith(b"\0") else []
    for data, encoding in ways:
        with contextlib.suppress(UnicodeDecodeError):
            text = data.decode(encoding).removeprefix("\ufeff")
            if clean(text.replace("\r", "").replace("\t", "")).isprintable():
                yield text
