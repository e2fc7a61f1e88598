"""A store on a disk of its own, which fills before, during and after a call."""

import contextlib
import functools
import subprocess

from amplifier_module_tool_device_debugger.core.log.format import Kind

from . import tiers
from .world import new_world, unmarked_losses

TIERS = {"host": tiers.host, "simulator": functools.partial(tiers.simulator, say=tiers.PRINT)}
_FILL = "cat /dev/zero >> ../store/filler 2>&-; "
# Long enough for the app to use up the last block of its log.
_SPEAK = "sleep 4; touch speak; until [ -e said ]; do sleep 0.02; done; sleep 0.3; "
_NO_ERROR = {"expect": [{"no_log": "ERROR"}], "settle_s": 0.5, "timeout_s": 30}


def fill(tier):
    problems = []
    with new_world(problems) as world:
        world.store.mkdir()
        mount = ["mount", "-t", "tmpfs", "-o", "size=4m,mode=700", "tmpfs", world.store]
        if subprocess.run(mount, capture_output=True, check=False).returncode:
            print("       skipped: it takes root on Linux to mount a small disk")
            return []
        try:
            with TIERS[tier](world) as launch:
                problems += _story(world, launch | {"ready": "line"})
            problems += world.orphans()
        finally:
            subprocess.run(["umount", "--lazy", world.store], check=False)
    return problems


@contextlib.contextmanager
def _full(world):
    subprocess.run(_FILL, shell=True, cwd=world.project, check=False)
    yield
    (world.store / "filler").unlink()


def _story(world, launch):
    agent = world.agent
    with _full(world):
        if "No space" not in (refusal := agent("launch", **launch)["summary"]):
            yield f"a launch on a full disk said: {refusal}"
    capture = agent.ok("launch", **launch)["capture"]
    reply = agent("run", command=f"{_FILL}{_SPEAK}rm ../store/filler", **_NO_ERROR)
    if reply.get("verdict") not in ("failed", "inconclusive"):
        yield f"a false verdict: {reply['summary']}"
    if not (reply := agent("run", command="true", **_NO_ERROR))["ok"]:
        yield f"with room again: {reply['summary']}"
    with _full(world):
        for operation in ("status", "logs", "terminate"):
            if not (reply := agent(operation))["ok"]:
                yield f"{operation} on a full disk: {reply['summary']}"
        if (state := agent.ok("logs")["state"]) != "exited":
            yield f"a capture that was ended on a full disk is {state}"
        lines = world.lines_of(capture)
        yield from unmarked_losses(lines)
        if not any(line.kind is Kind.GAP for line in lines):
            yield "the full disk left no marker"
        if not agent("prune", older_than_days=0, confirm=True).get("freed_bytes"):
            yield "prune freed nothing on a full disk"
