"""A simulator that something else booted with no window, and which drops Shift and Cmd."""

import pytest

from support import standins
from support.screens import install_idb, widget

EMAIL = widget("text_field", id="email", value="old")


@pytest.fixture(autouse=True)
def windowless(screen, simulator):
    screen.show(EMAIL, widget("secure_field", y=300, id="password"))
    with simulator.state() as device:
        device["hardware_keyboard"] = False


@pytest.mark.parametrize(("text", "said"), [("Ann@b.co", "After attaching"), ("", "Cleared")])
def test_the_keyboard_is_attached_when_a_modifier_is_lost(screen, stand_ins, text, said):
    stand_ins.install("open")
    assert screen.ok("type_text", selector="email", text=text)["summary"].startswith(said)
    assert screen.value_of("email") == text


def test_a_password_gets_the_keyboard_first_here_through_idb(screen, stand_ins):
    install_idb(stand_ins)
    screen.agent.configure(ui_driver="axe")
    screen.ok("type_text", selector="password", text="Hunter2!")
    assert screen.value_of("password") == "Hunter2!"


def test_the_edit_menu_pastes_where_no_keyboard_can_be_attached(screen, stand_ins):
    stand_ins.install("open")
    with standins.state("open") as saved:
        saved["connects_keyboard"] = False
    screen.set(has_edit_menu=True)
    assert "edit menu" in screen.ok("type_text", selector="email", text="Ann@b.co")["summary"]
    assert screen.value_of("email") == "Ann@b.co"


def test_with_no_remedy_the_hint_names_the_keyboard(screen):
    reply = screen.fails("mismatch", "type_text", selector="email", text="Ann@b.co")
    assert "Connect Hardware Keyboard" in reply["error"]["hint"]
