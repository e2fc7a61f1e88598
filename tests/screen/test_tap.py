"""Tapping, with each driver where the driver matters."""

import subprocess
import threading

import pytest

from amplifier_module_tool_device_debugger.operations.dispatch import Admission
from support.agent import CLI
from support.screens import Screen, rows, widget

SAVE = widget("button", "Save", id="save", on_tap={"go": "done"})
DONE = [widget("text", "Saved"), widget("button", "Save", 400, id="save")]


def test_a_tap_reports_its_diff_and_costs_four_reads(any_screen):
    any_screen.show(SAVE, done=DONE)
    reply = any_screen.ok("tap", selector="Save")
    assert reply["changed"] and reply["selector"] == {"identifier": "save"}
    assert 'text "Saved"' in reply["diff"] and '- heading "Main"' in reply["diff"]
    assert reply["target"] == any_screen.simulator.udid
    assert any_screen.events() == [["tap", 201, 222]]
    assert any_screen.get("reads") == 4


def test_a_dropped_tap_is_said_to_have_changed_nothing(any_screen):
    any_screen.show(SAVE, done=DONE)
    any_screen.set(drop_taps=1)
    reply = any_screen.ok("tap", selector="Save", settle_s=0.3)
    assert reply["changed"] is False and "did not change" in reply["summary"]
    assert any_screen.get("reads") == 4


def test_a_switch_is_touched_on_its_knob_and_read_back(any_screen):
    any_screen.show(widget("switch", "Wi-Fi", id="wifi", value="0"))
    reply = any_screen.ok("tap", selector={"type": "switch"})
    assert any_screen.value_of("wifi") == reply["readback"] == "1"
    assert "now on" in reply["summary"] and "(was off)" in reply["diff"]


def test_a_switch_that_stays_put_is_a_mismatch(screen):
    screen.show(widget("switch", "Wi-Fi", value="0"))
    screen.set(drop_taps=1)
    assert "still off" in screen.fails("mismatch", "tap", selector="Wi-Fi")["summary"]


def test_long_presses_and_double_taps(any_screen):
    any_screen.show(widget("button", "Photo"))
    any_screen.ok("tap", selector="Photo", duration_s=1)
    any_screen.ok("tap", selector="Photo", count=2)
    assert [event[0] for event in any_screen.events()] == ["long_press", "double_tap"]


def test_a_ref_follows_its_element_but_is_stale_on_another_screen(screen):
    screen.show(SAVE, done=DONE)
    ref = screen.ok("find", selector="save")["matches"][0]["ref"]
    screen.show(SAVE | {"frame": [20, 500, 100, 44]}, done=DONE)
    assert screen.ok("tap", selector={"ref": ref})["selector"] == {"identifier": "save"}
    assert "stale" in screen.fails("not_found", "tap", selector={"ref": ref})["summary"]
    assert screen.events() == [["tap", 70, 522]]


def test_it_waits_for_an_element_to_appear_be_enabled_and_stop(screen):
    late = {"hidden": False, "slides": 2, "enabled": False, "after_reads": [5, {"enabled": True}]}
    screen.show(SAVE | {"hidden": True, "after_reads": [1, late]}, done=DONE)
    assert screen.ok("tap", selector="Save", wait_s=30)["changed"]
    assert screen.events() == [["tap", 201, 302]]


@pytest.mark.parametrize(
    ("button", "state", "blocker"),
    [
        ({"enabled": False}, {}, "disabled"),
        ({"slides": 10}, {}, "still moving"),
        ({"frame": [20, 700, 362, 44]}, {"focus": 1}, "under the keyboard"),
        ({"frame": [20, 10600, 362, 44]}, {}, "off screen below"),
        ({"frame": [20, 400, 100, 44]}, {}, 'under button "Banner"'),
    ],
)
def test_what_cannot_be_hit_is_refused_with_no_event(screen, button, state, blocker):
    banner = widget("button", "Banner", frame=[0, 390, 130, 60])
    screen.show(SAVE | button, widget("text_field", "Name", 120), banner)
    screen.set(**state)
    assert blocker in screen.fails("not_hittable", "tap", selector="Save")["summary"]
    assert screen.events() == []


def test_it_scrolls_to_a_row_below_the_fold(any_screen):
    any_screen.show(
        *rows(40)[:-1], SAVE | {"frame": [20, 1836, 362, 44], "scrolls": True}, done=DONE
    )
    assert "after scrolling" in any_screen.ok("tap", selector="Save")["summary"]
    assert any_screen.get("page") == "done"


def test_it_scrolls_a_row_out_from_under_the_keyboard(screen):
    screen.show(widget("text_field", "Name", 120, id="name"), *rows(20)[1:])
    screen.set(focus=0)
    screen.ok("tap", selector="Row 13")
    assert screen.events("swipe") and screen.value_of("name") == ""


def test_rivals_are_ambiguous_and_each_candidate_works(screen):
    screen.show(widget("button", "Delete", 300), widget("button", "Delete", 200))
    first, second = screen.fails("ambiguous", "tap", selector="Delete")["candidates"]
    screen.ok("tap", selector=first["selector"])
    screen.ok("tap", selector=second["selector"])
    assert screen.events() == [["tap", 201, 222], ["tap", 201, 322]]


def test_the_reply_has_the_lines_and_the_crash_that_the_tap_caused(screen):
    screen.show(
        widget("button", "Sync", on_tap={"say": "syncing"}),
        widget("button", "Boom", 300, on_tap={"crash": True}),
    )
    screen.launch()
    reply = screen.ok("tap", selector="Sync")
    assert [text for _, text in reply["logs"]] == ["syncing"] and reply["changed"] is False
    reply = screen.fails("tool_failed", "tap", selector="Boom")
    assert reply["crash"]["process"] == "Weather" and "then Weather" in reply["summary"]
    assert "crash" in screen.fails("not_found", "tap", selector="Sync")
    assert "earlier, Weather" in screen.ok("ui_dump")["warnings"][0]


def test_the_reply_lists_what_the_runtime_reported(screen):
    warning = "Main Thread Checker: UI API called on a background thread: -[UILabel setText:]"
    screen.show(widget("button", "Sync", on_tap={"say": warning}))
    screen.launch()
    reply = screen.ok("tap", selector="Sync")
    assert [issue["message"] for issue in reply["issues"]] == [warning]
    assert "1 issue (main thread checker)" in reply["summary"]


def test_tap_xy_warns_names_its_element_and_refuses_pixels(any_screen):
    any_screen.show(SAVE, done=DONE)
    reply = any_screen.fails("invalid_input", "tap_xy", x_points=603, y_points=666)
    assert "402 x 874 points" in reply["summary"] and "scale" in reply["error"]["hint"]
    reply = any_screen.ok("tap_xy", x_points=201.5, y_points=222)
    assert 'button "Save"' in reply["summary"] and "prefer tap" in reply["warnings"][0]
    assert len(any_screen.events()) == 1


def test_actions_run_in_the_order_they_were_called(screen):
    screen.show(*(widget("button", f"B{n}", 200 + 50 * n) for n in range(4)))
    taps = [{"operation": "tap", "selector": f"B{n}", "settle_s": 0} for n in range(3)]
    admitted = [Admission(tap, screen.agent.caller) for tap in taps]
    other = subprocess.Popen([CLI, "tap", "B3", "--settle-s", "0"], cwd=screen.agent.project)
    threads = [threading.Thread(target=call.run) for call in reversed(admitted)]
    for thread in threads:
        thread.start()
    assert other.wait() == 0
    for thread in threads:
        thread.join()
    assert [y for _, _, y in screen.events()] == [222, 272, 322, 372]


def test_a_busy_target_does_not_hold_up_another(screen, simulators):
    second = Screen(screen.agent, simulators.add("iPhone 16"), "axe")
    screen.show(SAVE | {"enabled": False}, done=DONE)
    second.show(SAVE, done=DONE)
    screen.fails("ambiguous", "tap", selector="Save")
    waiting = {"selector": "Save", "target": screen.simulator.udid, "wait_s": 30}
    first = threading.Thread(target=screen.ok, args=["tap"], kwargs=waiting)
    first.start()
    second.ok("tap", selector="Save", target=second.simulator.udid)
    assert screen.events() == []
    screen.show(SAVE, done=DONE)
    first.join()
    assert screen.get("page") == "done"


@pytest.mark.parametrize(
    "call",
    [
        {"operation": "tap", "selector": "Save"},
        {"operation": "type_text", "selector": "Name", "text": "x"},
        {"operation": "tap_xy", "x_points": 1, "y_points": 1},
        {"operation": "ui_dump"},
    ],
)
def test_the_host_tier_refuses_and_names_what_would_work(agent, call):
    reply = agent.fails("unsupported", call.pop("operation"), target="host", **call)
    assert "simulator" in reply["error"]["hint"]
