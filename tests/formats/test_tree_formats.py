"""Accessibility trees in each layout that the drivers write."""

import json

import pytest

from support.specimens import FLAT_TREE, NESTED_TREE, WDA_XML


def old_node(kind, name, x, y, width, height, *children):
    rect = {"origin": {"x": x, "y": y}, "size": {"width": width, "height": height}}
    node = {"type": kind, "name": name, "label": name, "value": None, "isEnabled": "1"}
    return node | {"rect": rect, "children": list(children)}


OLD_PAY = old_node("UIAButton", "Pay", 60, 240, 120, 44)
OLD_APP = old_node("UIAApplication", "Shop", 0, 0, 402, 874, OLD_PAY)
TREES = {
    "axe": NESTED_TREE,
    "idb": FLAT_TREE,
    "wda xml": WDA_XML,
    "appium xml": WDA_XML.replace("?>\n", "?>\n<AppiumAUT>\n") + "</AppiumAUT>",
    "old wda json": json.dumps({"sessionId": None, "value": {"tree": OLD_APP}}),
}


@pytest.mark.parametrize("layout", TREES)
def test_a_button_is_found_with_its_frame(agent, project, layout):
    (project / "tree").write_text(TREES[layout])
    [found] = agent.ok("find", path="tree", selector={"label": "Pay", "type": "button"})["matches"]
    assert list(found["frame_points"].values()) == [60, 240, 120, 44]
    assert found["visible"]
