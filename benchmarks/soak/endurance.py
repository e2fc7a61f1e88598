"""Many captures at once, and many cycles in one process."""

from concurrent.futures import ThreadPoolExecutor

import psutil

from .gauges import Gauges, size_kb
from .world import new_world, unmarked_losses

_CROWD, _LINES = 20, 20_000
_COUNTER = (
    'echo up; until [ -e "go$0" ]; do sleep 0.2; done; '
    f"seq -f 'line %.0f' {_LINES}; " + 'echo "done $0"; exec sleep 600'
)
# It holds the pipe open for writing too, or a command that closes it late would end the loop.
_ECHOER = "[ -p orders ] || mkfifo orders; exec <> orders; echo up; exec cat"
_APP = {"program": "sh", "args": ["-c", _ECHOER], "ready": "up"}


def crowd():
    problems = []
    with new_world(problems) as world, ThreadPoolExecutor(_CROWD) as pool:

        def launch(number):
            app = {"program": "sh", "args": ["-c", _COUNTER, str(number)]}
            return world.agent.ok("launch", **app, ready="up", timeout_s=120)["capture"]

        def provoke(number, capture):
            expect = [{"log": f"^done {number}$"}]
            given = {"command": f"touch go{number}", "timeout_s": 120}
            return world.agent("run", capture=capture, expect=expect, **given)

        world.agent.configure(settle_s=120)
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
    problems = []
    with new_world(problems) as world:
        gauges = Gauges(count, psutil.Process(), world.store)
        for number in range(count):
            with gauges.measuring(number):
                world.agent.ok("launch", **_APP)
                problems += _provoke(world, number, "verify", **_APP)
                world.agent.ok("stop", keep_app=False)
        problems += world.orphans()
        if zombies := [c for c in psutil.Process().children() if c.status() == "zombie"]:
            problems.append(f"{len(zombies)} children were never collected")
        problems += gauges.growth()
        stored = size_kb(world.store)
        world.agent.ok("prune", older_than_days=0, confirm=True, timeout_s=120)
        print(f"       the store: {stored:,} KB; after prune, {size_kb(world.store):,} KB")
    return problems


def runs(count):
    """One app stays up throughout, so here it is the supervisor that must not grow."""
    problems = []
    with new_world(problems) as world:
        app = psutil.Process(world.agent.ok("launch", **_APP)["pid"])
        gauges = Gauges(count, app.parent(), world.store)
        for number in range(count):
            with gauges.measuring(number):
                problems += _provoke(world, number, "run")
        world.agent.ok("terminate")
        problems += [*world.orphans(), *gauges.growth()]
    return problems


def _provoke(world, number, operation, **app):
    # Every fifth expects the line of the cycle before, which must not count.
    is_fair = number % 5 != 4
    world.agent.configure(settle_s=30 if is_fair else 0.2)
    reply = world.agent(
        operation,
        **app,
        command=f"echo cycle{number} > orders",
        expect=[{"log": f"^cycle{number if is_fair else number - 1}$"}],
    )
    if reply.get("verdict") != ("passed" if is_fair else "failed"):
        yield f"cycle {number}: {reply['summary']}"
