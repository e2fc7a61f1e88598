"""Finds where a file's code was edited, and the functions that hold those places.

Files are compared word by word. So a comment or a new layout changes no function, and an edit
inside a one-line closure belongs to the closure alone.
"""

import bisect
import codecs
import re
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from itertools import groupby
from typing import NamedTuple

from ...tools.llvm_cov import CodeRegion, CountedFunction, Position

# This serves every language that LLVM counts: C and its kin, Swift and Rust.
_WORDS = re.compile(
    rb'(?P<comment>//[^\n]*|/\*.*?\*/)|""".*?"""|"(?:[^"\\\n]|\\.)*"|\'(?:[^\'\\\n]|\\.)\''
    rb"|[\w\x80-\xff]+|\S",
    re.DOTALL,
)
_BRACKETS = set(b"{}()[];,")
_EXACT_LENGTH = 2000  # beyond this, an exact comparison is too slow


class Word(NamedTuple):
    text: bytes
    at: Position


class Edit(NamedTuple):
    """A word that is new, as both fields, or the two words between which something was removed."""

    first: Position
    last: Position


@dataclass
class EditedFunction:
    symbol: str
    line: int
    has_run: bool
    unreached: set[int] = field(default_factory=set)  # edited lines whose count is zero


def words_of(source: bytes) -> list[Word]:
    source = source.replace(b"\r\n", b"\n")
    starts = [0, *(match.end() for match in re.finditer(rb"\n", source))]
    words = []
    for match in _WORDS.finditer(source, 3 if source.startswith(codecs.BOM_UTF8) else 0):
        if not match["comment"]:
            line = bisect.bisect_right(starts, match.start())
            words.append(Word(match[0], (line, match.start() - starts[line - 1] + 1)))
    return words


def edits_between(old: Sequence[Word], new: Sequence[Word]) -> list[Edit]:
    """Compare the lines, and then the words of the lines that differ."""
    (old_lines, old_starts), (new_lines, new_starts) = _lines(old), _lines(new)
    edits = []
    for gone, come in _differences(old_lines, new_lines):
        offset = new_starts[come.start]
        before = [word.text for word in old[old_starts[gone.start] : old_starts[gone.stop]]]
        after = [word.text for word in new[offset : new_starts[come.stop]]]
        for _, span in _differences(before, after):
            start, added = offset + span.start, new[offset + span.start : offset + span.stop]
            # A new closing brace may be paired with an old one, in a function that is unchanged.
            added = [word for word in added if word.text[0] not in _BRACKETS] or added
            edits += [Edit(word.at, word.at) for word in added]
            if not added:
                first = new[start - 1].at if start else (0, 0)
                edits.append(Edit(first, new[start].at if start < len(new) else (0, 0)))
    return edits


def edited_functions(
    functions: Sequence[CountedFunction], words: Sequence[Word], edits: Sequence[Edit]
) -> tuple[list[EditedFunction], list[int]]:
    """Return the functions of one file that hold an edit, and the edited lines that none holds."""
    # A template or an inline function is listed once for each copy of it.
    copies: dict[tuple[Position, Position], list[CountedFunction]] = {}
    for function in functions:
        if not function.is_implicit:
            copies.setdefault(function.body[:2], []).append(function)
    bodies = sorted((CodeRegion(*span, 0) for span in copies), key=_innermost_first)
    found: dict[CodeRegion, EditedFunction] = {}
    outside = set()
    for line, group in groupby(edits, lambda edit: edit.last[0]):
        near = [body for body in bodies if body.start[0] - 1 <= line <= body.end[0]]
        for edit in group:
            body = next((b for b in near if b.holds(edit.first) and b.holds(edit.last)), None)
            body = body or next((b for b in near if _is_in_signature(edit, b, words)), None)
            runs = [_runs_at(each, edit) for each in copies[body[:2]]] if body else []
            if body is None or set(runs) == {None}:
                outside.add(line or edit.first[0] or 1)
                continue
            same = copies[body[:2]]
            has_run = any(each.body.runs for each in same)
            edited = found.setdefault(body, EditedFunction(same[0].symbol, body.start[0], has_run))
            if has_run and not any(runs):
                edited.unreached.add(line)
    return sorted(found.values(), key=lambda each: each.line), sorted(outside)


def _innermost_first(region: CodeRegion) -> tuple[int, int, Position]:
    return -region.start[0], -region.start[1], region.end


def _runs_at(function: CountedFunction, edit: Edit) -> int | None:
    around = [r for r in function.regions if r.holds(edit.first) and r.holds(edit.last)]
    if around:
        return min(around, key=_innermost_first).runs
    is_declaration = function.is_top_level and edit.first == edit.last
    return None if is_declaration else function.body.runs


def _is_in_signature(edit: Edit, body: CodeRegion, words: Sequence[Word]) -> bool:
    """Say whether an edit is on the line that leads up to a body's opening brace."""
    brace = bisect.bisect_left(words, body.start, key=lambda word: word.at)
    has_brace = 0 < brace < len(words) and words[brace].text == b"{"
    line = words[brace - 1].at[0] if has_brace else body.start[0]
    return edit.first[0] == line and (line, 0) < edit.last <= body.start


def _lines(words: Sequence[Word]) -> tuple[list[bytes], list[int]]:
    """Return each line's code, and the index of each one's first word and of the end."""
    lines, starts = [], [0]
    for _, group in groupby(words, lambda word: word.at[0]):
        texts = [word.text for word in group]
        lines.append(b" ".join(texts))
        starts.append(starts[-1] + len(texts))
    return lines, starts


def _differences(old: Sequence[Hashable], new: Sequence[Hashable]) -> Iterator[tuple[range, range]]:
    """Yield each part of `old` that was replaced, with the part of `new` that replaced it."""
    shortest = min(len(old), len(new))
    head = next((n for n in range(shortest) if old[n] != new[n]), shortest)
    tail = next((n for n in range(shortest - head) if old[-1 - n] != new[-1 - n]), shortest - head)
    middles = old[head : len(old) - tail], new[head : len(new) - tail]
    matcher = SequenceMatcher(None, *middles, autojunk=len(middles[1]) > _EXACT_LENGTH)
    steps = matcher.get_opcodes()
    for number, (kind, *bounds) in enumerate(steps):
        if kind == "equal":
            continue
        a, b, c, d = (head + bound for bound in bounds)
        # An added function that ends as the one above it does could be placed inside that one.
        if kind != "replace":
            side, start, stop = (new, c, d) if kind == "insert" else (old, a, b)
            room = steps[number + 1][2] - steps[number + 1][1] if steps[number + 1 :] else tail
            shift = next((n for n in range(room) if side[start + n] != side[stop + n]), room)
            a, b, c, d = (bound + shift for bound in (a, b, c, d))
        yield range(a, b), range(c, d)
