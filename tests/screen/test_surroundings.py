"""Rotation, and the look at the screen after a link."""

from support.screens import install_idb, widget


def test_idb_rotates_for_axe_and_the_tree_confirms_it(screen, stand_ins):
    screen.show(widget("button", "Save"))
    assert "idb" in screen.fails("unsupported", "configure", orientation="landscape_left")["error"]["hint"]
    install_idb(stand_ins)
    screen.ok("configure", orientation="landscape_left")
    assert screen.get("size") == [874, 402]


def test_an_app_that_does_not_turn_is_a_mismatch(screen, stand_ins):
    install_idb(stand_ins)
    screen.show(widget("button", "Save"))
    screen.set(portrait_only=True)
    screen.fails("mismatch", "configure", orientation="landscape_right")


def test_a_confirmation_that_holds_up_a_link_is_reported(screen):
    screen.show(widget("button", "Save"))
    assert "alert" not in screen.ok("open_url", url="weather://today", settle_s=0)
    screen.set(alert=["Open in “Weather”?", "Cancel", "Open"])
    reply = screen.ok("open_url", url="weather://today", settle_s=0)
    assert reply["alert"] == {"text": "Open in “Weather”?", "buttons": ["Cancel", "Open"]}
    assert "Open in" in reply["summary"]


def test_a_link_opens_without_a_driver_but_says_what_it_could_not_see(agent, simulator):
    reply = agent.ok("open_url", url="weather://today", settle_s=0)
    assert "confirmation" in reply["warnings"][0]
