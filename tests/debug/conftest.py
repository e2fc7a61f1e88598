import pytest

from support import debuggee
from support.screens import screen  # noqa: F401 (a fixture)


@pytest.fixture
def orders(project):
    return debuggee.build(project)


@pytest.fixture
def start(agent, orders):
    return lambda mode, **more: agent("debug_start", program="./orders", args=[mode], **more)
