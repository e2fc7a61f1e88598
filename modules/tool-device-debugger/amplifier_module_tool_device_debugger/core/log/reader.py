"""Reading a log, from any process, while it is written or long after."""

import heapq
import os
from bisect import bisect_left, bisect_right
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise
from operator import attrgetter, itemgetter
from pathlib import Path
from typing import NamedTuple, Self

from ..errors import DebuggerError
from ..files import newer_format
from ..patterns import Pattern
from ..scope import Scope
from ..text import clean
from .format import (
    CONTINUES_AT,
    HEADER,
    INDEX_FILE,
    MAGIC,
    RECORD,
    START,
    TEXT_FILE,
    VERSION,
    Batch,
    Kind,
    Level,
)
from .search import REACH_BYTES, hits_in, hits_in_pieces, select

MAX_LINE_BYTES = 4 * 2**20  # a longer line is searched in pieces, and only its ends are kept
_BLOCK_BYTES = 256 * 1024
_KINDS, _LEVELS = len(Kind), len(Level)
_LAST_LINE = attrgetter("last_line")
_END_OFFSET = attrgetter("end_offset")


class Line(NamedTuple):
    number: int
    text: str  # cleaned, and whole up to MAX_LINE_BYTES
    kind: Kind
    level: Level
    time: float
    has_event_time: bool
    hits: int = 1  # how many of its redrawn segments matched


Keep = Callable[[Line], bool]
_Row = tuple[int, bytes, int]  # a line's number, its bytes and its hits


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

    def rests(self, start: int, stop: int) -> list[int]:
        """List the lines of these batches that are the rest of an earlier line."""
        offset = HEADER.size + start * RECORD.size
        data = os.pread(self._descriptor, (stop - start) * RECORD.size, offset)
        if not any(data[at :: RECORD.size].strip(b"\0") for at in (CONTINUES_AT, CONTINUES_AT + 1)):
            return []  # as is usual, and far quicker than unpacking them
        pairs = pairwise([self[start - 1], *self.span(start, stop)])
        return [before.last_line + 1 for before, batch in pairs if batch.continues]


class LogReader:
    """Reads ranges of lines: those after `since`, up to and including `until`."""

    def __init__(self, folder: Path, scope: Scope | None = None) -> None:
        self._scope = scope or Scope()
        self._index_file = (folder / INDEX_FILE).open("rb", buffering=0)
        self._text_file = (folder / TEXT_FILE).open("rb", buffering=0)
        self._index = _Index(self._index_file.fileno(), folder / INDEX_FILE)
        self._last_start = (-1, b"")  # the latest answer of `_start_of`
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
        """The last `count` lines that qualify, found by reading backwards. Long ones are cut."""
        until = self.count if until is None else min(until, self.count)
        found: list[Line] = []
        reach = count
        while until > since and len(found) < count:
            start = max(since, until - reach)
            lines = map(_shortened, self.lines(start, until, pattern, keep))
            found[:0] = deque(lines, count - len(found))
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
        rows = self._rows(before, self._index[stop - 1].end_offset, since, pattern)
        if pattern and (rests := self._index.rests(start, stop)):
            wanted = (number for number in rests if since < number <= until)
            rows = heapq.merge(rows, self._finished(wanted, pattern), key=itemgetter(0))
        batches: list[Batch] = []
        previous = 0
        for number, raw, hits in rows:
            batches = batches or self._index.span(start, stop)
            if number > min(until, batches[-1].last_line):
                return
            if number != previous:
                batch = batches[bisect_left(batches, number, key=_LAST_LINE)]
                kind, level = Kind(batch.kind), Level(batch.level)
                yield Line(number, clean(raw), kind, level, batch.time, batch.has_event_time, hits)
            previous = number

    def _rows(self, before: Batch, end: int, since: int, pattern: Pattern | None) -> Iterator[_Row]:
        """Yield the matching lines that follow a batch, up to the offset `end`."""
        number, counted = before.last_line + 1, b""
        for stretch in self._stretches(before.end_offset, end):
            number += counted.count(b"\n")  # only now, since most blocks are one stretch
            if isinstance(stretch, range):
                counted = b"\n"
                if number > since:
                    hits = hits_in_pieces(self._pieces(stretch), pattern) if pattern else 1
                    yield from [(number, self._ends_of(stretch), hits)] if hits else ()
                continue
            counted, skip = stretch, max(0, since + 1 - number)
            if pattern:
                yield from ((number + at, raw, n) for at, raw, n in select(stretch, skip, pattern))
            else:
                rows = enumerate(stretch.split(b"\n")[skip:-1], number + skip)
                yield from ((at, raw, 1) for at, raw in rows)

    def _stretches(self, offset: int, end: int) -> Iterator[bytes | range]:
        """Yield whole lines in blocks. A line too long to hold comes as its range of offsets."""
        # After a power cut the index may be ahead of the text, and after damage, anywhere.
        end = min(end, os.fstat(self._text_file.fileno()).st_size)
        while offset < end:
            data = self._read(offset, min(end - offset, MAX_LINE_BYTES))
            if whole := data.rfind(b"\n") + 1:
                yield data[:whole]
                offset += whole
                continue
            stop = offset + len(data)
            for piece in self._pieces(range(stop, end)):
                if (found := piece.find(b"\n")) >= 0:
                    stop += found
                    break
                stop += len(piece)
            else:
                return
            yield range(offset, stop)
            offset = stop + 1

    def _pieces(self, place: range) -> Iterator[bytes]:
        for offset in place[::_BLOCK_BYTES]:
            self._scope.check_cancelled()
            yield self._read(offset, min(_BLOCK_BYTES, place.stop - offset))

    def _ends_of(self, place: range) -> bytes:
        head, tail = (self._read(at, REACH_BYTES) for at in (place.start, place.stop - REACH_BYTES))
        return b"%b... [%d bytes left out] ...%b" % (head, len(place) - 2 * REACH_BYTES, tail)

    def _read(self, offset: int, size: int) -> bytes:
        return os.pread(self._text_file.fileno(), size, offset)

    def _finished(self, rests: Iterable[int], pattern: Pattern) -> Iterator[_Row]:
        """Yield the lines that match only when joined to their start, from before a pause."""
        for number in rests:
            position = self._batches_of(number - 1, number)[0]
            start = self._start_of(position)
            _, rest, _ = next(
                self._rows(self._index[position - 1], self._index[position].end_offset, 0, None),
                (0, b"", 0),
            )
            joined = start + rest[:REACH_BYTES]
            if hits_in(joined, pattern) > hits_in(start, pattern):
                yield number, joined, 1

    def _start_of(self, position: int) -> bytes:
        """Return what came before the pauses in a batch's first line, as far as patterns reach."""
        start, at = b"", position
        while (back := self._index[at].continues) and len(start) < REACH_BYTES:
            if at == self._last_start[0]:  # or a long row of dots would be read again for each dot
                start = self._last_start[1] + start
                break
            number = self._index[at - 1].last_line + 1 - back
            earlier = self._batches_of(number - 1, number)[0]
            if number < 1 or earlier >= at or self._index[earlier].last_line != number:
                break  # the index is damaged
            at, end = earlier, min(self._index[earlier].end_offset - 1, 2**62)
            begin = max(min(self._index[at - 1].end_offset, end), end - REACH_BYTES, 0)
            start = self._read(begin, max(0, end - begin)).rpartition(b"\n")[2] + start
            if self._index[at - 1].last_line + 1 != number:
                break  # only a batch's first line can be a rest
        start = start[-REACH_BYTES:]
        self._last_start = (position, start)
        return start


def _shortened(line: Line) -> Line:
    if len(line.text) <= 2 * REACH_BYTES + 100:
        return line
    head, tail = line.text[:REACH_BYTES], line.text[-REACH_BYTES:]
    left_out = len(line.text) - 2 * REACH_BYTES
    return line._replace(text=f"{head}... [{left_out} characters left out] ...{tail}")
