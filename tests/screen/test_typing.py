"""type_text believes only what it reads back."""

import json

import pytest

from support.agent import store_root
from support.screens import Screen, install_idb, widget

EMAIL = widget("text_field", id="email", placeholder="Email")
PASSWORD = widget("secure_field", y=260, id="password", placeholder="Password")
SECRET = "hunter2-Xyzzy"


def test_it_replaces_the_text_and_takes_flags_as_data(any_screen):
    any_screen.show(EMAIL | {"value": "old"})
    reply = any_screen.ok("type_text", selector="email", text="--udid $(x)")
    assert reply["verified"] and reply["readback"] == any_screen.value_of("email") == "--udid $(x)"
    assert ("focus" in str(reply.get("warnings"))) == (any_screen.driver in ("axe", "idb"))


@pytest.mark.parametrize("had", ["", "ada"])
def test_appending_keeps_text_but_not_a_placeholder(screen, had):
    screen.show(EMAIL | {"value": had})
    assert (
        screen.ok("type_text", selector="email", text="@x", append=True)["readback"] == had + "@x"
    )


def test_a_foreign_layout_is_overcome_by_pasting(any_screen):
    any_screen.show(EMAIL)
    any_screen.set(layout="azerty")
    with any_screen.simulator.state() as device:
        device["pasteboard"] = "the user's"
    any_screen.ok("type_text", selector="email", text="ada@example.com")
    assert any_screen.value_of("email") == "ada@example.com"
    assert any_screen.simulator.get("pasteboard") == "the user's"


def test_lost_keys_are_typed_again_slowly(any_screen):
    any_screen.show(EMAIL)
    any_screen.set(slow_keys=True)
    assert "slowly" in any_screen.ok("type_text", selector="email", text="a b")["summary"]
    assert any_screen.value_of("email") == "a b"


def test_text_beyond_ascii(any_screen):
    any_screen.show(EMAIL)
    any_screen.ok("type_text", selector="email", text="Zoë 東京 👋")
    assert any_screen.value_of("email") == "Zoë 東京 👋"


def test_a_lasting_mismatch_says_what_the_field_holds_and_is_not_submitted(screen):
    screen.show(EMAIL | {"max_length": 2})
    reply = screen.fails("mismatch", "type_text", selector="email", text="abc", submit=True)
    assert reply["verified"] is False and reply["readback"] == "ab"
    assert ["key", "return"] not in screen.events()


def test_a_placeholder_is_not_mistaken_for_the_text(screen):
    screen.show(EMAIL)
    screen.set(dead_keys=True)
    screen.fails("mismatch", "type_text", selector="email", text="Email")


def test_empty_text_clears_the_field(screen):
    screen.show(EMAIL | {"value": "old"})
    assert (
        "Added nothing" in screen.ok("type_text", selector="email", text="", append=True)["summary"]
    )
    assert screen.ok("type_text", selector="email", text="")["verified"]
    assert screen.value_of("email") == ""


def test_line_breaks_go_into_a_text_view_and_submit_a_field(screen):
    notes = widget("text_view", y=300, id="notes")
    screen.show(EMAIL | {"on_return": {"go": "done"}}, notes, done=[])
    screen.ok("type_text", selector="notes", text="a\r\nb\n")
    assert screen.value_of("notes") == "a\nb\n"
    screen.fails("invalid_input", "type_text", selector="email", text="a\nb")
    assert screen.ok("type_text", selector="email", text="a\n")["readback"] == "a"
    assert screen.get("page") == "done"


def test_a_secret_reaches_no_argv_reply_or_store(screen, stand_ins):
    screen.show(EMAIL, PASSWORD)
    reply = screen.ok("type_text", selector="password", text=SECRET)
    assert screen.value_of("password") == SECRET and reply["readback"] == "13 characters"
    assert "length=13" in screen.ok("ui_dump")["outline"]
    stored = [
        file.read_text(errors="replace") for file in store_root().rglob("*") if file.is_file()
    ]
    assert SECRET not in json.dumps([reply, stored, (stand_ins.root / "calls").read_text()])


def test_a_secret_that_the_app_logs_is_kept_out_of_the_reply(screen, monkeypatch):
    monkeypatch.setenv("API_TOKEN", SECRET)
    screen.show(EMAIL | {"says_its_value": True})
    screen.launch()
    reply = screen.ok("type_text", selector="email", text_env="API_TOKEN")
    assert reply["logs"][-1][1] == "typed <secret>" and SECRET not in json.dumps(reply)


def test_a_missed_focus_neither_wipes_nor_exposes(screen):
    screen.show(EMAIL | {"value": "ada"}, PASSWORD)
    screen.set(focus=0, drop_taps=2)
    screen.fails("not_hittable", "type_text", selector="password", text=SECRET)
    assert (screen.value_of("email"), screen.value_of("password")) == ("ada", "")


def test_text_that_lands_in_another_field_is_taken_back(screen):
    screen.show(EMAIL | {"value": "ada"}, widget("text_field", "City", 260))
    screen.set(focus=0, drop_taps=1)
    assert (
        "#email" in screen.fails("mismatch", "type_text", selector="City", text="Oslo")["summary"]
    )
    assert screen.value_of("email") == "ada"


def test_idb_refuses_secrets_and_an_old_one_cannot_paste(agent, simulator, stand_ins):
    install_idb(stand_ins, "1.1.8")
    screen = Screen(agent, simulator, "idb")
    screen.show(EMAIL, PASSWORD)
    screen.fails("unsupported", "type_text", selector="password", text=SECRET)
    screen.fails("unsupported", "type_text", selector="email", text="Zoë")
    assert screen.events() == []


def test_only_a_field_takes_text_and_its_caption_is_no_rival(screen):
    screen.show(
        widget("text", "Name", 150), widget("text_field", "Name"), widget("button", "Go", 300)
    )
    screen.fails("invalid_input", "type_text", selector="Go", text="x")
    assert screen.events() == []
    assert screen.ok("type_text", selector="Name", text="x")["selector"]["type"] == "text_field"


def test_old_bullets_of_the_right_length_do_not_pass_for_the_new_secret(screen):
    screen.show(PASSWORD | {"value": "x" * len(SECRET)})
    screen.set(dead_keys=True)
    reply = screen.fails("mismatch", "type_text", selector="password", text=SECRET)
    assert "Could not clear" in reply["summary"] and "digit was typed" in str(reply["warnings"])


def test_no_trial_digit_completes_a_code_even_after_a_missed_tap(screen):
    code = widget("text_field", "Code", 260, id="code", value="123", submits_at=4)
    screen.show(EMAIL | {"value": "ada"}, code)
    screen.set(focus=0, drop_taps=1)
    screen.ok("type_text", selector="code", text="9876")
    assert screen.get("submitted") == ["9876"] and screen.value_of("email") == "ada"


@pytest.mark.parametrize("state", [{}, {"focus": 0, "has_traits": True, "drop_taps": 1}])
def test_focus_needs_no_trial_when_the_tree_shows_it(screen, state):
    screen.show(EMAIL, PASSWORD)
    screen.set(**state)
    screen.ok("type_text", selector="password", text=SECRET)
    assert screen.events("type") == [["type", len(SECRET)]]


def test_a_step_may_clear_a_secure_field(screen):
    screen.show(PASSWORD | {"value": "old"})
    step = {"operation": "type_text", "selector": "password", "text": "", "settle_s": 0}
    assert screen.agent.ok("run", steps=[step], settle_s=0)["steps"][0]["secure"]
