import pytest

from support import debuggee


@pytest.fixture
def orders(project):
    return debuggee.build(project)


@pytest.fixture
def start(agent, orders):
    return lambda mode, **more: agent("debug_start", program="./orders", args=[mode], **more)
