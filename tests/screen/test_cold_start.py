"""Accessibility is slow to start after a boot, or never does. That is not the app's fault."""

import pytest

from support.screens import widget

TAP = {"operation": "tap", "selector": "Save", "wait_s": 0, "settle_s": 0}


@pytest.fixture(autouse=True)
def _page(screen):
    screen.show(widget("button", "Save", on_tap={"go": "done"}), done=[widget("text", "Saved")])


@pytest.mark.parametrize("step", [TAP, {"operation": "wait_for", "selector": "Save"}])
def test_the_first_step_waits_until_the_tree_is_the_apps(screen, step):
    screen.launch()
    screen.set(empty_reads=2, home_reads=6)
    brief = {"timeout_s": 0.1} if step is not TAP else {}
    assert screen.agent.ok("run", steps=[step | brief], settle_s=0)["verdict"] == "passed"
    assert not screen.get("restarts")


def test_a_wedged_bridge_is_restarted(screen):
    screen.set(is_wedged=True)
    assert "Save" in screen.ok("ui_dump", timeout_s=4)["outline"]
    assert screen.get("restarts") == 1


def test_the_bridge_is_restarted_only_once(screen):
    screen.set(empty_reads=1000)
    reply = screen.fails("not_ready", "ui_dump", timeout_s=3)
    assert "Restarting the accessibility bridge did not help" in reply["summary"]
    screen.fails("not_ready", "ui_dump", timeout_s=2)
    assert screen.get("restarts") == 1


def test_an_app_whose_tree_never_comes_has_not_failed(screen):
    screen.launch()
    screen.set(home_reads=1000)
    reply = screen.agent("run", steps=[TAP | {"timeout_s": 3}], settle_s=0)
    assert reply["verdict"] == "inconclusive" and "no tree of its own" in reply["summary"]
    reply = screen.agent("run", expect=[{"visible": "Save"}], settle_s=0)
    assert reply["verdict"] == "inconclusive"
