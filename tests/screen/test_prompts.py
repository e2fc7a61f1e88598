"""A field's prompt selects it, and is not taken for its content."""

import pytest

from support.screens import sign_in_journey, widget

SEARCH = widget("text_field", y=120, placeholder="Search cities")
EMAIL = widget("text_field", id="email", placeholder="Email")
NAME = widget("text_field", y=260, id="name", placeholder="Name")
BRISK = {"settle_s": 0, "wait_s": 0}


def verdict(screen, **expect):
    return screen.agent("run", expect=[expect], settle_s=0)["verdict"]


def test_a_field_is_selected_by_its_prompt_but_not_by_what_was_typed(any_screen):
    any_screen.show(SEARCH)
    assert verdict(any_screen, visible="Search cities") == "passed"
    assert any_screen.ok("type_text", selector="Search cities", text="Oslo")["readback"] == "Oslo"
    assert verdict(any_screen, visible="Oslo") == "failed"  # no result of that name has appeared


def test_an_icon_stands_for_the_field_that_holds_it(screen):
    screen.show(widget("image", "Magnifier", frame=[28, 132, 20, 20]), SEARCH | {"id": "query"})
    screen.ok("type_text", selector="Magnifier", text="Oslo")
    assert screen.value_of("query") == "Oslo"


def test_a_row_of_the_same_name_is_for_tap_and_the_field_for_type_text(screen):
    screen.show(SEARCH | {"id": "query"}, widget("button", "Search cities", 400))
    assert screen.ok("tap", selector="Search cities")["selector"] == {"label": "Search cities"}
    screen.ok("type_text", selector="Search cities", text="Oslo")
    assert screen.value_of("query") == "Oslo"


def test_content_that_reads_like_a_prompt_is_still_replaced(screen):
    screen.show(EMAIL, NAME | {"value": "Ada"})
    screen.set(no_keyboard=True)
    assert screen.ok("type_text", selector="name", text="Grace")["readback"] == "Grace"


@pytest.mark.parametrize("limit", [None, 5])
def test_typing_over_a_prompt_after_a_missed_tap_harms_no_other_field(screen, limit):
    screen.show(EMAIL | {"value": "ada", "max_length": limit}, NAME)
    screen.set(focus=0, drop_taps=1)
    screen.ok("type_text", selector="name", text="Grace")
    assert (screen.value_of("email"), screen.value_of("name")) == ("ada", "Grace")


def test_a_clear_and_its_text_are_one_process_with_no_text_in_its_argv(screen, stand_ins):
    screen.show(EMAIL | {"value": "old"})
    text = """-it's "#1" \\ """
    screen.ok("type_text", selector="email", text=text)
    assert screen.value_of("email") == text
    keys = [argv for argv in stand_ins.calls("axe") if argv[0] in ("batch", "type", "key")]
    assert [argv[:2] for argv in keys] == [["batch", "--stdin"]]


def test_empty_fields_get_only_their_text_and_steps_share_their_reads(screen, stand_ins):
    steps = [step | BRISK for step in sign_in_journey(screen)]
    assert screen.agent.ok("run", steps=steps, settle_s=0)["verdict"] == "passed"
    assert screen.events("type") == [["type", 15], ["type", 10]] and not screen.events("key")
    # On a slow machine each later step may find the last tree too old, and read once more.
    assert screen.get("reads") <= 14 + 4


def test_a_step_does_not_start_from_a_tree_that_another_step_may_have_outdated(screen, project):
    moves = widget("button", "Next", after_reads=[4, {"frame": [20, 500, 362, 44]}])
    screen.show(moves)
    tap = {"operation": "tap", "selector": "Next", **BRISK}
    screen.agent("run", steps=[tap, {"operation": "status"}, tap], settle_s=0)
    assert screen.events() == [["tap", 201, 222], ["tap", 201, 522]]
