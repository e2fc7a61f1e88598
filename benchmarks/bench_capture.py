"""Capturing, reading and waiting on the host tier."""

import json
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import psutil
from harness import Figure, compare

from support.agent import CLI, Agent, python
from support.programs import compile_c

LINES = 1_000_000
PRINTER = r"""
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
int main(int argc, char **argv) {
    for (int n = 1; n <= atoi(argv[1]); n++) printf("line %d of the benchmark\n", n);
    if (argc > 2) pause();
}
"""
# A small parent of its own, since a child starts with its parent's peak.
PEAK = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:])
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss, file=sys.stderr)
"""


def figures(project: Path) -> Iterator[Figure]:
    agent = Agent(project)
    printer = compile_c(project, PRINTER)
    yield from throughput(agent, printer)
    yield from reading(agent)
    yield waiting(agent)
    yield endless_line(agent)
    yield from watching(agent)


def throughput(agent: Agent, printer: str) -> Iterator[Figure]:
    replies = []
    last = f"^line {LINES} "

    def ours() -> None:
        replies.append(agent.ok("launch", program=printer, args=[LINES], ready=last))

    def script() -> None:
        line = [printer, str(LINES)]
        words = ["out", *line] if sys.platform == "darwin" else ["-c", " ".join(line), "out"]
        subprocess.run(
            ["script", "-q", *words],
            cwd=agent.project,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            check=True,
        )

    yield compare("capture 1,000,000 lines, against script", ours, script, 1.5, runs=3)
    lines = Path(replies[-1]["log_path"]).read_text().splitlines()
    wrong = sum(line != f"line {n} of the benchmark" for n, line in enumerate(lines, 1))
    yield Figure("lines lost or reordered", wrong + abs(LINES - len(lines)), 0, "lines")
    pid = agent.ok("launch", program=printer, args=[LINES, "stay"], ready=last)["pid"]
    memory = psutil.Process(psutil.Process(pid).ppid()).memory_info().rss
    yield Figure("supervisor after those lines", memory / 1e6, 40, "MB")
    agent.ok("terminate")


def reading(agent: Agent) -> Iterator[Figure]:
    def capture(count: int) -> dict:
        code = f"""
for start in range(0, {count}, 10_000):
    print("\\n".join(f"event {{n:08}} done" for n in range(start, start + 10_000)))
print("the needle")"""
        return agent.ok("launch", **python(code), ready="needle", timeout_s=600)

    large, small = capture(10_000_000), capture(10_000)
    yield compare(
        "logs since=N at 10 million lines, against 10 thousand",
        lambda: agent.ok("logs", capture=large["capture"], since=9_000_000),
        lambda: agent.ok("logs", capture=small["capture"], since=9_000),
        2,
        runs=21,
    )
    grep = [shutil.which("grep") or "grep", "-c", "needle", large["log_path"]]
    yield compare(
        "literal grep over 200 MB, against grep",
        lambda: agent.ok("logs", capture=large["capture"], grep="needle"),
        lambda: subprocess.run(grep, capture_output=True, check=True),
        5,
    )


def endless_line(agent: Agent) -> Figure:
    """Judge a progress bar whose last redraw is the forbidden text, and take the peak memory."""
    code = """import os
for _ in range(200): os.write(1, b"\\r 50% downloading ......." * 40_000)
os.write(1, b"\\rERROR")"""
    words = ["verify", "--expect", '{"no_log": "^ERROR"}', "--settle-s", "300"]
    argv = [sys.executable, "-c", PEAK, CLI, "--json", *words, "--", sys.executable, "-c", code]
    done = subprocess.run(argv, cwd=agent.project, capture_output=True, text=True, check=True)
    assert json.loads(done.stdout)["checks"][0]["status"] == "failed", done.stdout
    peak = int(done.stderr.split()[-1]) * (1 if sys.platform == "darwin" else 1024)
    return Figure("verify of a 200 MB line, peak memory", peak / 1e6, 150, "MB")


def watching(agent: Agent) -> Iterator[Figure]:
    """Measure the whole supervisor, which is an upper bound on the cost of watching processes."""
    for count in (0, 20):
        line = f"{'sleep 60 & ' * count}echo up; exec sleep 60"
        pid = agent.ok("launch", program="sh", args=["-c", line], ready="up")["pid"]
        supervisor = psutil.Process(psutil.Process(pid).ppid())
        time.sleep(2)
        supervisor.cpu_percent()
        time.sleep(5)
        name = f"an idle capture with {count} child processes, all of its supervisor"
        yield Figure(name, supervisor.cpu_percent(), 5, "% of a core")
        agent.ok("terminate")


def waiting(agent: Agent) -> Figure:
    code = "import time\nwhile True: time.sleep(0.313); print('at', time.time())"
    cursor = agent.ok("launch", **python(code), ready="at")["cursor"]
    delays = []
    for _ in range(15):
        cursor, text = agent.ok("wait", match="at", since=cursor)["line"]
        delays.append((time.time() - float(text.split()[1])) * 1e3)
    agent.ok("terminate")
    basis = f"median {statistics.median(delays):.0f} ms"
    return Figure("wait after its line, worst of 15", max(delays), 50, "ms", basis)
