"""Real trees from AXe, idb and WebDriverAgent."""

import json

import pytest

from amplifier_module_tool_device_debugger.tools.accessibility.readers import read_tree
from amplifier_module_tool_device_debugger.ui.aim import Obstacle, aim
from amplifier_module_tool_device_debugger.ui.models import Selector
from amplifier_module_tool_device_debugger.ui.scene import Scene
from amplifier_module_tool_device_debugger.ui.selectors import resolve, stable_selector
from amplifier_module_tool_device_debugger.ui.text import quoted
from support.needs import corpus_cases


def trees(keep=lambda entry: "selectors" in entry["expect"]):
    return pytest.mark.parametrize(("path", "entry"), corpus_cases("ui", keep))


def tree_named(name):
    return trees(lambda entry: entry["file"].startswith(name))


def scene_of(path):
    return Scene(read_tree(path.read_text()))


def meant(scene, **keys):
    return resolve(scene, Selector.model_validate(keys))


@trees()
def test_every_expectation(path, entry):
    expect, scene = entry["expect"], scene_of(path)
    tree = scene.tree
    assert (len(tree.elements), tree.root.label) == (expect["node_count"], expect["app_label"])
    assert list(tree.bounds[2:]) == expect["screen_points"]
    assert bool(scene.overlay("keyboard")) == expect.get("keyboard_shown", False)
    assert not scene.overlay("alert") and not scene.is_sparse
    ours = {"id": "identifier", "type": "raw_type", "label": "label", "value": "value"}
    for case in expect["selectors"]:
        wanted = case["selector"].items()
        found = [e for e in tree.elements if all(getattr(e, ours[k]) == v for k, v in wanted)]
        assert len(found) == case["count"], case
        for element, match in zip(
            found, case.get("matches") or case.get("first_matches", []), strict=False
        ):
            assert element.raw_type == match["type"]
            assert list(element.frame) == pytest.approx(match["frame"], abs=0.01)
            assert tree.bounds.holds(element.frame.center) == match["centre_on_screen"]
            assert element.value == str(match.get("value", ""))
            assert element.reported_visible == match.get("reported_visible")


@trees()
def test_find_agrees(agent, path, entry):
    for case in entry["expect"]["selectors"]:
        if case["selector"] == {"type": "Switch"}:  # which, to us, a CheckBox is
            continue
        reply = agent("find", path=str(path), selector=case["selector"], scale=2)
        assert reply["count"] == case["count"], case
        for found, match in zip(reply.get("matches", []), case.get("matches", []), strict=False):
            assert list(found["frame_points"].values()) == pytest.approx(match["frame"], abs=0.01)
            assert found["frame_pixels"]["w"] == pytest.approx(2 * match["frame"][2], abs=0.51)
            if not match["centre_on_screen"] or match.get("reported_visible") is False:
                assert not found["visible"]


@trees(lambda entry: entry["expect"].get("usable") is False)
def test_a_wedged_tree_is_not_ready(agent, path, entry):
    assert len(read_tree(path.read_text()).elements) == entry["expect"]["node_count"]
    agent.fails("not_ready", "ui_dump", path=str(path))


@trees(lambda entry: entry["expect"].get("is_tree") is False)
def test_other_json_is_no_tree(agent, path, entry):
    agent.fails("invalid_input", "ui_dump", path=str(path))


@trees(lambda e: e["file"][:3] != "wda" and e["expect"].get("screen_points") == [402, 874])
def test_an_iphone_outline_is_small_and_has_every_label(agent, path, entry):
    reply, scene = agent.ok("ui_dump", path=str(path)), scene_of(path)
    assert len(json.dumps(reply)) <= 1300
    for element in scene.tree.elements[1:]:
        if element not in scene.system and not element.frame.overlap(scene.bounds).is_empty:
            assert not element.label or quoted(element.label) in reply["outline"]


@trees()
def test_every_element_has_a_selector_and_a_ref_of_its_own(path, entry):
    scene = scene_of(path)
    for element in filter(scene.is_visible, scene.items):
        assert meant(scene, **stable_selector(scene, element)) is element
        assert meant(scene, ref=scene.refs[element]) is element


@tree_named("ax-nested-keyboard")
def test_keys_and_the_status_bar_fold_but_the_app_does_not(agent, path, entry):
    lines = agent.ok("ui_dump", path=str(path))["outline"].splitlines()
    assert len(lines) == 14 and lines[-3].endswith('"タブバー" (under keyboard)')
    assert lines[-2].startswith("keyboard:") and lines[-1].startswith("status bar:")
    assert "#emoji" in agent.ok("ui_dump", path=str(path), detail="full")["outline"]


@tree_named("ax-nested-parked")
def test_a_parked_twin_is_no_rival(agent, path, entry):
    assert meant(scene_of(path), name="Save").identifier == "parked-sheet-test-body-save"
    assert "off screen below: 4" in agent.ok("ui_dump", path=str(path))["outline"]


@tree_named("ax-nested-tab-bar")
def test_tabs_and_invisible_marks(path, entry):
    scene = scene_of(path)
    assert meant(scene, type="tab", label="ホームタブ").is_selected
    assert meant(scene, label="User One, User Two, (2)").type == "text"
    assert meant(scene, type="tab", within="タブバー", index=4).label == "MINI"


@tree_named("ax-nested-ipad")
def test_the_app_name_is_no_element_and_true_twins_are_ambiguous(agent, path, entry):
    assert "ambiguous" in agent.ok("find", path=str(path), selector="通用")["summary"]


@tree_named("wda-xml-settings-keyboards")
def test_a_row_its_text_and_its_switch_are_one_switch(path, entry):
    scene = scene_of(path)
    switch = meant(scene, label="Auto-Correction")
    assert switch.type == "switch" and switch is meant(scene, identifier="KeyboardAutocorrection")
    assert switch.frame.holds(aim(scene, switch))
    assert aim(scene, meant(scene, label="Memoji Stickers")).reason == "off screen below"


@tree_named("wda-xml-sheet")
def test_a_button_behind_a_sheet_names_what_is_over_it(path, entry):
    scene = scene_of(path)
    obstacle = aim(scene, meant(scene, label="Add Task"))
    assert isinstance(obstacle, Obstacle) and 'button "Continue"' in obstacle.reason


@tree_named("wda-xml-calendar")
def test_a_row_outside_its_scroll_view_is_off_screen(path, entry):
    scene = scene_of(path)
    assert scene.place(meant(scene, label="10:00")) == "above"
