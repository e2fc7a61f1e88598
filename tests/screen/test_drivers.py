"""Choosing a driver, its version gates, and the ways in which it misleads."""

import json
import os
from typing import get_args

import pytest

from amplifier_module_tool_device_debugger.core.scope import Scope
from amplifier_module_tool_device_debugger.core.settings.model import UiDriver
from amplifier_module_tool_device_debugger.tools.ui_drivers import UI_DRIVERS
from amplifier_module_tool_device_debugger.tools.ui_drivers.idb import Idb, stale_companions
from support import standins
from support.screens import Screen, install_axe, install_idb, rows, widget
from support.standins.ax_tree import node

SAVE = widget("button", "Save")


@pytest.fixture
def bare(agent, simulator):
    """A screen with no driver installed yet."""
    screen = Screen(agent, simulator, None)
    screen.show(SAVE)
    return screen


def use_xcode(stand_ins, version):
    stand_ins.install("xcodebuild")
    with standins.state("xcodebuild") as state:
        state["version"] = version


def doubt_of_absence(screen, selector):
    [check] = screen.agent("run", expect=[{"not_visible": selector}], settle_s=0)["checks"]
    assert check["status"] == "inconclusive"
    return check["detail"]


def check_named(agent, name):
    return next(c for c in agent.ok("doctor", max_bytes=50_000)["checks"] if c["name"] == name)


def test_axe_drives_unless_it_is_missing_or_the_setting_says_idb(bare, stand_ins):
    assert "brew install" in bare.fails("missing_tool", "ui_dump")["error"]["hint"]
    assert check_named(bare.agent, "axe")["status"] == "warn"
    install_axe(stand_ins)
    install_idb(stand_ins)
    bare.ok("ui_dump")
    assert not stand_ins.calls("idb")
    bare.agent.configure(ui_driver="idb")
    bare.ok("ui_dump")
    assert stand_ins.calls("idb")


def test_a_simulators_id_spares_the_search_for_phones(screen, stand_ins):
    screen.show(SAVE)
    screen.ok("ui_dump", target=screen.simulator.udid)
    assert {argv[0] for argv in stand_ins.calls("xcrun")} == {"simctl"}


def test_axe_always_taps_physically(screen, stand_ins):
    screen.show(SAVE)
    screen.ok("tap", selector="Save")
    [tap] = [argv for argv in stand_ins.calls("axe") if argv[0] == "tap"]
    assert "--tap-style physical" in " ".join(tap)


@pytest.mark.parametrize(
    ("name", "install"),
    [
        ("axe", lambda tools: install_axe(tools, "1.7.1")),
        ("idb", lambda tools: install_idb(tools, "1.5.0")),
        ("idb", lambda tools: install_idb(tools, "1.1.8", in_cellar=False)),
    ],
)
def test_a_version_that_drops_input_on_xcode_27_reads_but_refuses(bare, stand_ins, name, install):
    install(stand_ins)
    use_xcode(stand_ins, "27.0")
    bare.ok("ui_dump")
    assert "brew upgrade" in bare.fails("unsupported", "tap", selector="Save")["error"]["hint"]
    bare.fails("unsupported", "key", key="return")
    assert bare.events() == []
    assert "Xcode 27" in check_named(bare.agent, name)["detail"]
    use_xcode(stand_ins, "26.5")
    bare.ok("tap", selector="Save")


def test_a_version_is_asked_once_for_each_binary(screen, stand_ins):
    screen.show(SAVE)
    for _ in range(2):
        screen.ok("tap", selector="Save")
    assert stand_ins.calls("axe").count(["--version"]) == 1
    install_axe(stand_ins, "1.3.0")
    assert "1.3.0" in screen.fails("unsupported", "tap", selector="Save")["summary"]
    with standins.state("drivers") as drivers:  # an upgrade behind a shim, whose file stays
        drivers["axe"] = "1.8.0"
    screen.ok("key", key="return")


def test_the_setting_names_every_driver_and_no_other():
    assert get_args(UiDriver) == ("auto", *UI_DRIVERS, "wda", "resident")


def test_an_old_axe_touches_instead_and_admits_its_blind_spots(bare, stand_ins):
    install_axe(stand_ins, "1.5.2")
    bare.ok("tap", selector="Save")
    assert bare.events() == [["tap", 201, 222]]
    assert "back buttons" in bare.fails("not_found", "tap", selector="Back")["warnings"][0]
    assert "back buttons" in doubt_of_absence(bare, "Back")


@pytest.mark.parametrize("version", ["main-4f2a9c1", "0.0.0-dev"])
def test_an_axe_built_from_source_is_taken_to_be_recent(bare, stand_ins, version):
    install_axe(stand_ins, version)
    use_xcode(stand_ins, "27.0")
    bare.ok("key", key="return")


@pytest.mark.parametrize(
    ("listed", "version"),
    [("idb-companion 1.1.8 1.5.1_2", (1, 5, 1)), ("idb-companion 1.5.0b3", (1, 5, 0)), ("", None)],
)
def test_homebrew_is_asked_for_a_companion_outside_its_cellar(stand_ins, listed, version):
    install_idb(stand_ins, in_cellar=False)
    brew = stand_ins.root / "bin" / "brew"
    brew.write_text(f'#!/bin/sh\n[ "$*" = "list --versions idb-companion" ] && echo {listed}\n')
    brew.chmod(0o755)
    assert Idb(Scope(), "U", {}).version == version


def test_a_tree_that_idb_cut_short_proves_no_absence(bare, stand_ins):
    install_idb(stand_ins)
    bare.show(*rows(2998))
    assert "cut short" in doubt_of_absence(bare, "Row 4000")
    deep = [node("button", [20, y, 100, 44], f"At {y}") for y in (200, 300, 400)]
    for _ in range(49):
        deep = [node("group", [0, 0, 402, 874], children=deep)]
    bare.set(tree=[node("application", [0, 0, 402, 874], "Weather", children=deep)])
    assert "50 levels" in doubt_of_absence(bare, "Error")


def test_an_empty_tree_is_polled_and_then_not_ready(any_screen):
    any_screen.show(SAVE)
    any_screen.set(empty_reads=2)
    assert "Save" in any_screen.ok("ui_dump")["outline"]
    any_screen.set(empty_reads=1000)
    assert "Relaunch" in any_screen.fails("not_ready", "ui_dump", timeout_s=4)["error"]["hint"]


def test_no_translation_object_is_retried_and_then_explained(screen):
    said = "No translation object returned for simulator. This means a fullscreen dialog is up."
    screen.show(SAVE)
    screen.set(error=["describe-ui", 2, said])
    screen.ok("ui_dump")
    screen.set(error=["describe-ui", 1000, said])
    reply = screen.fails("not_ready", "ui_dump", timeout_s=4)
    assert "CoreSimulatorBridge" in reply["error"]["hint"] and "is_passing" not in reply


def test_a_touch_whose_outcome_is_unknown_is_not_repeated(screen):
    screen.show(SAVE)
    screen.set(error=["tap", 1, "HID request outcome is unknown and was not replayed"])
    assert "may have landed" in screen.fails("tool_failed", "tap", selector="Save")["summary"]
    assert screen.events() == []


@pytest.mark.parametrize(
    ("command", "said", "code", "meaning"),
    [
        (
            "tap",
            "Unable to determine rotated simulator orientation. SimulatorKit reported none.",
            "not_ready",
            "how the simulator is turned",
        ),
        (
            "tap",
            "Unable to determine coordinate mapping: the application frame is unavailable.",
            "not_ready",
            "could not read the screen",
        ),
        ("batch", "Step 2 failed: [touch]\nNo translation object", "tool_failed", "fewer"),
    ],
)
def test_axes_failures_say_what_was_sent(screen, command, said, code, meaning):
    screen.show(SAVE)
    screen.set(error=[command, 1, said])
    reply = screen.fails(code, "tap", selector="Save", count=2 if command == "batch" else 1)
    assert meaning in reply["summary"]


def test_axe_admits_that_a_double_tap_may_be_two_taps(screen):
    screen.show(SAVE, widget("text", "Today", 300))
    assert "separate taps" in screen.ok("tap", selector="Save", count=2)["warnings"][0]


def test_idb_without_its_companion_is_named(bare, stand_ins):
    install_idb(stand_ins)
    bare.set(idb_error="Cannot spawn companion for U, no companion executable")
    assert "idb_companion" in bare.fails("missing_tool", "ui_dump")["summary"]


def test_a_sparse_tree_proves_no_absence(screen):
    screen.show(SAVE)
    assert "sparse" in doubt_of_absence(screen, "Error")
    reply = screen.fails("timeout", "wait_for", selector="Error", gone=True, timeout_s=1.5)
    assert "sparse" in reply["summary"]
    bars = [widget("button", "Back", 62), widget("button", "Share", 800)]
    screen.show(*bars)  # around a web page, of which AXe lists nothing
    assert "sparse" in doubt_of_absence(screen, "Error")
    screen.show(*bars, SAVE)
    screen.ok("wait_for", selector="Error", gone=True)


@pytest.mark.parametrize(("page", "verdict"), [("MAIN", "passed"), ("help", "inconclusive")])
def test_a_last_row_that_was_seen_to_go_from_its_screen_is_gone(screen, page, verdict):
    """The stand-in titles a page by its name, so MAIN is the first screen, emptied."""
    screen.show(widget("button", "Milk", on_tap={"go": page}), **{page: []})
    step = {"operation": "tap", "selector": "Milk", "wait_s": 0, "settle_s": 0}
    reply = screen.agent("run", steps=[step], expect=[{"not_visible": "Milk"}], settle_s=0)
    assert reply["verdict"] == verdict


def test_what_another_app_has_off_screen_proves_no_absence(screen):
    screen.show(SAVE, widget("text", "Error", 2000))
    screen.launch()
    screen.set(app="Maps", pid=77)
    assert "belongs to" in doubt_of_absence(screen, "Error")


def test_a_crash_tap_with_no_app_is_only_a_tap(screen):
    screen.show(widget("button", "Boom", on_tap={"crash": True}))
    assert screen.ok("tap", selector="Boom")["changed"] is False


def test_another_app_in_front_is_named(screen):
    screen.show(SAVE, widget("text", "Today", 300))
    screen.launch()
    screen.set(app="Weather Pro")  # only its display name
    assert "warnings" not in screen.ok("ui_dump")
    screen.set(app="AgentRunner", pid=77)
    reply = screen.ok("ui_dump")
    assert reply["app"] == "AgentRunner" and "not to Weather" in reply["warnings"][0]


def test_find_takes_its_scale_from_the_target(screen, simulators):
    tablet = Screen(screen.agent, simulators.add("iPad", kind="iPad-A16"), "axe")
    for device, scale in ((screen, 3), (tablet, 2)):
        device.show(SAVE)
        [match] = device.ok("find", selector="Save", target=device.simulator.udid)["matches"]
        assert match["center_points"] == {"x": 201, "y": 222}
        assert match["center_pixels"] == {"x": 201 * scale, "y": 222 * scale}


def test_a_sheet_and_a_tab_bar_block_what_lies_under_them(screen):
    def tree(*children):
        return [node("application", [0, 0, 402, 874], "Weather", children=children)]

    apply = node("button", [20, 560, 100, 44], "Apply")
    save = node("button", [200, 800, 100, 44], "Save")
    screen.set(tree=tree(save, node("group", [0, 520, 402, 354], children=[apply])))
    assert "sheet" in screen.fails("not_hittable", "tap", selector="Save")["summary"]
    tab = node("RadioButton", [0, 792, 80, 48], "Home", subrole="AXTabButton")
    screen.set(tree=tree(save, node("group", [0, 791, 402, 83], "Tab Bar", children=[tab])))
    assert "tab bar" in screen.fails("not_hittable", "tap", selector="Save")["summary"]
    assert screen.events("tap") == []


def test_idb_will_not_guess_in_landscape(bare, stand_ins):
    install_idb(stand_ins)
    bare.set(size=[874, 402])
    assert "landscape" in bare.fails("unsupported", "tap", selector="Save")["summary"]
    assert bare.events() == []


def test_a_dead_companion_is_recognised(bare, stand_ins, tmp_path):
    install_idb(stand_ins)
    bare.set(idb_error="[Errno 61] Connection refused")
    assert "idb disconnect" in bare.fails("not_ready", "ui_dump")["error"]["hint"]
    state = tmp_path / "state"
    alive = {"udid": "A", "pid": os.getpid(), "path": str(tmp_path)}
    state.write_text(json.dumps([alive, {"udid": "B", "path": str(tmp_path / "gone.sock")}, 7]))
    assert stale_companions(state) == ["B"] and stale_companions(tmp_path / "none") == []
