import pytest

from support.agent import python
from support.needs import corpus_cases
from support.pictures import cart, node, painted, save_tree

CONFLICT = """[LayoutConstraints] Unable to simultaneously satisfy constraints.
\tProbably at least one of the constraints in the following list is one you don't want.
(
    "<NSLayoutConstraint:0x6001 UILabel:0x7f01.height == 20   (active)>",
    "<NSLayoutConstraint:0x6002 UILabel:0x7f01.height >= 44   (active)>"
)

Will attempt to recover by breaking constraint
<NSLayoutConstraint:0x6002 UILabel:0x7f01.height >= 44   (active)>
"""


@pytest.fixture
def audit(agent, project):
    def run(what, root, **parameters):
        return agent.ok("audit", what=what, path=save_tree(project / "t.json", root), **parameters)

    return run


@pytest.mark.parametrize(
    ("elements", "counts", "drivable"),
    [
        ([], {}, True),
        ([node("Button", None, 20, 400, 44, 44, identifier="close")], {"missing_label": 1}, True),
        (
            [node("Cell", None, 0, 400, 402, 44, node("StaticText", "Tea", 9, 409, 50, 20))],
            {},
            True,
        ),
        ([node("Button", "ic_close", 20, 400, 44, 44)], {"unhelpful_label": 1}, True),
        ([node("Button", "Close", 20, 400, 44, 43)], {"small_target": 1}, True),
        ([node("Button", "Close", 20, 2000, 10, 10)], {}, True),
        (
            [node("Button", "Pay", 20, 400, 44, 44)],
            {"duplicate_label": 1, "not_drivable": 1},
            False,
        ),
    ],
)
def test_accessibility(audit, elements, counts, drivable):
    reply = audit("accessibility", cart(*elements))
    assert (reply.get("counts", {}), reply["drivable"]) == (counts, drivable)


def test_a_findings_ref_selects_its_element(agent, audit):
    (finding,) = audit("accessibility", cart(node("Button", "X", 20, 400, 20, 20)))["findings"]
    found = agent.ok("find", path="t.json", selector={"ref": finding["refs"][0]})
    assert found["matches"][0]["label"] == "X" and "20x20 pt" in finding["message"]


def test_a_web_view_is_not_drivable(audit):
    root = node("Application", "Shop", 0, 0, 402, 874, node("WebView", None, 0, 0, 402, 874))
    assert audit("accessibility", root)["drivable"] is False


@pytest.mark.parametrize(
    ("elements", "rules"),
    [
        ([], []),
        ([node("StaticText", "Long", 300, 400, 200, 30)], ["clipped"]),
        (
            [node("Cell", None, 0, 400, 402, 44, node("StaticText", "A", 9, 409, 50, 60))],
            ["clipped"],
        ),
        ([node("Button", "Tip", 140, 250, 120, 44)], ["overlap"]),
        ([node("StaticText", "Stamp", 70, 135, 50, 20)], ["overlap"]),
        ([node("Button", "Clear", 140, 250, 30, 30)], []),
        ([node("Button", "Back", 10, 10, 60, 44)], ["safe_area"]),
        ([node("Button", "Next", 10, 830, 380, 44)], ["safe_area"]),
        ([node("Button", f"Row {y}", 0, y, 402, 44) for y in (786, 830, 874)], []),
    ],
)
def test_layout(audit, elements, rules):
    reply = audit("layout", cart(*elements))
    assert [finding["rule"] for finding in reply.get("findings", [])] == rules
    assert any(note.startswith("blank elements") for note in reply["not_checked"])


def test_an_element_that_was_not_drawn(audit, project):
    painted(cart(), 3, unpainted=["Pay"]).save(project / "s.png")
    (finding,) = audit("layout", cart(), image="s.png")["findings"]
    assert finding["rule"] == "blank" and '"Pay"' in finding["message"]


def test_an_image_of_another_screen_is_not_trusted(audit, project):
    painted(cart(size=(375, 667))).save(project / "s.png")
    reply = audit("layout", cart(), image="s.png")
    assert "findings" not in reply and "not lined up" in str(reply["not_checked"])


def test_constraint_conflicts_in_a_capture(agent, audit):
    text = CONFLICT + CONFLICT.replace("0x7f01", "0x7f99") + CONFLICT.replace("44", "50")
    code = f"import time; print({text!r}, 'up'); time.sleep(99)"
    capture = agent.ok("launch", **python(code), ready="up$")["capture"]
    findings = agent.ok("audit", what="layout")["findings"]
    assert [(finding["line"], finding["message"]) for finding in findings] == [
        (1, "Auto Layout broke UILabel.height >= 44 (2 times)."),
        (19, "Auto Layout broke UILabel.height >= 50 (1 time)."),
    ]
    assert audit("layout", cart(), capture=capture, since=18)["findings"] == findings[1:]


def test_a_tier_with_no_screen(agent):
    agent.fails("unsupported", "audit", what="accessibility", target="host")
    agent.fails("invalid_input", "audit", what="accessibility", capture="c1234")


@pytest.mark.parametrize("what", ["accessibility", "layout"])
def test_a_crowded_tree_gets_a_small_answer(audit, what):
    crowd = [node("Button", None, n % 300, n % 700, 20, 20) for n in range(5000)]
    assert len(audit(what, cart(*crowd))["findings"]) == 20


@pytest.mark.parametrize(
    ("path", "entry"), corpus_cases("ui", lambda e: e["expect"].get("screen_points"))
)
def test_real_screens_raise_no_false_alarm(agent, path, entry):
    assert "findings" not in agent.ok("audit", what="layout", path=str(path))
    is_drivable = agent.ok("audit", what="accessibility", path=str(path))["drivable"]
    assert is_drivable != ("signup" in path.name)  # that form has look-alike, nameless controls
