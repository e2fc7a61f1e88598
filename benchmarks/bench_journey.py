"""How many times AXe is started for a journey of two fields and three taps."""

import os
from collections.abc import Iterator
from pathlib import Path

from harness import Figure

from support.agent import Agent
from support.screens import Screen, install_axe, sign_in_journey
from support.simulator import Simulators
from support.standins import StandIns

_FORMS = {"two text fields": "text_field", "a text field and a password": "secure_field"}


def figures(project: Path) -> Iterator[Figure]:
    tools = StandIns(project.parent / "standins", os.environ.__setitem__)
    install_axe(tools)
    screen = Screen(Agent(project), Simulators(tools).add(), "axe")
    screen.show()
    screen.ok("key", key="escape")  # AXe's version is asked once in ten minutes
    for form, second in _FORMS.items():
        steps = sign_in_journey(screen, second)
        before = len(tools.calls("axe"))
        reply = screen.agent.ok("run", steps=steps, expect=[{"visible": "Shipped"}])
        assert reply["verdict"] == "passed", reply
        started = len(tools.calls("axe")) - before
        yield Figure(f"AXe processes for five steps and a check, {form}", started, 24, "processes")
