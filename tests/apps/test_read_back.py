"""What simctl changes and cannot report is read from the simulator's disk, or said to be unseen."""

from support.simulator import BUNDLE_ID
from support.standins.simctl import world


def is_unseen(reply):
    return reply["verified"] is False and "not observed" in reply["summary"]


def test_a_permission_is_read_back(agent, simulators, simulator):
    def change(action, service):
        return agent("permissions", action=action, service=service, bundle_id=BUNDLE_ID)

    simulator.install()
    for step in ("grant photos", "reset all", "revoke location", "revoke contacts"):
        assert change(*step.split())["verified"] is True
    simulators.fault("privacy")
    assert "contacts is still denied" in change("grant", "contacts")["error"]["message"]
    (simulator.data_path / "Library/TCC/TCC.db").write_text("a format of the future")
    assert is_unseen(change("reset", "contacts"))


def test_media_is_read_back(agent, simulators, simulator, project):
    for name in ("cat.jpg", "dog.jpg", "card.vcf"):
        (project / name).write_text("same size")
    assert is_unseen(agent.ok("add_media", paths="card.vcf"))  # there was no address book yet
    assert agent.ok("add_media", paths=["cat.jpg", "dog.jpg", "card.vcf"])["verified"] is True
    simulators.fault("addmedia")
    assert is_unseen(agent.ok("add_media", paths="cat.jpg"))


def test_a_keychain_reset_is_read_back(agent, simulators, simulator):
    assert is_unseen(agent.ok("reset_keychain", confirm=True))
    with world.database(simulator.udid, "keychain") as keychain:
        groups = [(f"FAKETEAMID.{BUNDLE_ID}",), ("apple",), ("com.apple.cfnetwork",)]
        keychain.executemany("INSERT INTO genp VALUES (1.5, ?, 0)", groups)
    simulators.fault("keychain", times=1)
    assert (
        "holds 1 password" in agent.fails("tool_failed", "reset_keychain", confirm=True)["summary"]
    )
    assert agent.ok("reset_keychain", confirm=True)["verified"] is True


def test_a_location_is_said_to_be_unobserved(agent, simulator):
    assert "not observed" in agent.ok("configure", location="59.91,10.75")["warnings"][0]
