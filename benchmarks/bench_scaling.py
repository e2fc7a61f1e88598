"""Time and memory at ten times the usual size. Linear is 10; quadratic would be 100."""

import json
import plistlib
import time
import tracemalloc

from harness import Figure

from support import specimens as s
from support.agent import Agent
from support.pictures import cart, node
from support.readers import READERS
from support.reports import ips

LIMIT = 15  # sorting, caches and the garbage collector all add a little


def each(count, row):
    return "".join(row.replace("@N", str(n)) for n in range(count))


def rows(count):
    return [node("Button", f"Row {n}", 0, 300 + 44 * n, 402, 44) for n in range(count)]


def xcresult(count):
    cases = [
        {"nodeType": "Test Case", "name": f"t{n}()", "result": "Passed" if n % 9 else "Failed"}
        for n in range(count)
    ]
    return json.dumps({"testNodes": cases})


def catalog(count):
    document = json.loads(s.CATALOG)
    (entry,) = document["strings"].values()
    return json.dumps(document | {"strings": {f"%lld days {n}": entry for n in range(count)}})


def simulators(count):
    listed = json.loads(s.SIMCTL_LIST)
    listed["devices"][s.RUNTIME] *= count
    return json.dumps(listed)


def before(marker, text, row):
    return lambda count: text.replace(marker, each(count, row) + marker, 1)


# The reader, the usual number of items, and a file with so many.
CASES = [
    (
        "build log",
        900,
        before("** BUILD", s.BUILD_LOG, "F@N.swift:1:2: warning: unused @N\nLd a\n"),
    ),
    ("xcresult", 2000, xcresult),
    ("crash report", 400, lambda n: ips([{"symbol": f"f{i}", "imageOffset": i} for i in range(n)])),
    ("crash report", 500, before("\nBinary", s.CRASH_TEXT, "@N  Weather  0x104a00040 f@N + 4\n")),
    ("sample", 1000, before("\nBinary", s.SAMPLE, "    +   1 f@N  (in Weather) + 4  [0x10]\n")),
    ("tree", 200, lambda count: json.dumps([cart(*rows(count))])),
    ("strings", 1000, lambda count: each(count, '/* A note */\n"key @N" = "Hi %@";\n')),
    ("string catalog", 300, catalog),
    (
        "Info.plist",
        1000,
        lambda n: plistlib.dumps({"CFBundleIdentifier": "a.b", "List": list(range(n))}).decode(),
    ),
    ("lock file", 500, before("DEPENDENCIES", s.LOCK_FILE, "  - Pod@N (1.0):\n    - Cloud\n")),
    (
        "project",
        500,
        before(
            "ROOT = {", READERS["project"].specimens[0], "F@N = {isa = F; path = f@N.swift; };\n"
        ),
    ),
    ("simctl list", 500, simulators),
    ("unified log", 1000, lambda count: f"{s.LOG_JSON}\n" * count),
    ("syslog", 1000, lambda count: f"{s.SYSLOG}\0" * count),
    ("flow", 45, before("expect:", s.FLOW, "  - tap: Row @N\n")),
]


def figures(project):
    agent = Agent(project)
    for name, usual, make in CASES:
        small, large = (cost(agent, name, make(count).encode()) for count in (usual, 10 * usual))
        for what, unit, one, ten in zip(
            ("time", "memory"), ("ms", "KB"), small, large, strict=True
        ):
            basis = f"{ten:.0f} {unit} / {one:.0f} {unit}"
            yield Figure(
                f"{name} of {10 * usual} items against {usual}: {what}",
                ten / one,
                LIMIT,
                basis=basis,
            )


def cost(agent, name, data):
    """The least processor time of a few runs, and the peak of what Python allocated."""
    times = []
    for _ in range(3):
        began = time.process_time()
        result = READERS[name](agent, data)
        times.append(time.process_time() - began)
    assert result and "invalid_input" not in str(result)[:500], name
    tracemalloc.start()
    READERS[name](agent, data)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return min(times) * 1e3, peak / 1e3
