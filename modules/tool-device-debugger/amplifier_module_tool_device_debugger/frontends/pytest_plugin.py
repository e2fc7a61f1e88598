"""Flows as tests: `pytest --flows`.

Every pytest in the environment loads this module, so it imports nothing until it is asked to.
"""

import pytest

_SWITCH = "flows"
_TARGETS = "flow_targets"


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("device-debugger")
    group.addoption("--flows", action="store_true", help="Collect *.flow.yaml files as tests.")
    group.addoption(
        "--flow-target",
        action="append",
        dest=_TARGETS,
        metavar="TARGET",
        help="A worker's target, or its settings as a JSON object. Repeat it for each worker.",
    )
    group.addoption(
        "--flow-reports",
        default="flow-reports",
        metavar="FOLDER",
        help="Where each flow's HTML and Markdown reports go. Default: flow-reports.",
    )
    parser.addini(_SWITCH, "Collect *.flow.yaml files as tests.", type="bool", default=False)
    parser.addini(_TARGETS, "As --flow-target, one a line.", type="linelist")


def pytest_configure(config: pytest.Config) -> None:
    if config.getoption(_SWITCH) or config.getini(_SWITCH):
        from .pytest_flows import FlowPlugin

        config.addinivalue_line("markers", "flow: a device-debugger flow")
        targets = config.getoption(_TARGETS) or config.getini(_TARGETS)
        config.pluginmanager.register(FlowPlugin(config, targets), "device-debugger-flows")
