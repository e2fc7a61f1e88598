"""MetricKit's diagnostics as JSON: a payload, a list of payloads, or one diagnostic."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from ...core.documents import MISSHAPEN, typed
from .crash_text import TERMINATION
from .model import (
    UNNAMED,
    CrashReport,
    Image,
    Sample,
    StackFrame,
    is_system_image,
    main_image,
    plain_uuid,
    points_at_stack_guard,
)

DIAGNOSTIC = re.compile(r'"(?:callStackTree|callStackRootFrames|crashDiagnostics)" ?:')
_START = re.compile(r"^[ \t]*[\[{]", re.MULTILINE)
# Darwin's numbers, which are not those of every system that reads a report.
_EXCEPTIONS = {
    1: "EXC_BAD_ACCESS", 2: "EXC_BAD_INSTRUCTION", 3: "EXC_ARITHMETIC", 5: "EXC_SOFTWARE",
    6: "EXC_BREAKPOINT", 10: "EXC_CRASH", 11: "EXC_RESOURCE", 12: "EXC_GUARD",
}  # fmt: skip
_SIGNALS = {
    3: "SIGQUIT", 4: "SIGILL", 5: "SIGTRAP", 6: "SIGABRT", 8: "SIGFPE", 9: "SIGKILL",
    10: "SIGBUS", 11: "SIGSEGV", 12: "SIGSYS", 13: "SIGPIPE", 15: "SIGTERM",
}  # fmt: skip
_EVENTS = {
    "hangDuration": "It hung for {}.",
    "totalCPUTime": "It used {} of CPU time.",
    "writesCaused": "It wrote {} to disk.",
    "launchDuration": "Its launch took {}.",
}
_OUTERMOST = ("dyld", "libdyld.dylib", "libsystem_pthread.dylib")
_LOADED_FROM = 2**32
_SHARED_CACHE = 0x180000000  # the system's libraries are loaded from here up
_UNMAPPED = re.compile(r"(0x[0-9a-f]{1,16}|0) is (?:not )?in ")
_WATCHDOG_CODE = re.compile(r"code:(0x[0-9A-Fa-f]{8})")
_MAX_DEPTH = 300  # JSON's parser recurses, and each frame is nested in the one before
_NESTING = re.compile(r'"(?:[^"\\]|\\.)*+"|[\[\]{}]')

Json = dict[str, Any]


def parse_metrickit(text: str) -> list[CrashReport] | Sample | None:
    """Return the crashes, or else the first other diagnostic. None if the JSON holds neither."""
    if not (DIAGNOSTIC.search(text) and (start := _START.search(text))):
        return None
    try:
        document = json.JSONDecoder(strict=False).raw_decode(_shallow(text[start.end() - 1 :]))[0]
        diagnostics = list(_diagnostics(document))
        crashes = [each for each in diagnostics if not _EVENTS.keys() & _facts(each).keys()]
        if crashes:
            return [_crash(each) for each in crashes]
        return _sample(diagnostics[0]) if diagnostics else None
    except (*MISSHAPEN, RecursionError):
        return None


def _shallow(text: str) -> str:
    """Empty the lists that are nested too deeply to parse, as in a stack overflow's report."""
    kept, depth, since = [], 0, 0
    for token in _NESTING.finditer(text):
        if token[0] in "[{":
            depth += 1
            if depth == _MAX_DEPTH:
                kept.append(text[since : token.end()])
        elif token[0] in "]}":
            since = token.start() if depth == _MAX_DEPTH else since
            depth -= 1
    return "".join(kept) + text[since:]


def _diagnostics(value: Any) -> Iterator[Json]:
    if isinstance(value, dict) and "callStackTree" in value:
        yield value
    elif isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _diagnostics(inner)


def _facts(diagnostic: Json) -> Json:
    return dict(diagnostic.get("diagnosticMetaData") or {})


def _crash(diagnostic: Json) -> CrashReport:
    facts, stacks = _facts(diagnostic), diagnostic["callStackTree"]["callStacks"]
    blamed = next((n for n, stack in enumerate(stacks) if stack.get("threadAttributed")), None)
    region = str(facts.get("virtualMemoryRegionInfo") or "")
    address = _UNMAPPED.match(region)
    report = CrashReport(
        **_process(diagnostic),
        os_version=typed(facts.get("osVersion", ""), str) or None,
        exception_type=_EXCEPTIONS.get(facts.get("exceptionType", 0)),
        signal=_SIGNALS.get(facts.get("signal", 0)),
        subtype=address and f"Bad access at {int(address[1], 16):#x}",
        termination=typed(facts.get("terminationReason") or "", str) or None,
        crashed_thread=blamed,
        frames=[] if blamed is None else _frames(_heaviest(stacks[blamed])),
        hit_stack_guard=points_at_stack_guard(region.split("\n")),
    )
    if found := TERMINATION.match(report.termination or ""):
        report.namespace, report.termination = found[1], found[3] or None
        report.code = int(found[2], 16 if found[2].startswith("0x") else 10)
    elif found := _WATCHDOG_CODE.search(report.termination or ""):
        report.code = int(found[1], 16)
    if thrown := facts.get("objectiveCexceptionReason") or facts.get("exceptionReason"):
        name, reason = thrown.get("exceptionName"), thrown.get("composedMessage", "")
        report.messages = [f"uncaught exception '{name}', reason: '{reason}'"]
    return report


def _sample(diagnostic: Json) -> Sample:
    facts, stacks = _facts(diagnostic), diagnostic["callStackTree"]["callStacks"]
    path = _heaviest(next((stack for stack in stacks if stack.get("threadAttributed")), stacks[0]))
    total = typed(path[0].get("sampleCount", 1), int)
    # A crash's tree starts at the innermost frame, and a tree of samples at the outermost.
    if path[0].get("binaryName") in _OUTERMOST or path[-1].get("binaryName") not in _OUTERMOST:
        path.reverse()
    counts = [typed(node.get("sampleCount", 1), int) for node in path]
    return Sample(
        **_process(diagnostic),
        tool="MetricKit",
        event=next(text.format(facts[key]) for key, text in _EVENTS.items() if key in facts),
        is_of_all_threads=not diagnostic["callStackTree"].get("callStackPerThread"),
        main_samples=total,
        heaviest=list(zip(_frames(path), counts, strict=True)),
    )


def _process(diagnostic: Json) -> Json:
    """Work out the process and its own images, since a diagnostic gives no names or paths."""
    facts = _facts(diagnostic)
    paths = [_heaviest(stack) for stack in diagnostic["callStackTree"]["callStacks"]]
    own = [
        typed(node["binaryName"], str)
        for path in paths
        for node in path
        if node.get("binaryName") and node.get("address", 0) < _SHARED_CACHE
    ]
    bundle_id = typed(facts.get("bundleIdentifier", ""), str) or None
    return {
        "process": main_image(own, bundle_id) or UNNAMED,
        "pid": typed(facts.get("pid", 0), int) or None,
        "bundle_id": bundle_id,
        "own_images": frozenset(name for name in own if not is_system_image(name)),
    }


def _heaviest(stack: Json) -> list[Json]:
    path, nodes = [], stack.get("callStackRootFrames")
    while nodes:
        path.append(max(nodes, key=lambda node: node.get("sampleCount", 0)))
        nodes = path[-1].get("subFrames")
    return path


def _frames(path: list[Json]) -> list[StackFrame]:
    frames = []
    for index, node in enumerate(path):
        frame = StackFrame(index)
        if name := typed(node.get("binaryName", ""), str):
            offset = typed(node.get("offsetIntoBinaryTextSegment", 0), int)
            if offset >= _LOADED_FROM:  # iOS 14 puts the image's load address in that field
                offset = typed(node["address"], int) - offset
            image = Image(name, uuid=plain_uuid(node.get("binaryUUID")))
            frame = replace(frame, image=image, offset=offset if offset >= 0 else None)
        frames.append(frame)
    return frames
