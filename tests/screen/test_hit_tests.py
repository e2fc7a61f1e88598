"""What the tree leaves open is asked of the simulator: drawing order, and a bar's items."""

import json

import pytest

from support.screens import DRIVERS, Screen, install_axe, widget
from support.standins.ax_tree import node

# The later one is drawn in front, but a tree sorted by position lists it first.
BEHIND = widget("button", "Push", frame=[20, 302, 362, 44])
FRONT = widget("button", "Pop", 300, on_tap={"go": "done"})
CONTENT = [widget("text", "Today", 200), widget("button", "Refresh", 400)]
BAR = widget("group", "Tab Bar", frame=[0, 791, 402, 83])


def tabs(*labels):
    width = min(94, 360 / len(labels))
    left = 201 - width * len(labels) / 2
    return [
        widget("tab", label, frame=[left + n * width, 795, width, 54], unlisted=True)
        | {"on_tap": {"go": "done"}}
        for n, label in enumerate(labels)
    ]


def check(screen, **expect):
    return screen.agent("run", expect=[expect], settle_s=0)["checks"][0]


@pytest.fixture(params=DRIVERS)
def each_screen(request, agent, simulator, stand_ins):
    DRIVERS[request.param](stand_ins)
    return Screen(agent, simulator, request.param)


def test_the_control_in_front_is_tapped_and_the_one_behind_is_not(each_screen):
    each_screen.show(BEHIND, FRONT, done=[])
    each_screen.set(sorts_by_position=True)
    refusal = each_screen.fails("not_hittable", "tap", selector="Push")
    assert 'under button "Pop"' in refusal["summary"] and each_screen.events() == []
    each_screen.ok("tap", selector="Pop")
    assert each_screen.get("page") == "done"


def test_nothing_on_a_covered_page_is_visible(screen):
    page = widget("group", id="second", frame=[0, 100, 402, 700])
    close = widget("button", "Close", frame=[150, 500, 100, 44])  # over only the text's middle
    screen.show(widget("text", "First page", 500), BEHIND, page, FRONT, close)
    screen.set(sorts_by_position=True)
    assert check(screen, visible="Pop")["status"] == "passed"
    assert check(screen, visible="First page")["status"] == "failed"
    assert check(screen, not_visible="Push")["status"] == "inconclusive"
    [match] = screen.ok("find", selector="Push")["matches"]
    assert match["place"] == 'under button "Pop"' and not match["visible"]


def test_a_badge_over_its_middle_leaves_a_row_visible_and_is_not_tapped(screen):
    screen.show(FRONT, widget("button", "Badge", frame=[190, 310, 24, 24]), done=[])
    assert check(screen, visible="Pop")["status"] == "passed"
    screen.ok("tap", selector="Pop")
    assert screen.get("page") == "done"


def test_the_same_button_on_two_pages_means_the_one_in_front(screen):
    screen.show(BEHIND | {"label": "Pop", "id": "old"}, FRONT | {"id": "new"}, done=[])
    assert screen.ok("tap", selector="Pop")["selector"] == {"identifier": "new"}


def test_a_plain_screen_and_a_buttons_own_text_are_not_asked_about(screen):
    row = widget("button", "Wi-Fi, Home", 300)
    own_bar = [BAR | {"label": None}, widget("button", "Feed", frame=[0, 791, 201, 49])]
    screen.show(*CONTENT, widget("text", "Home", frame=[250, 310, 100, 20]), row, *own_bar)
    assert check(screen, visible="Home")["status"] == "passed"
    assert check(screen, not_visible="Error")["status"] == "passed"
    assert not screen.get("hit_tests")


def test_without_an_answer_a_tap_goes_by_the_trees_order_and_a_check_is_in_doubt(screen):
    screen.show(BEHIND | {"frame": FRONT["frame"]}, FRONT, done=[])
    screen.set(no_hits=True)
    assert check(screen, visible="Pop")["status"] == "inconclusive"
    screen.fails("not_hittable", "tap", selector="Push")
    assert "hit test did not find it" in screen.ok("tap", selector="Pop")["warnings"][-1]


def test_tabs_that_the_tree_omits_are_listed_and_tapped(each_screen):
    labels = ["Home", "Search", "Post", "Inbox", "Me"]
    each_screen.show(*CONTENT, BAR, *tabs(*labels), done=[])
    lines = [line for line in each_screen.ok("ui_dump")["outline"].split("\n") if " tab " in line]
    assert [line.split('"')[1] for line in lines] == labels
    assert each_screen.get("hit_tests") == 5
    reply = each_screen.ok("tap", selector={"ref": lines[3].split()[0]})
    assert reply["selector"] == {"label": "Inbox"} and each_screen.get("page") == "done"


def test_found_tabs_are_no_change_of_the_screen(screen):
    screen.show(*CONTENT, BAR, *tabs("Library", "Albums"))
    screen.set(drop_taps=1)
    assert screen.ok("tap", selector="Albums")["changed"] is False


def test_absence_is_believed_only_once_the_bar_has_been_probed(screen):
    screen.show(*CONTENT, BAR, *tabs("Library", "Albums"))
    assert check(screen, visible="Today")["status"] == "passed" and not screen.get("hit_tests")
    assert check(screen, not_visible="Albums")["status"] == "failed"
    assert check(screen, not_visible="Admin")["status"] == "passed"
    screen.set(no_hits=True)
    doubt = check(screen, not_visible="Albums")
    assert doubt["status"] == "inconclusive" and "Tab Bar" in doubt["detail"]


def test_a_row_off_screen_does_not_prove_that_a_tab_of_its_name_is_absent(screen):
    screen.show(*CONTENT, widget("button", "Albums", 1200), BAR, *tabs("Albums"))
    assert check(screen, not_visible="Albums")["status"] == "failed"
    screen.set(no_hits=True)
    assert check(screen, not_visible="Albums")["status"] == "inconclusive"


def test_many_matches_on_a_covered_page_are_not_visible(screen):
    old = [widget("button", "Delete", 200 + 50 * n) for n in range(5)]
    screen.show(*old, *(row | {"label": "Keep"} for row in old))
    assert check(screen, visible="Delete")["status"] == "failed"
    screen.set(no_hits=True)
    assert check(screen, visible="Delete")["status"] == "inconclusive"


def test_a_control_in_front_that_the_tree_omits_is_not_tapped(screen):
    screen.show(
        BEHIND, FRONT, FRONT | {"label": "Buy", "frame": [0, 280, 402, 90], "unlisted": True}
    )
    assert 'under button "Buy"' in screen.fails("not_hittable", "tap", selector="Pop")["summary"]
    assert screen.events() == []


def test_a_turned_screen_or_an_old_axe_is_not_probed(screen, stand_ins):
    screen.show(*CONTENT[:1], widget("button", "Go", 250), BAR | {"frame": [0, 349, 874, 53]})
    screen.set(size=[874, 402])
    assert check(screen, not_visible="Albums")["status"] == "inconclusive"
    install_axe(stand_ins, "1.5.2")
    screen.show(*CONTENT, BAR)
    screen.set(size=[402, 874])
    screen.ok("ui_dump")
    assert not screen.get("hit_tests")


def saved(project, *children, is_flat=False):
    root = node("application", [0, 0, 402, 874], "Weather", children=() if is_flat else children)
    (project / "tree.json").write_text(json.dumps([root, *children] if is_flat else [root]))
    return {"path": "tree.json"}


def test_a_saved_tree_says_which_elements_overlap(agent, project):
    apart = [node("button", [20, y, 362, 44], f"At {y}") for y in (300, 344, 388)]
    apart += [node("text_field", [16, 153, 370, 36]), node("button", [350, 160, 20, 22], "Dictate")]
    assert "warnings" not in agent.ok("ui_dump", **saved(project, *apart))
    path = saved(project, *apart, node("button", [20, 302, 362, 44], "Pop"))
    for reply in (agent.ok("ui_dump", **path), agent.ok("find", selector="Pop", **path)):
        assert 'overlap: button "At 300" and button "Pop".' in reply["warnings"][0]


@pytest.mark.parametrize("named_by", [{"type": "Toolbar"}, {"role_description": "Toolbar"}])
def test_a_toolbar_as_large_as_the_screen_covers_only_where_its_controls_are(screen, named_by):
    add = node("button", [300, 800, 80, 44], "Add")
    toolbar = node("group", [0, 0, 402, 874], "Toolbar", children=[add]) | named_by
    rows = [node("button", [20, 200, 362, 44], "Milk"), node("button", [300, 802, 80, 40], "Last")]
    screen.set(tree=[node("application", [0, 0, 402, 874], "Weather", children=[*rows, toolbar])])
    assert check(screen, visible="Milk")["status"] == "passed"
    assert "under the toolbar" in check(screen, visible="Last")["detail"]
    screen.ok("tap", selector="Milk")
    screen.ok("tap", selector="Add")
    assert screen.events() == [["tap", 201, 222], ["tap", 340, 822]]


def test_in_a_flat_list_such_a_toolbar_holds_nothing_that_follows_it(agent, project):
    toolbar = node("Toolbar", [0, 0, 402, 874], "Toolbar")
    path = saved(project, toolbar, node("button", [20, 200, 362, 44], "Milk"), is_flat=True)
    assert "\n " not in agent.ok("ui_dump", **path)["outline"]
