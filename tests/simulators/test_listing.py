import json

import pytest

from support.needs import corpus_cases


def simulator_ids(reply):
    return [row["id"] for row in reply["targets"] if row["tier"] == "simulator"]


def test_booted_then_recently_used_come_first(agent, simulators):
    never = simulators.add("Never", "Shutdown")
    old = simulators.add("Old", "Shutdown", lastBootedAt="2025-01-01T10:00:00Z")
    recent = simulators.add("Recent", "Shutdown", lastUsedAt="2026-01-01T10:00:00Z")
    booted = simulators.add("Booted", runtime="iOS-18-6")
    reply = agent.ok("list_targets")
    assert simulator_ids(reply) == [booted.udid, recent.udid, old.udid, never.udid]
    assert agent.ok("list_targets", query="booted")["targets"][0]["os"] == "iOS 18.6"


def test_an_unavailable_simulator_shows_only_when_asked_for(agent, simulators):
    simulators.add("Gone", "Shutdown", isAvailable=False, availabilityError="no runtime")
    assert not simulator_ids(agent.ok("list_targets"))
    assert agent.ok("list_targets", query="gone")["targets"][0]["problem"] == "no runtime"


def test_command_line_tools_alone_mean_no_simulators(agent, stand_ins):
    stand_ins.install("xcrun")
    reply = agent.ok("list_targets")
    assert not simulator_ids(reply) and "warnings" not in reply


@pytest.mark.parametrize("output", ["", "[]", "{}", '{"devices": 3}', '{"devices": {"x": [1]}}'])
def test_an_unreadable_list_is_reported(agent, simulators, output):
    simulators.fault("list", stdout=output)
    assert "could not be read" in agent.ok("list_targets")["warnings"][0]


@pytest.mark.parametrize(("path", "entry"), corpus_cases("simctl", lambda e: "10.2" in e["file"]))
def test_378_simulators_make_a_small_reply(agent, simulators, path, entry):
    simulators.fault("list", stdout=path.read_text())
    reply = agent.ok("list_targets")
    assert "339 simulator" in reply["summary"] and len(json.dumps(reply)) <= 1200
