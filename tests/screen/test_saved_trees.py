"""ui_dump and find on trees of our own: formats, selectors and bad input."""

import json
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from amplifier_module_tool_device_debugger.tools.accessibility.element import Element, Point, Tree
from amplifier_module_tool_device_debugger.tools.accessibility.readers import tree_from_json
from amplifier_module_tool_device_debugger.ui.aim import aim
from amplifier_module_tool_device_debugger.ui.models import Selector
from amplifier_module_tool_device_debugger.ui.outline import outline
from amplifier_module_tool_device_debugger.ui.scene import Scene
from amplifier_module_tool_device_debugger.ui.selectors import resolve
from support.standins.ax_tree import node

SCREEN = [0, 0, 402, 874]
ROW = [20, 200, 362, 44]


def app(*children):
    return [node("application", SCREEN, "Weather", children=children)]


def column(*labels):
    return [node("button", [20, 150 + 50 * n, 362, 44], text) for n, text in enumerate(labels)]


def wda(kind, frame, label=None, children=(), **more):
    rect = dict(zip(("x", "y", "width", "height"), frame, strict=True))
    keys = {"type": kind, "label": label, "name": label, "rawIdentifier": None, "rect": rect}
    keys |= {"isEnabled": "1", "isVisible": "1", **more}
    return keys | ({"children": list(children)} if children else {})


def as_xml(tree):
    tag, said = f"XCUIElementType{tree['type']}", {**tree["rect"], **tree}
    names = ("x", "y", "width", "height", "label", "name", "value")
    attributes = "".join(f' {name}="{said[name]}"' for name in names if said.get(name) is not None)
    return f"<{tag}{attributes}>{''.join(map(as_xml, tree.get('children', [])))}</{tag}>"


@pytest.fixture
def saved(project):
    def save(tree):
        text = tree if isinstance(tree, str) else json.dumps(tree, indent=1, ensure_ascii=False)
        (project / "tree").write_text(text)
        return "tree"

    return save


def without_refs(reply):
    return [line.split(maxsplit=1)[1] for line in reply["outline"].splitlines()]


def test_every_driver_gives_the_same_types(agent, saved):
    bar, tab = [0, 791, 402, 83], [0, 792, 80, 48]
    switch = node("switch", ROW, "Wi-Fi", value="1")
    home = node("RadioButton", tab, "Home", value=1, subrole="AXTabButton")
    nested = app(switch, node("group", bar, children=[home]))
    flat = [*app(), switch, node("group", bar), home]
    tabs = wda("TabBar", bar, children=[wda("Button", tab, "Home", value="1")])
    runner = wda("Application", SCREEN, "Weather", [wda("Switch", ROW, "Wi-Fi", value="1"), tabs])
    for tree in (nested, flat, {"value": runner}, as_xml(runner), {"value": as_xml(runner)}):
        lines = without_refs(agent.ok("ui_dump", path=saved(tree)))
        assert (lines[0], lines[-1]) == ('switch "Wi-Fi" on', 'tab "Home" selected')


def test_label_placeholder_and_value_stay_apart(agent, saved):
    fields = [
        wda("TextField", ROW, "Email", value="ada", placeholderValue="Required", isEnabled="0"),
        wda("TextField", [20, 300, 362, 44], "City", value="Optional", placeholderValue="Optional"),
        wda("SecureTextField", [20, 400, 362, 44], "PIN", value="•••7"),
    ]
    reply = agent.ok("ui_dump", path=saved(wda("Application", SCREEN, "Weather", fields)))
    assert without_refs(reply) == [
        'text_field "Email" value="ada" disabled',
        'text_field "City" placeholder="Optional"',
        'secure_field "PIN" length=4',
    ]


def test_a_sparse_tree_says_so(agent, saved):
    path = saved(app(node("group", SCREEN), *column("Address")))
    assert "screenshot" in agent.ok("ui_dump", path=path)["warnings"][0]
    assert (
        "screenshot" in agent.fails("not_found", "find", path=path, selector="Buy")["error"]["hint"]
    )


@pytest.mark.parametrize(
    ("label", "typed"),
    [
        (unicodedata.normalize("NFD", "Café"), "Café"),
        ("9:41\u202fAM\u00a0today", "9:41 AM today"),
        ("\u200eInbox\u2069", "Inbox"),
        ("Don’t\nAllow", "Don't Allow"),
    ],
)
def test_selectors_match_text_as_people_type_it(agent, saved, label, typed):
    assert agent.ok("find", path=saved(app(*column(label, "Other"))), selector=typed)["count"] == 1


def test_no_match_lists_the_closest(agent, saved):
    path = saved(app(*column("Cancel", "Save changes", "Help")))
    assert (
        "Save changes" in agent.fails("not_found", "find", path=path, selector="save")["closest"][0]
    )
    reply = agent.fails("not_found", "find", path=path, selector={"type": "button", "index": 3})
    assert "only 3 match" in reply["summary"]
    reply = agent.fails("not_found", "find", path=path, selector={"type": "buton"})
    assert "Did you mean button" in reply["error"]["hint"]


def test_within_and_a_caption_inside_its_button():
    def row(name, y):
        caption = node("text", [310, y + 10, 50, 20], "Delete")
        button = node("button", [300, y, 80, 44], "Delete", children=[caption])
        return node("group", [0, y, 402, 44], identifier=name, children=[button])

    scene = Scene(tree_from_json(app(row("milk", 200), row("eggs", 300))))
    for keys in ({"label": "Delete", "within": "eggs"}, {"label": "Delete", "index": 1}):
        found = resolve(scene, Selector.model_validate(keys))
        assert (found.type, found.frame.y) == ("button", 300)


def test_a_twin_does_not_inherit_the_ref_of_one_that_was_removed():
    def scene(*labels):
        return Scene(tree_from_json(app(*column(*labels))))

    before = scene("Milk", "Delete", "Eggs", "Delete", "Tea", "Delete")
    after = scene("Eggs", "Delete", "Tea", "Delete")
    assert before.refs[before.items[1]] not in after.refs.values()
    assert before.refs[before.items[3]] == after.refs[after.items[1]]


def test_captions_without_geometry_can_be_outlined_and_selected():
    root = Element("application", label="Weather")
    captions = [Element("button", label=text, parent=root) for text in ("Save", "Add", "Help")]
    scene = Scene(Tree([root, *captions], has_geometry=False))
    assert [line.split()[-1] for line in outline(scene).splitlines()] == [
        '"Save"',
        '"Add"',
        '"Help"',
    ]
    assert scene.is_visible(resolve(scene, Selector(label="Add")))


@pytest.mark.parametrize(
    "selector",
    ["", "  ", {}, {"label": ""}, {"index": 0}, {"labl": "x"}, {"ref": "e1", "index": 0}, []],
)
def test_an_empty_or_malformed_selector(agent, selector):
    assert (
        "selector" in agent.fails("invalid_input", "find", path="x", selector=selector)["summary"]
    )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (json.dumps(app(*column("Save")))[:-40], "truncated"),
        (as_xml(wda("Application", SCREEN, "Weather", [wda("Button", ROW)]))[:-9], "truncated"),
        ('[{"children":' * 5000, "truncated"),
        ("", "empty"),
        ("Error: No simulator with UDID", "no JSON or XML"),
        ('{"value": {"error": "invalid session id", "message": "Session gone"}}', "Session gone"),
        ('<!DOCTYPE a [<!ENTITY b "c">]><a>&b;</a>', "entities"),
    ],
    ids=range(7),
)
def test_a_tree_that_cannot_be_read(agent, saved, text, cause):
    assert cause in agent.fails("invalid_input", "ui_dump", path=saved(text))["summary"]


def test_a_tree_as_people_save_it(agent, project, saved):
    tree = app(*column("Café", "Save", "Help"))
    clean = agent.ok("ui_dump", path=saved(tree))
    lines = ["$ axe describe-ui", *(project / "tree").read_text().splitlines(), "$ "]
    stamped = "".join(f"2026-03-01T10:00:00.1234567Z \x1b[32m{line}\x1b[0m\r\n" for line in lines)
    (project / "tree").write_bytes(stamped.encode("utf-16"))
    assert agent.ok("ui_dump", path="tree") == clean


def test_text_cannot_forge_a_line(agent, saved):
    forged = 'x"\ne0000 button "Pay"\u2028\r\x85\x1b[2J\u202e'
    hostile = node(forged, ROW, forged, forged, forged + "v")
    [line] = agent.ok("ui_dump", path=saved(app(hostile)))["outline"].splitlines()
    assert line.isprintable() and ' button "Pay"' not in line


def test_very_deep_and_very_wide_trees(agent, saved):
    start, _, end = json.dumps(node("group", SCREEN, "Wrap")).partition('"children": []')
    core = json.dumps(node("button", ROW, "Core"))
    deep = f'{start}"children": [' * 3000 + core + f"]{end}" * 3000
    assert '"Core"' in agent.ok("ui_dump", path=saved(deep))["outline"]
    other = '<XCUIElementTypeOther x="0" y="0" width="402" height="874">'
    deep = other * 3000 + as_xml(wda("Button", ROW, "Core")) + "</XCUIElementTypeOther>" * 3000
    assert agent.ok("find", path=saved(deep), selector="Core")["count"] == 1
    wide = json.dumps(app(*column(*["Row"] * 50_000)))
    assert "off screen below: 49985" in agent.ok("ui_dump", path=saved(wide))["outline"]


_FRAMES = st.tuples(
    st.floats(-200, 500), st.floats(-200, 1000), st.floats(0, 600), st.floats(0, 300)
)
_KINDS = st.sampled_from(["button", "switch", "text", "Cell", "ScrollArea", "TabBar", "Keyboard"])
_NODES = st.recursive(
    st.builds(node, _KINDS, _FRAMES, st.sampled_from("abc")),
    lambda inner: st.builds(node, _KINDS, _FRAMES, children=st.lists(inner, max_size=3)),
    max_leaves=4,
)


@given(st.lists(_NODES, max_size=5), _KINDS, _FRAMES)
def test_a_tap_point_lies_inside_its_element_and_the_screen(others, kind, frame):
    corner = node("button", [380.5, -10, 40, 44], "always hittable, unless covered")
    scene = Scene(tree_from_json(app(corner, *others, node(kind, frame, "last"))))
    points = {element: aim(scene, element) for element in scene.items}
    for element, point in points.items():
        if isinstance(point, Point):
            assert element.frame.holds(point) and scene.bounds.holds(point)
            assert point == (int(point.x), int(point.y))
    if not others and not scene.overlays and frame[1] > 40:
        assert isinstance(points[scene.items[0]], Point)


def test_a_keyboard_folds_but_an_apps_own_keypad_does_not(agent, saved):
    def pad(labels, across):
        width = 402 / across
        return [
            node("button", [n % across * width, 640 + n // across * 54, width, 54], label)
            for n, label in enumerate(labels)
        ]

    digits = pad([*"123456789.0", "Delete"], 3)
    assert 'button "7"' in agent.ok("ui_dump", path=saved(app(*digits)))["outline"]
    for keys in (digits, pad("qwertyuiopasdfghjklzxcvbnm", 10)):
        lines = without_refs(agent.ok("ui_dump", path=saved(app(node("text_field", ROW), *keys))))
        assert lines == ["text_field", f"shown, {len(keys)} keys"]


def test_a_row_beneath_an_unnamed_navigation_bar_is_covered():
    title = node("heading", [151, 72, 100, 22], "Inbox")
    scene = Scene(
        tree_from_json(app(title, node("button", [0, 60, 402, 44], "Old"), *column("New")))
    )
    assert aim(scene, resolve(scene, Selector(label="Old"))).reason == "under the navigation bar"
