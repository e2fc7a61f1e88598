import plistlib
from datetime import datetime
from pathlib import Path

import pytest

from support.simulator import BUNDLE_ID


@pytest.fixture
def home(agent, simulator):
    simulator.install()
    agent.configure(bundleId=BUNDLE_ID)
    return Path(simulator.get("apps")[BUNDLE_ID]["data"])


def test_push_list_and_pull(agent, project, home):
    (project / "seed/inner").mkdir(parents=True)
    (project / "seed/inner/-é 1.txt").write_text("one")
    (project / "two.txt").write_text("second")
    agent.ok("container", action="push", local_path="seed", path="Documents/seed")
    agent.ok("container", action="push", local_path="two.txt", path="Documents")
    assert agent.ok("container", path="/Documents")["files"] == [
        {"path": "Documents/seed/"},
        {"path": "Documents/two.txt", "bytes": 6},
        {"path": "Documents/seed/inner/"},
        {"path": "Documents/seed/inner/-é 1.txt", "bytes": 3},
    ]
    assert agent.ok("container", query="TXT", limit=1)["more"] is True
    pulled = agent.ok("container", action="pull", path="Documents", local_path="out")
    assert "2 files (9 bytes)" in pulled["summary"]
    assert (project / "out/seed/inner/-é 1.txt").read_text() == "one"


@pytest.mark.parametrize(("action", "winner"), [("pull", "theirs"), ("push", "ours")])
def test_nothing_is_replaced_without_force(agent, project, home, action, winner):
    files = (project / "a.txt", home / "Documents/a.txt")
    files[0].write_text("ours")
    files[1].write_text("theirs")
    call = {"action": action, "path": "Documents/a.txt", "local_path": "a.txt"}
    agent.fails("denied", "container", **call)
    assert [file.read_text() for file in files] == ["ours", "theirs"]
    agent.ok("container", force=True, **call)
    assert [file.read_text() for file in files] == [winner, winner]


def test_paths_stay_inside_the_container(agent, project, home):
    (project / "a.txt").write_text("ours")
    (project / "outside").mkdir()
    (home / "Documents/link").symlink_to(project / "outside")
    agent.fails("invalid_input", "container", path="../..")
    agent.fails("denied", "container", action="push", path="Documents/link/b", local_path="a.txt")
    assert not list((project / "outside").iterdir())
    assert agent.ok("container", path="Documents")["files"] == [{"path": "Documents/link@"}]


def test_a_databases_journal_is_mentioned(agent, home):
    for name in ("Model.sqlite", "Model.sqlite-wal"):
        (home / name).write_text("data")
    reply = agent.ok("container", action="pull", path="Model.sqlite", local_path=".")
    assert "Model.sqlite-wal" in reply["warnings"][0]


def test_defaults(agent, home):
    assert "No defaults" in agent.ok("container", action="defaults")["summary"]
    stored = {
        "on": False,
        "at": datetime(2026, 1, 2),
        "blob": b"\0\1",
        "user": b'{"id":1}',
        "e": "",
    }
    file = home / f"Library/Preferences/{BUNDLE_ID}.plist"
    file.write_bytes(plistlib.dumps(stored | {"far": float("inf")}, fmt=plistlib.FMT_BINARY))
    assert agent.ok("container", action="defaults")["defaults"] == {
        "at": "2026-01-02T00:00:00Z",
        "blob": "<2 bytes>",
        "e": "<empty>",
        "far": "inf",
        "on": False,
        "user": '{"id":1}',
    }
    file.write_text("damaged")
    agent.fails("invalid_input", "container", action="defaults")


def test_groups_and_missing_things(agent, simulator, home, tmp_path):
    (tmp_path / "group").mkdir()
    (tmp_path / "group/shared").touch()
    with simulator.state() as device:
        device["apps"][BUNDLE_ID]["groups"] = {"group.example": str(tmp_path / "group")}
    assert agent.ok("container", what="group.example")["files"][0]["path"] == "shared"
    assert "group.example" in agent.fails("not_found", "container", what="group.x")["error"]["hint"]
    agent.fails("not_found", "container", action="defaults", bundle_id="com.example.other")
    agent.fails("not_found", "container", action="pull", path="nothing", local_path="x")
    agent.fails("invalid_input", "container", local_path="x")


def test_a_folder_never_replaces_a_file(agent, simulator, project):
    simulator.install()
    (project / "note").write_text("mine")
    copy = {"bundle_id": BUNDLE_ID, "force": True}
    agent.fails("invalid_input", "container", action="pull", path="tmp", local_path="note", **copy)
    agent.ok("container", action="push", path="tmp/note", local_path="note", **copy)
    agent.fails(
        "invalid_input", "container", action="push", path="tmp/note", local_path=".", **copy
    )
    assert (project / "note").read_text() == "mine"
