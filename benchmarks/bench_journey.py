"""A journey of two fields and three taps: AXe's processes, and the resident driver's time."""

import os
import statistics
from collections.abc import Iterator
from pathlib import Path

from harness import Figure, seconds

from support.agent import Agent
from support.resident import resident_screen
from support.screens import Screen, install_axe, sign_in_journey
from support.simulator import Simulators
from support.standins import StandIns

_FORMS = {"two text fields": "text_field", "a text field and a password": "secure_field"}

# The baseline is derived. Release 92c4ebe starts AXe this many times for the same steps and check,
# counted once on the same stand-in. Its own work and its waits are left out, which favours it.
_RELEASED_PROCESSES = 48
_AXE_S = 0.8
# Published times. idb's manual gives the in-app reader's and a hit test's. sim-use, which holds the
# same kind of connection, gives 0.3 s for a usual read and an action; the split is our own.
_COMPANION_S = {"bridge": 0.03, "point": 0.018, "tree": 0.2, "hid": 0.1}
_RUNS = 3


def figures(project: Path) -> Iterator[Figure]:
    yield from _with_axe(project)
    yield from _with_resident_driver(project)


def _travel(screen: Screen, steps: list[dict[str, str]]) -> None:
    reply = screen.agent.ok("run", steps=steps, expect=[{"visible": "Shipped"}])
    assert reply["verdict"] == "passed", reply


def _with_resident_driver(project: Path) -> Iterator[Figure]:
    tools = StandIns(project.parent / "resident", os.environ.__setitem__)
    simulators = Simulators(tools)
    screen = resident_screen(Agent(project), simulators.add(), tools)
    calls = tools.root / "calls"

    def timed() -> float:
        steps = sign_in_journey(screen)
        screen.set(delay_s=_COMPANION_S)
        return seconds(lambda: _travel(screen, steps))

    try:
        first = timed()
        usual = statistics.median(timed() for _ in range(_RUNS))
        screen.launch()  # with no app, each step lists the targets to choose one
        before = len(calls.read_text().splitlines())
        timed()
        started = calls.read_text().splitlines()[before:]
    finally:
        simulators.end_apps()
        screen.agent("stop")
        screen.boot.end()
    yield Figure(
        "Processes for the journey in a launched app, resident",
        len(started),
        0,
        "processes",
        basis=" ".join(started),
    )
    baseline = _RELEASED_PROCESSES * _AXE_S
    for name, taken in (("Its time", usual), ("Its time with connecting", first)):
        basis = f"{taken:.1f} s / {baseline:.1f} s"
        yield Figure(f"{name}, against the release with AXe", taken / baseline, 0.2, basis=basis)


def _with_axe(project: Path) -> Iterator[Figure]:
    tools = StandIns(project.parent / "standins", os.environ.__setitem__)
    install_axe(tools)
    screen = Screen(Agent(project), Simulators(tools).add(), "axe")
    screen.show()
    screen.ok("key", key="escape")  # AXe's version is asked once in ten minutes
    for form, second in _FORMS.items():
        steps = sign_in_journey(screen, second)
        before = len(tools.calls("axe"))
        _travel(screen, steps)
        started = len(tools.calls("axe")) - before
        yield Figure(f"AXe processes for five steps and a check, {form}", started, 24, "processes")
