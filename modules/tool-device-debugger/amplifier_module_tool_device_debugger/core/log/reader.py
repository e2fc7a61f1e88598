"""Reading a log, from any process, while it is written or long after."""

import os
from bisect import bisect_left, bisect_right
from collections import deque
from collections.abc import Callable, Iterator
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple, Self

from ..errors import DebuggerError
from ..files import newer_format
from ..patterns import Pattern
from ..scope import Scope
from ..text import clean, clean_utf8
from .format import HEADER, INDEX_FILE, MAGIC, RECORD, START, TEXT_FILE, VERSION, Batch, Kind, Level

_BLOCK_BYTES = 256 * 1024
_KINDS, _LEVELS = len(Kind), len(Level)
_LAST_LINE = attrgetter("last_line")
_END_OFFSET = attrgetter("end_offset")


class Line(NamedTuple):
    number: int
    text: str  # cleaned, and whole
    kind: Kind
    level: Level
    time: float
    has_event_time: bool


Keep = Callable[[Line], bool]


class _Index:
    """The batches as a sequence that `bisect` can search without loading it."""

    def __init__(self, descriptor: int, path: Path) -> None:
        self._descriptor = descriptor
        self._path = path

    def __len__(self) -> int:
        return max(0, (os.fstat(self._descriptor).st_size - HEADER.size) // RECORD.size)

    def __getitem__(self, position: int) -> Batch:
        return self.span(position, position + 1)[0] if position >= 0 else START

    def span(self, start: int, stop: int) -> list[Batch]:
        offset = HEADER.size + start * RECORD.size
        data = os.pread(self._descriptor, (stop - start) * RECORD.size, offset)
        batches = list(map(Batch._make, RECORD.iter_unpack(data)))
        if any(batch.kind >= _KINDS or batch.level >= _LEVELS for batch in batches):
            raise DebuggerError(
                "tool_failed",
                f"The log's index is damaged: {self._path}.",
                f"{TEXT_FILE}, beside it, holds the lines as plain text.",
            )
        return batches


class LogReader:
    """Reads ranges of lines: those after `since`, up to and including `until`."""

    def __init__(self, folder: Path, scope: Scope | None = None) -> None:
        self._scope = scope or Scope()
        self._index_file = (folder / INDEX_FILE).open("rb", buffering=0)
        self._text_file = (folder / TEXT_FILE).open("rb", buffering=0)
        self._index = _Index(self._index_file.fileno(), folder / INDEX_FILE)
        header = self._index_file.read(HEADER.size)
        if header.startswith(MAGIC) and HEADER.unpack(header.ljust(HEADER.size))[1] > VERSION:
            self.close()
            raise newer_format(folder / INDEX_FILE)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._index_file.close()
        self._text_file.close()

    @property
    def count(self) -> int:
        return self._index[len(self._index) - 1].last_line

    def lines(
        self,
        since: int = 0,
        until: int | None = None,
        pattern: Pattern | None = None,
        keep: Keep | None = None,
    ) -> Iterator[Line]:
        until = self.count if until is None else until
        start, end = self._batches_of(since, until)
        while start < end:
            limit = self._index[start - 1].end_offset + _BLOCK_BYTES
            stop = max(start + 1, bisect_right(self._index, limit, start, end, key=_END_OFFSET))
            yield from filter(keep, self._block(start, stop, since, until, pattern))
            start = stop
            if start < end:
                self._scope.check("reading the log")

    def last(
        self,
        count: int,
        since: int = 0,
        until: int | None = None,
        pattern: Pattern | None = None,
        keep: Keep | None = None,
    ) -> list[Line]:
        """The last `count` lines that qualify, found by reading backwards."""
        until = self.count if until is None else min(until, self.count)
        found: list[Line] = []
        reach = count
        while until > since and len(found) < count:
            start = max(since, until - reach)
            found[:0] = deque(self.lines(start, until, pattern, keep), count - len(found))
            until, reach = start, reach * 4
        return found

    def batches(self, since: int, until: int) -> Iterator[tuple[int, Batch]]:
        """Each batch in the range with how many of its lines lie there, without reading text."""
        start, end = self._batches_of(since, until)
        previous = since
        for page in range(start, end, 4096):
            for batch in self._index.span(page, min(end, page + 4096)):
                yield min(batch.last_line, until) - previous, batch
                previous = batch.last_line

    def is_intact(self, since: int, until: int) -> bool:
        """Check that the text file still has these lines. A user may have emptied or edited it."""
        start, end = self._batches_of(since, until)
        if start >= end:
            return True
        before, last = self._index[start - 1], self._index[end - 1]
        text, stop = self._text_file.fileno(), last.end_offset
        if stop > os.fstat(text).st_size:
            return False
        found = sum(
            os.pread(text, min(_BLOCK_BYTES, stop - offset), offset).count(b"\n")
            for offset in range(before.end_offset, stop, _BLOCK_BYTES)
        )
        return found == last.last_line - before.last_line

    def _batches_of(self, since: int, until: int) -> tuple[int, int]:
        if until <= since:
            return 0, 0
        size = len(self._index)
        start = bisect_right(self._index, since, 0, size, key=_LAST_LINE)
        return start, min(size, bisect_left(self._index, until, start, size, key=_LAST_LINE) + 1)

    def _block(
        self, start: int, stop: int, since: int, until: int, pattern: Pattern | None
    ) -> Iterator[Line]:
        before = self._index[start - 1]
        size = self._index[stop - 1].end_offset - before.end_offset
        # After a power cut the index may be ahead of the text, and after damage, anywhere.
        written = os.fstat(self._text_file.fileno()).st_size
        offset = min(before.end_offset, written)
        data = os.pread(self._text_file.fileno(), max(0, min(size, written - offset)), offset)
        batches: list[Batch] = []
        skip = max(0, since - before.last_line)
        for position, raw in _select(data, skip, pattern):
            number = before.last_line + position + 1
            batches = batches or self._index.span(start, stop)
            if number > min(until, batches[-1].last_line):
                return
            batch = batches[bisect_left(batches, number, key=_LAST_LINE)]
            kind, level = Kind(batch.kind), Level(batch.level)
            yield Line(number, clean(raw), kind, level, batch.time, batch.has_event_time)


def _select(data: bytes, skip: int, pattern: Pattern | None) -> Iterator[tuple[int, bytes]]:
    """The lines of a block that match, with their positions. Patterns see the cleaned text."""
    if pattern is None or pattern.needs_single_lines:
        for position, raw in enumerate(data.split(b"\n")[skip:-1], skip):
            if pattern is None or pattern.matches(clean(raw)):
                yield position, raw
        return
    # Only a dropped colour code or a replaced byte makes text that the raw bytes lack.
    is_raw = pattern.is_literal and "\ufffd" not in pattern.source and b"\x1b" not in data
    if is_raw and pattern.find(data) < 0:
        return
    data = clean_utf8(data)
    position = offset = 0
    while 0 <= (hit := pattern.find(data, offset)) < len(data):
        begin = data.rfind(b"\n", 0, hit) + 1
        end = data.find(b"\n", hit)
        if end < 0:
            return
        position += data.count(b"\n", offset, begin)
        if position >= skip:
            yield position, data[begin:end]
        position, offset = position + 1, end + 1
