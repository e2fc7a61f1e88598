"""Keys, swipes, scrolling, alerts and waiting."""

import os
import signal
import threading

import pytest

from support.agent import eventually
from support.screens import rows, widget

ASKING = ["Allow “Weather” to use your location?", "Don’t Allow", "Allow"]


def test_keys_combinations_and_buttons(any_screen):
    any_screen.show(widget("text_field", id="name", value="Adam"))
    any_screen.set(focus=0)
    assert 'value="Ad"' in any_screen.ok("key", key="Backspace", count=2)["diff"]
    any_screen.ok("key", key="cmd+a")
    assert "in front: the system" in any_screen.ok("key", key="home")["diff"]
    assert any_screen.events()[2:] == [["key", "command+a"], ["button", "home"]]


def test_a_swipe_moves_the_finger_as_asked(any_screen):
    any_screen.show(*rows(40))
    assert any_screen.ok("swipe", direction="up")["changed"] and any_screen.get("scroll") > 300
    any_screen.ok("swipe", x_points=9, y_points=300, to_x_points=200, to_y_points=300)
    assert any_screen.events()[-1] == ["swipe", 9, 300, 200, 300]


def test_a_swipe_on_an_element_stays_inside_it(screen):
    screen.show(widget("button", "Row"))
    screen.ok("swipe", direction="left", selector="Row")
    [[_, x, y, to_x, to_y]] = screen.events()
    assert 382 > x > to_x > 20 and y == to_y == 222


@pytest.mark.parametrize(
    ("operation", "parameters", "cause"),
    [
        ("key", {"key": "retrun"}, "Did you mean return"),
        ("key", {"key": "--udid"}, "no key"),
        ("key", {"key": "cmd+home"}, "no key"),
        ("swipe", {}, "pass direction"),
        ("swipe", {"direction": "up", "x_points": 3}, "pass direction"),
        ("tap", {"selector": "a", "count": 2, "duration_s": 1}, "not both"),
        ("type_text", {"selector": "a"}, "exactly one"),
        ("alert", {"action": "accept", "button": "OK"}, "not both"),
    ],
)
def test_bad_input_is_named(agent, operation, parameters, cause):
    assert cause in agent.fails("invalid_input", operation, **parameters)["summary"]


def test_scroll_to_finds_rows_that_are_not_loaded_in_either_direction(any_screen):
    any_screen.show(*rows(26, lazy=True))
    assert any_screen.ok("scroll_to", selector="Row 25")["selector"] == {"label": "Row 25"}
    any_screen.ok("scroll_to", selector="Row 0")
    assert any_screen.ok("find", selector="Row 0")["matches"][0]["visible"]


def test_scroll_to_stops_at_the_end_of_the_list_or_at_its_limit(screen):
    screen.show(*rows(30, lazy=True))
    reply = screen.fails("not_found", "scroll_to", selector="Row 99", limit=1)
    assert "had not ended" in reply["summary"]
    reply = screen.fails("not_found", "scroll_to", selector="Row 99", direction="down")
    assert "stopped moving" in reply["summary"] and len(screen.events()) == 3


def test_an_alert_is_reported_blocks_taps_and_is_answered(any_screen):
    any_screen.show(widget("button", "Locate", on_tap={"alert": ASKING}))
    assert "use your location" in any_screen.ok("tap", selector="Locate")["summary"]
    blocked = any_screen.agent("tap", selector="Locate", wait_s=0)
    assert "alert" in blocked["error"]["hint"] and len(any_screen.events()) == 1
    reply = any_screen.ok("alert")
    assert [reply["text"], *reply["buttons"]] == ASKING
    any_screen.ok("alert", action="dismiss")
    assert any_screen.get("answer") == "Don’t Allow"
    any_screen.fails("not_found", "alert")


def test_an_alert_is_never_answered_by_position_or_taken_on_trust(screen):
    screen.show()
    screen.set(alert=["Sort by", "Name", "Date"], drop_taps=1)
    assert screen.fails("ambiguous", "alert", action="accept")["buttons"] == ["Name", "Date"]
    screen.fails("not_found", "alert", button="Size")
    assert "still there" in screen.fails("mismatch", "alert", button="date")["summary"]
    screen.ok("alert", button="date")
    assert screen.get("answer") == "Date"


def test_wait_for_an_element_to_come_and_go(any_screen):
    brief = {"hidden": False, "after_reads": [4, {"hidden": True}]}
    rest = [widget("text", "Oslo", 300), widget("text", "Rain", 400)]
    any_screen.show(widget("text", "Saved", hidden=True, after_reads=[2, brief]), *rest)
    assert any_screen.ok("wait_for", selector="Saved", timeout_s=60)["element"]["label"] == "Saved"
    any_screen.ok("wait_for", selector="Saved", gone=True, timeout_s=60)
    assert any_screen.get("reads") == 5


def test_a_wait_that_runs_out_shows_the_screen_as_it_stood(screen):
    screen.show(widget("text", "Saved", 2000), widget("text", "Saving"))
    screen.launch()
    reply = screen.fails("timeout", "wait_for", selector="Saved", timeout_s=1.5)
    assert "off screen below" in reply["summary"] and '"Saving"' in reply["outline"]
    screen.set(alert=ASKING)
    screen.fails("timeout", "wait_for", selector="Saving", gone=True, timeout_s=1.5)


def test_a_dead_app_ends_the_wait_and_is_not_an_element_that_has_gone(screen):
    screen.show(widget("text", "Saving"))
    pid = screen.launch()["pid"]

    def crash():
        eventually(lambda: screen.get("reads"))
        os.kill(pid, signal.SIGSEGV)

    threading.Thread(target=crash).start()
    reply = screen.fails("not_found", "wait_for", selector="Saving", gone=True, timeout_s=120)
    assert "Weather" in reply["summary"]


def test_an_alert_that_is_listed_as_a_sheet_hides_the_app_and_is_answered(screen):
    screen.show(widget("text", "Saving"))
    screen.set(alert=ASKING, names_alerts=True)
    hidden = screen.agent("run", expect=[{"not_visible": "Saving"}], settle_s=0)
    assert hidden["verdict"] == "inconclusive" and "the alert" in hidden["checks"][0]["detail"]
    reply = screen.ok("alert", action="accept")
    assert [reply["text"], *reply["buttons"]] == ASKING and screen.get("answer") == "Allow"


def test_scroll_to_checks_within_even_if_it_need_not_swipe(screen):
    screen.show(*rows(3))
    assert (
        "Lisst"
        in screen.fails("not_found", "scroll_to", selector="Row 1", within="Lisst")["summary"]
    )
