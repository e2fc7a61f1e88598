"""The call trees that sample and spindump print."""

import re
from dataclasses import dataclass, field, replace
from itertools import takewhile

from .model import (
    UNNAMED,
    Image,
    Sample,
    StackFrame,
    fields_in,
    image_at,
    images_in,
    name_and_pid,
    real_place,
)

_ANALYSIS = re.compile(
    r"Analysis of sampling (.{0,255}) \(pid (\d{1,10})\) every (\d{1,9}) millisecond"
)
_MAIN = re.compile(r"\d main +\(in ((?:(?!\(in ).)+?)(?:\.debug\.dylib)?\)")
_SAMPLE_THREAD = re.compile(r"\s*(\d{1,12}) Thread_")
_SPINDUMP_THREAD = re.compile(r"\s*Thread (?:0x[0-9a-f]+|<multiple>)\s")
_SPINDUMP_COUNT = re.compile(r"\s(\d{1,12}) samples? \(")
_HEAVIEST = "Heaviest stack for the"
_NODE = re.compile(r"([ \t+!:|]*)(\*?)(\d{1,12}) +(\S.*)")
_ADDRESS = re.compile(r"\[(0x[0-9a-f]{1,16})[^\[\]]*+\]")
_SAMPLE_FRAME = re.compile(r"(?>(.*?)(?<! ) +\(in )(.+?)\)(?: |$)")
_SAMPLE_PLACE = re.compile(r"(?>.*?\] +)(\S.*):(\d{1,9})$")
_SPINDUMP_FRAME = re.compile(
    r"(.*?)(?: \+ \d+)? \((?>([^()]+):(\d{1,9})(?:,\d+)? in )?([^()]+) \+ (\d{1,20})\)"
)
_TOP = re.compile(r"\s*+(?>(.*?)(?<! ) +\(in ).*\) +(\d{1,12})$")
_INTERVAL = re.compile(r"\((\d{1,9}(?:\.\d+)?) ?(ms|s) sampling interval")


@dataclass
class _Node:
    column: int
    count: int
    text: str
    children: list["_Node"] = field(default_factory=list)


def parse_sample(text: str) -> Sample | None:
    rows = text.split("\n")
    analysis = _ANALYSIS.search(text)
    start = next((n for n, row in enumerate(rows) if row.strip() == "Call graph:"), None)
    if start is None:
        return None
    fields = fields_in(rows[:start])
    graph = list(takewhile(str.strip, rows[start + 1 :]))
    threads = [(n, found) for n, row in enumerate(graph) if (found := _SAMPLE_THREAD.match(row))]
    if not analysis and not any(_is_main(graph[n]) for n, _ in threads):
        return None
    named = analysis or _MAIN.search(text)  # people often paste the call graph alone
    sample = Sample(
        tool="sample",
        process=named[1] if named else UNNAMED,
        pid=int(analysis[2]) if analysis else None,
        path=fields.get("Path"),
        bundle_id=fields.get("Identifier"),
        interval_ms=int(analysis[3]) if analysis else None,
        thread_count=len(threads),
        is_truncated="Binary Images:" not in text,
    )
    if threads:
        position, heading = next((pair for pair in threads if _is_main(graph[pair[0]])), threads[0])
        tree = takewhile(lambda row: not _SAMPLE_THREAD.match(row), graph[position + 1 :])
        sample.main_samples = int(heading[1])
        sample.heaviest = _heaviest(list(tree), images_in(rows))
    tops = next((n for n, row in enumerate(rows) if "Sort by top of stack" in row), len(rows))
    listed = map(_TOP.match, takewhile(str.strip, rows[tops + 1 :]))
    sample.busiest_tops = [(found[1], int(found[2])) for found in listed if found]
    return sample


def parse_spindump(text: str) -> Sample | None:
    """Parse a spindump, or a hang or resource report that the system wrote in that format."""
    rows = text.split("\n")
    fields = fields_in(rows)
    if "Steps" not in fields or not fields.keys() & {"Data Source", "Command"}:
        return None
    own = _target_rows(rows, fields.get("PID"))
    stated = fields_in(own) | ({"Path": fields["Path"]} if "Path" in fields else {})
    process, pid = name_and_pid(stated.get("Process") or stated.get("Powerstats for") or "?")
    threads = [n for n, row in enumerate(own) if _SPINDUMP_THREAD.match(row)]
    interval = _INTERVAL.search(fields["Steps"])
    sample = Sample(
        tool="spindump",
        process=fields.get("Command") or process,
        pid=pid,
        path=stated.get("Path"),
        bundle_id=fields.get("Identifier"),
        interval_ms=float(interval[1]) * {"ms": 1, "s": 1000}[interval[2]] if interval else None,
        event=_event(fields),
        is_of_all_threads=not threads,
        thread_count=len(threads),
        is_truncated="Binary Images:" not in text,
    )
    if threads:
        position = next((n for n in threads if _is_main(own[n])), threads[0])
        tree = list(takewhile(str.strip, own[position + 1 :]))
        sample.heaviest = _heaviest(tree, images_in(own))
        if count := _SPINDUMP_COUNT.search(own[position]):
            sample.main_samples = int(count[1])
    elif start := next((n for n, row in enumerate(rows) if _HEAVIEST in row), None):
        # A resource report has one stack for the whole process, with every frame in one column.
        nodes = filter(None, map(_NODE.match, takewhile(str.strip, rows[start + 1 :])))
        path = [_Node(0, int(found[3]), found[4]) for found in nodes if not found[2]]
        sample.heaviest = _as_frames(path, images_in(rows))
    elif start := next((n for n, row in enumerate(own) if _NODE.match(row)), None):
        sample.heaviest = _heaviest(list(takewhile(str.strip, own[start:])), images_in(rows))
    taken = stated.get("Num samples") or stated.get("Microstackshots") or ""
    if not threads and (count := re.match(r"\d{1,12}", taken)):
        sample.main_samples = int(count[0])
    sample.main_samples = sample.main_samples or max((n for _, n in sample.heaviest), default=0)
    return sample


def _event(fields: dict[str, str]) -> str | None:
    if not (event := fields.get("Event")):
        return None
    excess = next(filter(None, map(fields.get, ("CPU", "Wakeups", "Writes", "Duration"))), None)
    action = fields.get("Action taken")
    return "; ".join(filter(None, [event, excess, action and f"action taken: {action}"]))


def _target_rows(rows: list[str], pid: str | None) -> list[str]:
    """Return the rows of the process that the header names: a spindump may cover them all."""
    starts = [
        n for n, row in enumerate(rows) if row.lstrip().startswith(("Process:", "Powerstats for:"))
    ]
    if not starts:
        return []
    start = next((n for n in starts if f"[{pid}]" in rows[n]), starts[0])
    return rows[start : next((n for n in starts if n > start), None)]


def _is_main(heading: str) -> bool:
    return "com.apple.main-thread" in heading or "Main Thread" in heading


def _heaviest(rows: list[str], images: list[Image]) -> list[tuple[StackFrame, int]]:
    """Follow a call tree's most frequent path. A row's depth is the column of its count."""
    open_nodes = [_Node(-1, 0, "")]
    for found in filter(None, map(_NODE.match, rows)):
        if found[2]:  # a kernel frame
            continue
        node = _Node(len(found[1].expandtabs(4)), int(found[3]), found[4].rstrip())
        while open_nodes[-1].column >= node.column:
            open_nodes.pop()
        open_nodes[-1].children.append(node)
        open_nodes.append(node)
    node, path = open_nodes[0], []
    while node.children:
        child = max(node.children, key=lambda each: each.count)
        # A function that mostly runs its own code is the answer, whatever it sometimes calls.
        if child.count < node.count - sum(each.count for each in node.children):
            break
        path.append(node := child)
    return _as_frames(path, images)


def _as_frames(path: list[_Node], images: list[Image]) -> list[tuple[StackFrame, int]]:
    return [(_frame(n, node.text, images), node.count) for n, node in enumerate(reversed(path))]


def _frame(index: int, text: str, images: list[Image]) -> StackFrame:
    symbol, name, file, line = text.partition(" [0x")[0].strip(), None, None, None
    offset = None
    if found := _SAMPLE_FRAME.match(text):
        symbol, name = found[1], found[2]
        if place := _SAMPLE_PLACE.match(text):
            file, line = real_place(place[1], int(place[2]))
    elif found := _SPINDUMP_FRAME.match(text):
        symbol, name, offset = found[1], found[4], int(found[5])
        file, line = real_place(found[2], int(found[3] or 0))
    address = int(at[1], 16) if (at := _ADDRESS.search(text)) else 0
    located = image_at(images, address)
    image = replace(located, name=name or located.name) if located else name and Image(name)
    offset = address - located.base if located else offset
    return StackFrame(index, image or None, None if symbol == "???" else symbol, file, line, offset)
