import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from amplifier_module_tool_device_debugger.ui.images.difference import compare
from support.needs import corpus_cases
from support.pictures import cart, painted, save_tree

PAIR = {"baseline": "a.png", "path": "b.png"}


@pytest.fixture
def totals(project):
    painted(cart(), 2).save(project / "a.png")
    painted(cart(total="Total: 99"), 2).save(project / "b.png")
    return PAIR | {"tree": save_tree(project / "tree.json", cart(total="Total: 99"))}


def plain_pair(project, *changes):
    image = Image.new("RGB", (200, 400), (100, 100, 100))
    image.save(project / "a.png")
    for colour, box in changes:
        image.paste(colour, box)
    image.save(project / "b.png")


def test_share_regions_and_picture(agent, project):
    plain_pair(project, ("red", (150, 300, 160, 310)), ("blue", (10, 20, 40, 50)))
    reply = agent.ok("visual_diff", **PAIR, scale=2)
    assert (reply["changed_pixels"], reply["changed_percent"]) == (1000, 1.25)
    assert [list(region["frame_pixels"].values()) for region in reply["regions"]] == [
        [10, 20, 30, 30],
        [150, 300, 10, 10],
    ]
    assert reply["regions"][0]["frame_points"] == {"x": 5, "y": 10, "w": 15, "h": 15}
    picture = Image.open(reply["path"]).convert("RGB")
    assert picture.getpixel((20, 30)) == (230, 0, 40) != picture.getpixel((100, 200))
    assert "size_points" not in agent.ok("visual_diff", **PAIR)


def test_one_level_of_one_pixel_is_a_change(agent, project):
    plain_pair(project, ((100, 100, 101), (199, 399, 200, 400)))
    assert agent.ok("visual_diff", **PAIR)["changed_percent"] > 0
    assert agent.fails("mismatch", "visual_diff", **PAIR, max_percent=0)["path"]
    assert agent.ok("visual_diff", **PAIR, max_percent=0, tolerance=1)["changed"] is False


def test_a_region_names_its_element(agent, totals):
    (region,) = agent.ok("visual_diff", **totals)["regions"]
    assert [line.split(" ", 1)[1] for line in region["elements"]] == ['text "Total: 99" #total']


@pytest.mark.parametrize(
    ("area", "changed"),
    [
        ("total", False),
        ({"label_contains": "Total"}, False),
        ({"frame_points": {"x": 60, "y": 180, "w": 200, "h": 30}}, False),
        ({"frame_pixels": {"x": 60, "y": 180, "w": 200, "h": 30}}, True),
        ("status_bar", True),
    ],
)
def test_ignoring(agent, totals, area, changed):
    assert agent.ok("visual_diff", **totals, ignore=[area])["changed"] is changed


@pytest.mark.parametrize(
    "area",
    [
        "total",
        {"x": 0, "y": 0, "w": 5, "h": 5},
        {"frame_points": {"x": 0, "y": 0, "w": 5, "h": 5}},
        {"frame_pixels": {"x": 9000, "y": 0, "w": 5, "h": 5}},
        {"frame_pixels": {"x": 0, "y": 0, "w": 9000, "h": 9000}},
    ],
)
def test_an_area_that_cannot_be_meant(agent, totals, area):
    agent.fails("invalid_input", "visual_diff", **PAIR, ignore=[area])


@pytest.mark.parametrize(("name", "mode"), [("b.png", "RGBA"), ("b.png", "P"), ("b.tiff", "L")])
def test_the_same_picture_saved_another_way(agent, project, name, mode):
    image = painted(cart()).convert("L")
    image.convert("RGB").save(project / "a.png")
    image.convert(mode).save(project / name)
    assert agent.ok("visual_diff", baseline="a.png", path=name)["changed"] is False


def test_bad_images(agent, project):
    plain_pair(project)
    Image.new("RGB", (400, 200)).save(project / "b.png")
    assert "orientation" in agent.fails("mismatch", "visual_diff", **PAIR)["error"]["hint"]
    (project / "b.png").write_bytes((project / "a.png").read_bytes()[:200])
    assert "damaged" in agent.fails("invalid_input", "visual_diff", **PAIR)["summary"]
    (project / "b.png").write_text("version https://git-lfs.github.com/spec/v1\n")
    assert "LFS" in agent.fails("invalid_input", "visual_diff", **PAIR)["summary"]
    Image.new("1", (9000, 9000)).save(project / "b.png")
    agent.fails("too_large", "visual_diff", **PAIR)
    agent.fails("not_found", "visual_diff", baseline="absent.png", path="a.png")
    agent.fails("unsupported", "visual_diff", baseline="a.png", target="host")


@pytest.mark.parametrize(("path", "entry"), corpus_cases("ui", lambda e: "scale" in e["expect"]))
def test_a_real_screenshot_lines_up_with_its_tree(agent, project, path, entry):
    expect, tree = entry["expect"], str(path.with_name(entry["expect"]["tree"]))
    found = agent.ok("find", selector=expect["first_row"], path=tree, scale=expect["scale"])
    x, y, w, h = map(int, found["matches"][0]["frame_pixels"].values())
    image = Image.open(path).convert("RGB")
    image.paste("white", (x, y, x + w, y + h))
    image.save(project / "b.png")
    reply = agent.ok("visual_diff", baseline=str(path), path="b.png", tree=tree)
    assert reply["scale"] == expect["scale"]
    assert list(reply["size_pixels"].values()) == expect["pixels"]
    assert expect["first_row"] in reply["regions"][0]["elements"][0]
    assert "findings" not in agent.ok("audit", what="layout", path=tree, image=str(path))
    (blank,) = agent.ok("audit", what="layout", path=tree, image="b.png")["findings"]
    assert blank["rule"] == "blank" and expect["first_row"] in blank["message"]


@given(st.sets(st.tuples(st.integers(0, 199), st.integers(0, 149)), min_size=1), st.integers(0, 3))
def test_every_changed_pixel_is_counted_and_in_a_region(pixels, channel):
    before = Image.new("RGBA", (200, 150), (9, 9, 9, 9))
    after = before.copy()
    for pixel in pixels:
        after.putpixel(pixel, tuple(9 + (band == channel) for band in range(4)))
    difference = compare(before, after, 0, [])
    assert difference.changed_pixels == len(pixels)
    for x, y in pixels:
        assert any(box[0] <= x < box[2] and box[1] <= y < box[3] for box in difference.regions)
