"""Rotation."""

from support.screens import install_idb, widget


def test_idb_rotates_for_axe_and_the_tree_confirms_it(screen, stand_ins):
    screen.show(widget("button", "Save"))
    assert (
        "idb"
        in screen.fails("unsupported", "configure", orientation="landscape_left")["error"]["hint"]
    )
    install_idb(stand_ins)
    screen.ok("configure", orientation="landscape_left")
    assert screen.get("size") == [874, 402]


def test_an_app_that_does_not_turn_is_a_mismatch(screen, stand_ins):
    install_idb(stand_ins)
    screen.show(widget("button", "Save"))
    screen.set(portrait_only=True)
    screen.fails("mismatch", "configure", orientation="landscape_right")


def test_idb_will_not_touch_a_device_that_it_turned_upside_down(screen, stand_ins):
    install_idb(stand_ins)
    screen.agent.configure(ui_driver="idb")
    screen.show(widget("button", "Save"))
    screen.ok("configure", orientation="portrait_upside_down")
    assert "upside down" in screen.fails("unsupported", "tap", selector="Save")["summary"]
    assert screen.events() == []
    screen.ok("configure", orientation="portrait")
    screen.ok("tap", selector="Save")
