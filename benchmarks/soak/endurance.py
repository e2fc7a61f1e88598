"""Many captures at once, and many cycles in one process."""

import gc
import statistics
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import psutil

from .world import new_world, unmarked_losses

_CROWD, _LINES = 20, 20_000
_COUNTER = (
    'echo up; until [ -e "go$0" ]; do sleep 0.2; done; '
    f"seq -f 'line %.0f' {_LINES}; " + 'echo "done $0"; exec sleep 600'
)
_ECHOER = (
    "[ -p orders ] || mkfifo orders; echo up; while read -r word < orders; do echo $word; done"
)
# How much the last tenth of the cycles may exceed the second: a factor, and an amount.
_GROWTH = {
    "memory (MB)": (1, 5),
    "threads": (1, 0),
    "descriptors": (1, 0),
    "processor time (ms)": (1.5, 0),
    "time (ms)": (2, 0),
    "added to the store (KB)": (1.2, 0),
}


def crowd():
    problems = []
    with new_world(problems) as world, ThreadPoolExecutor(_CROWD) as pool:

        def launch(number):
            app = {"program": "sh", "args": ["-c", _COUNTER, str(number)]}
            return world.agent.ok("launch", **app, ready="up", timeout_s=120)["capture"]

        def provoke(number, capture):
            expect = [{"log": f"^done {number}$"}]
            given = {"command": f"touch go{number}", "settle_s": 120, "timeout_s": 120}
            return world.agent("run", capture=capture, expect=expect, **given)

        captures = list(pool.map(launch, range(_CROWD)))
        replies = list(pool.map(provoke, range(_CROWD), captures))
        for capture, reply in zip(captures, replies, strict=True):
            problems += unmarked_losses(world.lines_of(capture))
            if not reply["ok"] or reply["new_lines"] != _LINES + 1:
                problems.append(f"{reply.get('new_lines')} lines. {reply['summary']}")
        stopped = world.agent.ok("stop", keep_app=False, timeout_s=120)["summary"]
        if f"terminated {_CROWD} apps" not in stopped:
            problems.append(stopped)
        problems += world.orphans()
    return problems


def cycles(count):
    problems, samples = [], []
    with new_world(problems) as world:
        app = {"program": "sh", "args": ["-c", _ECHOER], "ready": "up"}
        stored = 0
        for number in range(count):
            began = time.monotonic(), time.process_time()
            world.agent.ok("launch", **app)
            # Every fifth expects the line of the cycle before, which must not count.
            is_fair = number % 5 != 4
            reply = world.agent(
                "verify",
                **app,
                command=f"echo cycle{number} > orders",
                expect=[{"log": f"^cycle{number if is_fair else number - 1}$"}],
                settle_s=30 if is_fair else 0.2,
            )
            if reply.get("verdict") != ("passed" if is_fair else "failed"):
                problems.append(f"cycle {number}: {reply['summary']}")
            world.agent.ok("stop", keep_app=False)
            samples.append(_sample(*began))
            if (number + 1) % _tenth(count) == 0:
                before, stored = stored, _size_kb(world.store)
                samples[-1]["added to the store (KB)"] = (stored - before) / _tenth(count)
        problems += world.orphans()
        if zombies := [c for c in psutil.Process().children() if c.status() == "zombie"]:
            problems.append(f"{len(zombies)} children were never collected")
        problems += _growth(samples)
        world.agent.ok("prune", older_than_days=0, confirm=True, timeout_s=120)
        print(f"       the store: {stored:,.0f} KB; after prune, {_size_kb(world.store):,.0f} KB")
    return problems


def _tenth(count):
    return max(1, count // 10)


def _sample(began, began_working):
    times = {
        "time (ms)": (time.monotonic() - began) * 1000,
        "processor time (ms)": (time.process_time() - began_working) * 1000,
    }
    gc.collect()
    return times | {
        "memory (MB)": psutil.Process().memory_info().rss / 2**20,
        "threads": threading.active_count(),
        "descriptors": psutil.Process().num_fds(),
    }


def _size_kb(folder):
    return sum(file.stat().st_size for file in folder.rglob("*") if file.is_file()) / 1024


def _growth(samples):
    tenth = _tenth(len(samples))
    for name, (factor, amount) in _GROWTH.items():
        # The last supervisor's reaping thread may linger for a moment.
        typical = min if name == "threads" else statistics.median
        early, late = (
            typical([sample[name] for sample in part if name in sample])
            for part in (samples[tenth : 2 * tenth], samples[-tenth:])
        )
        print(f"       {name}, a cycle: {early:,.1f} early, {late:,.1f} late")
        if late > early * factor + amount:
            yield f"{name} grew from {early:,.1f} to {late:,.1f}"
