"""The resident driver: the real fb-idb, against a companion that is faked at the gRPC wire."""

import re
import string
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from amplifier_module_tool_device_debugger.core.jobs.job import list_jobs
from amplifier_module_tool_device_debugger.core.store import Store
from amplifier_module_tool_device_debugger.tools.companion import script
from amplifier_module_tool_device_debugger.tools.companion.connection import KIND
from support import standins
from support.agent import ROOT, eventually, store_root
from support.resident import resident  # noqa: F401 (a fixture)
from support.screens import rows, sign_in_journey, widget
from support.standins.simctl import world

LOOK = [{"operation": "ui_dump"}]
NO_BRIDGE = (
    "The SimulatorFrameworkBridge guest binary was not found in the companion Resources directory"
)


@pytest.fixture
def screen(resident):  # noqa: F811
    note = widget("text", "A note", 400)
    save = widget("button", "Save", on_tap={"go": "saved"})
    resident.show(save, note, saved=[widget("text", "Done"), note])
    return resident


def connections():
    return [(job, meta) for job, meta in list_jobs(Store(store_root())) if meta.kind == KIND]


def starts(stand_ins):
    return sum("--udid" in argv for argv in stand_ins.calls("idb_companion"))


def health(agent):
    return next(c for c in agent("doctor")["checks"] if c["name"] == "resident idb")


def test_the_version_is_pinned_alike_everywhere():
    files = (Path(script.__file__), ROOT / "constraints-idb.txt")
    pins = [re.search(r"fb-idb==([\d.]+)", file.read_text())[1] for file in files]
    assert pins == [script.VERSION] * 2


def test_auto_drives_a_journey_over_one_connection_with_no_driver_process(screen, stand_ins):
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda _: screen.ok("ui_dump"), range(3)))
    steps = sign_in_journey(screen, "secure_field")
    with world.device(screen.simulator.udid) as device:
        device["hardware_keyboard"] = False  # so the password's capital needs it to be attached
    reply = screen.agent.ok("run", steps=steps, expect=[{"visible": "Shipped"}])
    assert reply["verdict"] == "passed"
    assert [w["value"] for w in screen.get("pages")["main"][:2]] == [s["text"] for s in steps[:2]]
    assert (stand_ins.calls("axe"), stand_ins.calls("idb"), starts(stand_ins)) == ([], [], 1)
    assert screen.get("requests").count("connect") == 1
    assert "connected to 1 simulator" in health(screen.agent)["detail"]

    ((job, meta),) = connections()
    assert b"keycode" not in job.log_path.read_bytes()  # the companion logs the password's keys
    job.stop()
    assert len(meta.children) == 2
    assert not any(child.process.is_alive() for child in meta.children)
    assert not list((store_root() / "sockets").glob(f"{job.id}*"))


def test_every_kind_of_input_arrives(screen, stand_ins):
    screen.show(widget("text_field", y=120, id="note", value="old words"), *rows(40)[2:])
    text = "-" + string.printable[:95]
    assert screen.ok("type_text", selector="note", text=text)["verified"]
    assert screen.value_of("note") == text
    assert screen.ok("type_text", selector="note", text="Zürich")["verified"]
    screen.set(slow_keys=True)
    assert screen.ok("type_text", selector="note", text="slowly")["verified"]
    screen.ok("key", key="return")
    screen.ok("tap", selector="Row 3", count=2)
    screen.ok("tap", selector="Row 3", duration_s=0.6)
    screen.ok("scroll_to", selector="Row 30")
    screen.ok("key", key="home")
    kinds = {event[0] for event in screen.events()}
    assert kinds == {"tap", "type", "key", "double_tap", "long_press", "swipe", "button"}
    assert screen.events("button") == [["button", "home"]]
    assert stand_ins.calls("axe") == []


def test_axe_aims_when_the_screen_is_turned(screen, stand_ins):
    screen.agent.ok("configure", orientation="landscape_left")
    assert screen.get("size") == [874, 402]
    assert screen.ok("tap", selector="Save")["changed"]
    assert [argv[0] for argv in stand_ins.calls("axe") if "--udid" in argv] == ["tap"]
    assert stand_ins.calls("idb") == []


def test_the_in_app_reader_adds_parts_and_web_content_but_decides_nothing_else(screen):
    def part(kind, label, x, y=200):
        return {"type": kind, "label": label, "frame": [x, y + 4, 30, 30]}

    parts = [part("text", "Ada", 30), part("button", "Call", 200), part("button", "chevron", 340)]
    screen.show(
        widget("Cell", "Ada, online", own_label=None, parts=parts),
        widget("button", "Send", 300, enabled=False, parts=[part("text", "Send", 30, 300)]),
    )
    dump = screen.ok("ui_dump")
    assert "whether they are enabled" in " ".join(dump["warnings"])
    assert "chevron" not in str(dump)
    assert [m["enabled"] for m in screen.ok("find", selector="Send")["matches"]] == [False]
    screen.fails("not_hittable", "tap", selector="Send")
    screen.ok("tap", selector="Call")
    assert screen.events("tap") == [["tap", 215, 219]]
    assert "Call" not in str(screen.agent("audit", what="accessibility"))

    screen.show()
    screen.set(web=[widget("link", "Terms", 400, parts=[part("text", "Terms", 30, 400)])])
    assert [m["type"] for m in screen.ok("find", selector="Terms")["matches"]] == ["link"]
    absent = screen.agent("run", settle_s=0, expect=[{"not_visible": "Privacy"}], steps=LOOK)
    assert absent["verdict"] == "inconclusive" and "web" in absent["summary"]
    screen.set(alert=["Offline", "OK"])
    assert "Terms" not in str(screen.ok("ui_dump"))

    gone = {"expect": [{"not_visible": "Terms"}], "steps": LOOK}
    screen.set(alert=None, bridge_error="The axbridge guest reader failed: broken pipe")
    screen.show(*(widget("text", f"Line {n}", 120 + 44 * n) for n in range(2)))
    unread = screen.agent("run", settle_s=0, **gone)
    assert unread["verdict"] == "inconclusive" and "in-app reader failed" in unread["summary"]


@pytest.mark.parametrize("resident", ["1.5.1", "1.1.8"], indirect=True)
def test_a_companion_without_the_in_app_reader_is_asked_for_it_once(screen):
    screen.agent.configure(ui_driver="resident")
    screen.set(bridge_error=NO_BRIDGE)
    assert not screen.ok("tap", selector="Save").get("warnings")
    before = len(screen.get("requests"))
    screen.ok("ui_dump")
    assert screen.get("requests")[before:] == ["tree"]


def test_a_reboot_is_noticed_between_calls_and_during_one(screen, stand_ins):
    screen.ok("ui_dump")
    screen.boot.again()
    assert screen.ok("tap", selector="Save")["changed"]
    assert starts(stand_ins) == 2

    screen.set(page="main", requests=[], delay_s={"hid": 1.5})
    with ThreadPoolExecutor() as pool:
        tap = pool.submit(screen.fails, "not_ready", "tap", selector="Save")
        eventually(lambda: "hid" in screen.get("requests"))
        screen.boot.again()
    assert "rebooted" in tap.result()["error"]["message"]
    eventually(lambda: all(meta.state == "ended" for _, meta in connections()))


def test_when_the_companion_dies_a_read_is_repeated_and_input_is_not(screen, stand_ins):
    screen.set(dies_at="tree")
    assert "Save" in str(screen.ok("ui_dump"))
    screen.set(dies_at="hid")
    assert "ui_dump" in screen.fails("not_ready", "tap", selector="Save")["error"]["hint"]
    assert screen.get("requests").count("hid") == 1
    assert starts(stand_ins) == 2


def test_a_companion_that_refuses_input_is_set_aside(screen, stand_ins):
    screen.set(hid_error="Failed to load SimulatorKit")
    assert "another driver" in screen.fails("unsupported", "tap", selector="Save")["error"]["hint"]
    assert screen.ok("tap", selector="Save")["changed"]
    assert starts(stand_ins) == 1
    assert "SimulatorKit" in health(screen.agent)["detail"]


def test_so_is_one_whose_tree_cannot_be_read(screen, stand_ins):
    screen.set(tree={"not": "a tree"})
    assert "another driver" in screen.fails("tool_failed", "ui_dump")["error"]["hint"]
    assert screen.fails("tool_failed", "ui_dump")["summary"].startswith("AXe")


@pytest.mark.parametrize(
    ("fault", "code", "said"),
    [("library", "missing_tool", "no fb-idb"), ("companion", "tool_failed", "no such target")],
)
def test_a_failed_start_falls_back_and_says_so_once(screen, stand_ins, fault, code, said):
    if fault == "library":
        screen.agent.caller.config["idb_python"] = sys.executable
    else:
        with standins.state("drivers") as drivers:
            drivers["companion_error"] = said
    (warning,) = screen.ok("tap", selector="Save")["warnings"]
    assert warning.startswith("AXe was used") and said in warning
    assert not screen.ok("ui_dump").get("warnings")
    assert starts(stand_ins) == 1
    screen.agent.configure(ui_driver="resident")
    assert said in screen.fails(code, "ui_dump")["error"]["message"]


@pytest.mark.parametrize("resident", ["1.1.8"], indirect=True)
def test_auto_leaves_an_old_companion_alone(screen, stand_ins):
    assert screen.ok("tap", selector="Save")["changed"]
    assert starts(stand_ins) == 0
    assert health(screen.agent)["status"] == "warn"


def test_it_is_not_used_where_a_reboot_could_not_be_noticed(screen, stand_ins):
    screen.boot.end()
    assert screen.ok("tap", selector="Save")["changed"]
    screen.agent.configure(ui_driver="resident")
    assert "launchd_sim" in screen.fails("not_ready", "ui_dump")["error"]["message"]
    assert starts(stand_ins) == 0
    screen.boot.begin()
