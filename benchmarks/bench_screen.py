"""The size of an outline, and what a tap costs besides its driver."""

import json
import os
import statistics
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from harness import Figure

from amplifier_module_tool_device_debugger.core.programs import (
    Argv,
    observing_programs,
    run_program,
)
from amplifier_module_tool_device_debugger.core.scope import Scope
from support.agent import Agent
from support.needs import CORPUS
from support.screens import Screen, install_axe, rows, widget
from support.simulator import Simulators
from support.standins import StandIns


def _cpu_ms(work: Callable[[], object]) -> float:
    """This process's own time, which leaves out the programs that it runs."""
    began = time.process_time()
    work()
    return (time.process_time() - began) * 1e3


def _own_share_ms(screen: Screen, nodes: int, runs: int) -> float:
    """A whole call that changes the screen, less the cost of starting the same programs."""
    screen.show(widget("switch", "Wi-Fi", 100, value="0"), *rows(nodes - 2)[1:])
    shares = []
    programs: list[Argv] = []
    for _ in range(runs):
        programs.clear()
        with observing_programs(lambda argv, _: programs.append(argv)):
            whole = _cpu_ms(lambda: screen.agent.ok("tap", selector="Wi-Fi"))
        starting = (_cpu_ms(lambda a=a: run_program(Scope(), a, timeout_s=60)) for a in programs)
        shares.append(whole - sum(starting))
    return statistics.median(shares)


def _outline_sizes(agent: Agent) -> Iterator[Figure]:
    manifest = CORPUS / "ui" / "manifest.json"
    for entry in json.loads(manifest.read_text()) if manifest.exists() else []:
        width = (entry["expect"].get("screen_points") or [0])[0]
        if entry["file"].startswith(("ax-", "idb-")) and 0 < width < 500:
            reply = agent.ok("ui_dump", path=str(manifest.with_name(entry["file"])))
            yield Figure(f"ui_dump of {entry['file']}", len(json.dumps(reply)), 1300, "bytes")


def figures(project: Path) -> Iterator[Figure]:
    agent = Agent(project)
    yield from _outline_sizes(agent)
    tools = StandIns(project.parent / "standins", os.environ.__setitem__)
    install_axe(tools)
    screen = Screen(agent, Simulators(tools).add(), "axe")
    screen.show(widget("switch", "Wi-Fi", value="0"))
    agent.ok("tap", selector="Wi-Fi")
    yield Figure("tree reads for a tap on a settled screen", screen.get("reads"), 4, "reads")
    small, middle, large = (
        _own_share_ms(screen, nodes, runs) for nodes, runs in ((100, 21), (1000, 5), (10_000, 5))
    )
    yield Figure("our share of a tap, 100 nodes", small, None, "ms")
    basis = f"{large:.0f} ms / {middle:.0f} ms"
    yield Figure("our share of a tap, 10,000 nodes against 1,000", large / middle, 15, basis=basis)
    screen.launch()
    try:
        captured = _own_share_ms(screen, 100, 21)
    finally:
        agent.ok("stop", keep_app=False)
    yield Figure("our share of a tap, 100 nodes, with the app captured", captured, None, "ms")
