"""What AXe and idb do not name, in the shapes that their nested trees have."""

import pytest

from amplifier_module_tool_device_debugger.tools.accessibility.element import Point
from amplifier_module_tool_device_debugger.tools.accessibility.readers import tree_from_json
from amplifier_module_tool_device_debugger.ui.aim import aim
from amplifier_module_tool_device_debugger.ui.models import Selector
from amplifier_module_tool_device_debugger.ui.scene import Scene
from amplifier_module_tool_device_debugger.ui.selectors import resolve
from support.standins.ax_tree import node

SCREEN = [0, 0, 402, 874]
KEYBOARD = [0, 573, 402, 301]


def scene_of(*children):
    return Scene(tree_from_json([node("application", SCREEN, "Weather", children=children)]))


def aim_at(scene, name):
    return aim(scene, resolve(scene, Selector(name=name)))


def window(*children):
    return node("group", SCREEN, children=children)


def padded_keys():
    for row, letters in enumerate(("qwertyuiop", "asdfghjkl", "zxcvbnm")):
        yield node("button", [0, 590, 0, 0], "Padding-Left")
        for n, letter in enumerate(letters):
            yield node("button", [4 + 39 * n, 597 + 54 * row, 39, 54], letter)
        yield node("button", [0, 590, 0, 0], "Padding-Right")
    yield node("button", [350, 705, 48, 54], "delete", "delete")
    yield node("button", [100, 759, 200, 54], "space", "space")


@pytest.mark.parametrize(
    "windows",
    [
        [window(*padded_keys())],
        [window(node("group", KEYBOARD, identifier="inputView")), window(*padded_keys())],
        [window(node("group", KEYBOARD, identifier="inputView"))],
    ],
)
def test_a_keyboard_in_windows_of_its_own_covers_the_app(windows):
    field, send = node("text_field", [16, 200, 370, 44]), node("button", [16, 650, 370, 44], "Send")
    scene = scene_of(window(field, send), *windows)
    assert aim_at(scene, "Send").reason == "under the keyboard"
    assert "q" not in [element.label for element in scene.items]


def test_a_keyboards_empty_strip_for_suggestions_covers_the_app_too():
    field, send = node("text_field", [16, 200, 370, 44]), node("button", [16, 548, 370, 40], "Send")
    keys = [key for key in padded_keys() if key["frame"]["width"]]
    scene = scene_of(field, send, node("group", [0, 545, 402, 45]), *keys)
    assert aim_at(scene, "Send").reason == "under the keyboard"


def emoji_keys():
    for n in range(30):
        face = chr(0x1F600 + n)
        yield node("button", [10 + n % 6 * 46, 569 + n // 6 * 38, 32, 32], face, face)


@pytest.mark.parametrize("is_nested", [True, False])
def test_an_emoji_keyboard_covers_the_app_but_an_apps_own_picker_is_content(is_nested):
    app = [node("text_field", [16, 200, 370, 44]), node("button", [16, 505, 370, 44], "Send")]
    grid = [node("heading", [12, 539, 116, 30], "RECENT"), *emoji_keys()]
    grid = [node("group", [0, 539, 402, 216], children=grid)] if is_nested else grid
    scene = scene_of(
        *app,
        node("text_field", [8, 500, 386, 36]),
        *grid,
        node("button", [0, 759, 50, 40], "ABC"),
        node("button", [353, 759, 49, 40], "Löschen", "delete"),
        node("GenericElement", [55, 768, 33, 19], "Flags category"),
    )
    assert aim_at(scene, "Send").reason == "under the keyboard"
    assert [element.label for element in scene.items] == ["", "Send"]
    assert not scene_of(*app, *grid).overlay("keyboard")


def test_a_scroll_indicator_is_in_nothings_way_but_a_slider_is_a_slider():
    view = [0, 106, 402, 620]
    scene = scene_of(
        node(
            "ScrollArea",
            view,
            children=[
                node("button", [372, 200, 24, 24], "Info"),
                node("button", [16, 696, 100, 24], "More"),
                node("Slider", [16, 400, 370, 30], "Band 1", value="0%"),
                node("Slider", [369, 106, 30, 620], "Vertical scroll bar, 1 page", value="0%"),
                node("Slider", [0, 693, 402, 30], "Horizontal scroll bar, 1 page", value="0%"),
            ],
        )
    )
    assert (aim_at(scene, "Info"), aim_at(scene, "More")) == (Point(384, 212), Point(66, 708))
    assert [e.type for e in scene.items[-3:]] == ["slider", "scroll_bar", "scroll_bar"]


@pytest.mark.parametrize(
    ("frame", "kind"), [([41, 344, 320, 214], "alert"), ([8, 344, 386, 496], "sheet")]
)
@pytest.mark.parametrize("is_nested", [True, False])
def test_a_floating_sheet_is_an_alert_and_holds_its_buttons(frame, kind, is_nested):
    allow = node("button", [205, 494, 140, 48], "Allow")
    box = node("Sheet", frame, "Notify?", children=[allow] if is_nested else [])
    behind = node("button", [16, 120, 370, 44], "Save")
    scene = scene_of(window(behind, box, *([] if is_nested else [allow])))
    assert aim_at(scene, "Allow") == Point(275, 518)
    assert aim_at(scene, "Save").reason == f'under the {kind} "Notify?"'
