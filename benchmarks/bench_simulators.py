"""How large a reply a Mac full of simulators makes."""

import os
from collections.abc import Iterator
from pathlib import Path
from unittest import mock

from harness import Figure

from amplifier_module_tool_device_debugger.core.models import reply_size
from support.agent import Agent
from support.needs import CORPUS
from support.simulator import Simulators
from support.standins import StandIns


def figures(project: Path) -> Iterator[Figure]:
    real_list = CORPUS / "simctl/list-all-xcode10.2-many-runtimes.json"
    with mock.patch.dict(os.environ):
        simulators = Simulators(StandIns(project / "standins", os.environ.__setitem__))
        if real_list.exists():
            simulators.fault("list", stdout=real_list.read_text())
        else:
            for number in range(378):
                simulators.add(f"iPad Pro (12.9-inch) ({number}th generation)", "Shutdown")
        reply = Agent(project).ok("list_targets")
    basis = "a real list" if real_list.exists() else "a made-up list"
    yield Figure("list_targets with 378 simulators", reply_size(reply), 1200, "bytes", basis)
