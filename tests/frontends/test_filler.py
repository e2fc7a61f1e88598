"""Calls from a model that fills in parameters which it does not need."""

import pytest

from amplifier_module_tool_device_debugger.operations import single_tool
from amplifier_module_tool_device_debugger.operations.dispatch import parse_call
from amplifier_module_tool_device_debugger.operations.filler import without_filler
from amplifier_module_tool_device_debugger.operations.registry import operations

EMPTY = {"string": "", "integer": 0, "number": 0, "boolean": False, "array": [], "object": {}}


@pytest.fixture(scope="module")
def filler():
    properties = single_tool.input_schema()["properties"]
    return {name: EMPTY[each["type"]] for name, each in properties.items() if name != "operation"}


def meant(**call):
    return parse_call(without_filler(call)[0])[1].given()


def test_every_example_means_the_same_when_filled(filler):
    for name, operation in operations().items():
        plain = parse_call({"operation": name, **operation.example})[1].given()
        filled = meant(operation=name, **filler | operation.example)
        assert filled == plain | ({"max_percent": 0} if name == "visual_diff" else {}), name


def test_a_filled_call_runs_the_loop_and_says_what_was_unset(agent, puppet, filler):
    reply = agent.ok("verify", **filler | puppet.launch | {"expect": [{"log": "ready"}]})
    assert reply["verdict"] == "passed" and "keep_app" in reply["warnings"][-1]
    assert agent.ok("logs", **filler)["lines"]
    assert "warnings" not in agent.ok("status", **filler)


def test_a_real_value_and_a_misspelt_name_are_still_refused(agent, filler):
    for stray in ({"command": "ls"}, {"debug": True}, {"tail": 1}, {"keepapp": False}):
        assert (
            next(iter(stray)) in agent.fails("invalid_input", "status", **filler | stray)["summary"]
        )
    agent.fails("invalid_input", "status", timeout_s=0)


def test_a_little_filler_leaves_the_operations_own_values():
    call = meant(operation="stop", keep_app=False, command="", steps=[], timeout_s=0)
    assert call == {"keep_app": False}


def test_an_empty_value_that_the_call_needs_is_kept(filler):
    assert meant(operation="type_text", **filler | {"selector": "Name"})["text"] == ""
    assert meant(operation="tap_xy", **filler | {"y_points": 9})["x_points"] == 0


def test_filler_does_not_widen_what_is_deleted(filler):
    assert meant(operation="prune", **filler | {"confirm": True}) == {"confirm": True}
