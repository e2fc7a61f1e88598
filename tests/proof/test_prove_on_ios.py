from pathlib import Path

from support import standins
from support.agent import texts
from support.example_mac import FAHRENHEIT, example_mac  # noqa: F401
from support.xcode_phone import xcode_phone  # noqa: F401

# The app counts its launches in its container, and says how many it found.
COUNTS_LAUNCHES = """\
import os, pathlib
count = pathlib.Path(os.environ["HOME"], "Documents/launches")
count.parent.mkdir(exist_ok=True)
count.write_text((count.read_text() if count.exists() else "") + "x")
"""


def test_the_old_build_leaves_neither_itself_nor_its_data(agent, example_mac, tmp_path):  # noqa: F811
    with standins.state("xcodebuild") as saved:
        saved["imitation"] = COUNTS_LAUNCHES + saved["imitation"]

    def launches():
        folder = agent.ok("container")["root"]
        return Path(folder, "Documents/launches").read_text()

    example_mac.fix()
    reply = agent.ok("prove", **FAHRENHEIT, settle_s=1)
    assert "52 F" in texts(reply["before"])[0] and launches() == "x"
    assert "Oslo: 68 F" in agent.ok("ui_dump")["outline"]
    markdown = Path(agent.ok("report")["markdown_path"]).read_text()
    (screens,) = [row for row in markdown.splitlines() if row.startswith("| Screen")]
    assert screens.count("![") == 2
    agent.ok("prove")
    assert launches() == "xx"  # the data that was there is kept


def test_a_phones_data_is_deleted_only_on_request(agent, till, xcode_phone):  # noqa: F811
    till.fix()
    xcode_phone.install()
    xcode_phone.data("precious").write_text("kept")
    (built,) = (standins.folder() / "apps").rglob("*.app")
    check = {"target": xcode_phone.udid, "app_path": str(built), "ready": "ready", "settle_s": 0}
    assert "fresh=true" in agent.fails("denied", "prove", **check)["error"]["hint"]
    assert xcode_phone.data("precious").exists() and not xcode_phone.launches()
    assert agent("prove", **check, fresh=True)["proof"] == "not_discriminating"
    assert not xcode_phone.data("precious").exists()
