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


def test_a_little_filler_does_not_clear_what_restart_remembers(agent):
    check = {"command": "echo hi", "expect": [{"output": "never"}], "settle_s": 0}
    assert agent("verify", program="sleep", args=["600"], **check)["verdict"] == "failed"
    reply = agent("restart", command="", expect=[], steps=[], args=[], grep="")
    assert reply["verdict"] == "failed" and "command" in reply["warnings"][-1]
    assert meant(operation="restart", command="") == {"command": ""}
    assert meant(operation="pasteboard", text="", grep="") == {"text": ""}


def test_a_stray_false_is_ignored_aloud(agent):
    assert "keep_app" in agent.ok("status", keep_app=False)["warnings"][0]


def test_filler_cannot_turn_a_check_into_its_opposite(agent, filler):
    absent = {"command": "true", "expect": [{"log": "saved", "count": 0}]}
    odd = {"command": "true", "expect": [{"log": "saved", "count": 0, "schema": {}}]}
    assert "asks that no line match" in str(agent("run", **odd)["warnings"])
    for call in (
        filler | absent,
        filler | {"steps": [{"operation": "run", **absent}]},
        odd | {"grep": ""},
        {"command": "true", "expect": [{"log": "saved", "no_log": "", "source": "", "count": 1}]},
    ):
        assert "no_log" in agent.fails("invalid_input", "run", **call)["error"]["hint"]
    assert meant(operation="run", **absent) == absent
    assert meant(operation="run", command="true", expect=[{"request": {}, "count": 0}])
    assert meant(operation="run", **filler | {"command": "x", "expect": [{"app_exit": 0}]})


def test_a_selector_with_every_key_filled_in():
    blank = dict.fromkeys(("identifier", "label", "label_contains", "value", "type", "ref"), "")
    call, (warning,) = without_filler(
        {"operation": "tap", "selector": blank | {"index": 0, "label": "Pay"}}
    )
    assert call["selector"] == {"label": "Pay"} and "selector.index" in warning
    for selector in ({"label": "Name", "value": "", "index": 0}, {"type": "button", "label": ""}):
        assert without_filler({"operation": "tap", "selector": selector})[0]["selector"] == selector
