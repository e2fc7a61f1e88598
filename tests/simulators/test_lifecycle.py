import pytest

from support import standins
from support.agent import is_alive

HEADER = "An error was encountered processing the command (domain=NSCocoaErrorDomain, code=3840):"


def test_boot_shutdown_and_boot_the_last_used_again(agent, simulators):
    simulators.add("Other", "Shutdown")
    mine = simulators.add("Mine", "Shutdown")
    agent.fails("ambiguous", "boot")
    assert agent.ok("boot", target="mine")["simulator"]["state"] == "Booted"
    assert "already" in agent.ok("boot")["summary"]
    assert agent.ok("shutdown")["simulator"]["state"] == "Shutdown"
    assert "already" in agent.ok("shutdown", target="Mine")["summary"]
    assert agent.ok("boot")["simulator"]["id"] == mine.udid


def test_show_falls_back_to_device_hub_and_is_never_fatal(agent, simulator, stand_ins):
    stand_ins.install("open")
    with standins.state("open") as saved:
        saved["has_simulator_app"] = False
    assert "warnings" not in agent.ok("boot", show=True)
    assert stand_ins.calls("open")[-1] == [f"devices://device/open?id={simulator.udid}"]
    (stand_ins.root / "bin/open").write_text("#!/bin/sh\nexit 1\n")
    assert "window" in agent.ok("boot", show=True)["warnings"][0]


def test_create_clone_rename_erase_delete(agent, simulators):
    made = agent.ok("create_sim", name="Tëst one", device_type="iphone 16", runtime="iOS 18")
    assert (made["simulator"]["os"], made["simulator"]["state"]) == ("iOS 18.6", "Shutdown")
    taken = agent.fails("invalid_input", "create_sim", name="tëst ONE", device_type="iPhone 16")
    assert made["simulator"]["id"] in taken["summary"] and len(simulators.calls("create")) == 1
    copy = agent.ok("clone_sim", target="Tëst one", name="Copy")["simulator"]
    agent.fails("invalid_input", "rename_sim", target="Copy", name="Tëst one")
    assert agent.ok("rename_sim", target="Copy", name="Two")["simulator"] == copy | {"name": "Two"}
    agent.fails("denied", "delete_sim", target="Two")
    agent.ok("delete_sim", target="Two", confirm=True)
    assert agent.ok("list_targets", query="simulator")["targets"] == [made["simulator"]]


def test_create_names_what_is_wrong_with_the_model_or_runtime(agent, simulators):
    model = agent.fails("not_found", "create_sim", name="A", device_type="iPhone 61")
    assert model["candidates"] == ["iPhone 17", "iPhone 16"]
    old = agent.fails(
        "invalid_input", "create_sim", name="A", device_type="iPhone 17", runtime="18.6"
    )
    assert old["candidates"] == ["iOS 26.5"]
    agent.fails("not_found", "create_sim", name="A", device_type="iPhone 17", runtime="iOS 2")


def test_erasing_ends_the_app_without_a_crash(agent, simulator):
    pid = simulator.launch(agent)["pid"]
    assert "shutdown" in agent.fails("not_ready", "clone_sim", name="Copy")["error"]["hint"]
    agent.fails("invalid_input", "erase_sim", confirm=True)  # it never picks a target itself
    agent.ok("erase_sim", target=simulator.udid, confirm=True)
    assert not is_alive(pid) and simulator.get("apps") == {}
    assert "terminated (its simulator was erased)" in agent.ok("status")["summary"]


@pytest.mark.parametrize("word", ["all", "booted", "unavailable"])
def test_simctls_group_words_never_reach_it(agent, simulators, simulator, word):
    agent.fails("not_found", "delete_sim", target=word, confirm=True)
    agent.fails("invalid_input", "rename_sim", name=word)
    named = simulators.add(word, "Shutdown")
    agent.ok("delete_sim", target=word, confirm=True)
    assert simulators.calls("delete") == [[named.udid]]


def test_a_name_cannot_become_an_option(agent, simulators):
    agent.fails("invalid_input", "create_sim", name="--help", device_type="iPhone 17")


@pytest.mark.parametrize(
    ("subcommand", "call"),
    [
        ("bootstatus", {"operation": "boot", "target": "Off"}),
        ("shutdown", {"operation": "shutdown"}),
        ("create", {"operation": "create_sim", "name": "New", "device_type": "iPhone 17"}),
        ("rename", {"operation": "rename_sim", "name": "New"}),
        ("erase", {"operation": "erase_sim", "target": "iPhone 17", "confirm": True}),
        ("delete", {"operation": "delete_sim", "target": "Off", "confirm": True}),
    ],
)
def test_exit_0_with_no_effect_is_a_failure(agent, simulators, simulator, subcommand, call):
    simulators.add("Off", "Shutdown")
    simulator.install()
    simulators.fault(subcommand)
    assert "no error, but" in agent.fails("tool_failed", call.pop("operation"), **call)["summary"]


def test_an_error_header_with_exit_0_is_a_failure(agent, simulators, simulator):
    simulators.fault("keychain", stderr="Note: No display specified\n", times=1)
    simulators.fault("keychain", stderr=f"{HEADER}\nThe data is damaged.\n")
    agent.ok("reset_keychain", confirm=True)
    assert (
        "data is damaged" in agent.fails("tool_failed", "reset_keychain", confirm=True)["summary"]
    )


def test_a_hung_simctl_meets_its_deadline_with_its_last_output(agent, simulators, simulator):
    simulators.fault("bootstatus", stdout="Waiting on Data Migration\n", hang=True)
    assert "Data Migration" in agent.fails("timeout", "boot", timeout_s=2.5)["output"]


def test_two_booted_simulators_are_ambiguous(agent, simulators, simulator):
    other = simulators.add(runtime="iOS-18-6")
    for reply in (
        agent.fails("ambiguous", "apps"),
        agent.fails("ambiguous", "apps", target=simulator.name),
        agent.fails("ambiguous", "launch", bundle_id="com.example.weather"),
    ):
        assert {row["id"] for row in reply["candidates"]} == {simulator.udid, other.udid}
    assert other.launch(agent)["target"] == other.udid
    settled = agent.ok("apps")  # by the running app
    assert settled["target"] == other.udid and other.udid in settled["summary"]


def test_the_host_refuses_by_name(agent):
    assert "host tier" in agent.fails("unsupported", "boot", target="host")["summary"]
