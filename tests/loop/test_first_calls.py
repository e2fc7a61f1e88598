"""The calls that someone makes first, and gets wrong: each reply must lead to the next step."""

import pytest

from support.agent import python

FAULT = "import os, signal; os.kill(os.getpid(), signal.{})"


@pytest.fixture
def no_xcode(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path / "nothing"))


@pytest.mark.parametrize("operation", ["launch", "verify"])
@pytest.mark.parametrize(("signal", "can_be_held"), [("SIGSEGV", True), ("SIGKILL", False)])
def test_a_fault_with_no_stack_points_to_the_debugger(agent, operation, signal, can_be_held):
    reply = agent(operation, ready="never", **python(FAULT.format(signal)))
    assert reply["crash"]["signal"] == signal
    is_unlocated = "frames" not in reply["crash"]  # a Mac writes a report that has them
    assert ("debug=true" in reply["error"]["hint"]) == (can_be_held and is_unlocated)


def test_with_nothing_to_launch_both_kinds_of_app_are_offered(agent):
    hint = agent.fails("invalid_input", "verify")["error"]["hint"]
    assert "program" in hint and ".xcodeproj" in hint


def test_a_wrong_shape_is_described_in_jsons_words(agent):
    reply = agent.fails("invalid_input", "run", expect=["saved"])
    assert reply["summary"] == "expect[0] should be an object."


def test_creating_a_simulator_without_xcode(agent, no_xcode):
    reply = agent.fails("missing_tool", "create_sim", name="A", device_type="iPhone 17")
    assert "a Mac with Xcode" in reply["error"]["hint"]


@pytest.mark.parametrize("key", ["label", "within"])
def test_a_selectors_key_given_beside_it(agent, key):
    hint = agent.fails("invalid_input", "tap", **{key: "Save"})["error"]["hint"]
    assert f'"selector": {{"{key}"' in hint


def test_with_no_ios_target_the_lack_is_named_as_the_cause(agent, no_xcode):
    assert "No simulator or device" in agent.fails("unsupported", "ui_dump")["summary"]
    assert "doctor" in agent.fails("not_found", "boot", target="iPhone 17")["error"]["hint"]
    reply = agent.fails("unsupported", "terminate", bundle_id="com.example.weather")
    assert reply["summary"] == "No simulator or device is usable here."
