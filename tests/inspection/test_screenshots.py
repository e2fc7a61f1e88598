import random
from pathlib import Path

import pytest
from PIL import Image, ImageChops

from support.pictures import PHONE, painted_page
from support.screens import widget

LANDSCAPE = PHONE[::-1]
TOTAL = widget("text", "Total: 12", 140, id="total")
PAY = widget("button", "Pay", 200)


def show(screen, *widgets, size=PHONE, change=lambda image: image, **painting):
    screen.show(*widgets)
    screen.set(size=size)
    image = painted_page(screen, **painting)
    file = screen.simulator.data_path / "framebuffer.png"
    change(image).save(file, compress_level=1)
    with screen.simulator.state() as device:
        device["framebuffer"] = str(file)
    return image


def is_same(path, image):
    saved = Image.open(path).convert("RGB")
    return saved.size == image.size and not ImageChops.difference(saved, image).getbbox()


def test_it_needs_no_driver_and_takes_its_scale_from_the_target(agent, simulator):
    with simulator.state() as device:
        device["scale"] = 2
    reply = agent.ok("screenshot", path="shots/a.jpg")
    assert (reply["size_pixels"], reply["scale"]) == ({"w": 804, "h": 1748}, 2)
    assert reply["size_points"] == {"w": 402, "h": 874}
    assert Image.open(reply["path"]).format == "JPEG" and "on its side" in reply["warnings"][0]
    agent.fails("missing_tool", "screenshot", annotate=True)


def test_an_unknown_scale_is_not_assumed(agent, simulator):
    with simulator.state() as device:
        device["scale"] = None
    assert not agent.ok("screenshot").keys() & {"scale", "size_points", "preview_scale"}


def test_a_stuck_tree_does_not_stop_it(screen):
    screen.set(empty_reads=1000)
    assert "not_ready" in screen.ok("screenshot")["warnings"][0]


@pytest.mark.parametrize("degrees", [0, 90, 270])
def test_landscape_comes_out_upright(screen, degrees):
    upright = show(
        screen, TOTAL, PAY, size=LANDSCAPE, change=lambda i: i.rotate(degrees, expand=True)
    )
    reply = screen.ok("screenshot")
    assert is_same(reply["path"], upright) and "warnings" not in reply
    assert reply["size_points"] == {"w": 874, "h": 402}


def test_a_direction_that_was_guessed_is_said_to_be(screen):
    show(screen, TOTAL, PAY, size=LANDSCAPE, change=lambda i: Image.new("RGB", i.size[::-1]))
    assert "upside down" in screen.ok("screenshot")["warnings"][0]


def test_a_stalled_or_silent_simctl_is_a_failure(agent, simulators, simulator):
    simulators.fault("screenshot", times=1)
    agent.fails("tool_failed", "screenshot")
    simulators.fault("screenshot", hang=True)
    agent.fails("timeout", "screenshot", timeout_s=2)


def test_a_step_keeps_the_preview_that_its_summary_names(screen):
    show(screen, PAY)
    [step] = screen.agent("run", steps=[{"operation": "screenshot"}], settle_s=0)["steps"]
    assert "preview_path" in step["summary"] and Image.open(step["preview_path"]).size == PHONE


def test_a_large_image_is_saved_whole_with_a_small_preview(screen):
    noise = Image.frombytes("RGB", PHONE, random.Random(1).randbytes(402 * 874 * 3))
    show(
        screen, TOTAL, PAY, change=lambda image: noise.resize(image.size, Image.Resampling.NEAREST)
    )
    reply = screen.ok("screenshot")
    assert Image.open(reply["path"]).size == (1206, 2622) and len(str(reply)) < 800
    assert (Image.open(reply["preview_path"]).size, reply["preview_scale"]) == (PHONE, 1)
    assert Path(reply["preview_path"]).stat().st_size * 4 / 3 < 1_000_000
    reduced = screen.ok("screenshot", max_pixels=437)
    assert (reduced["scale"], reduced["size_points"]) == (0.5, reply["size_points"])
    assert "preview_path" not in reduced


def test_crop_and_annotation(screen):
    image = show(screen, TOTAL, PAY, widget("button", "Far", 3000))
    reply = screen.ok("screenshot", selector="Pay")
    assert is_same(reply["path"], image.crop((60, 600, 1146, 732)))
    assert reply["frame_points"] == {"x": 20, "y": 200, "w": 362, "h": 44}
    assert "off screen" in screen.fails("not_found", "screenshot", selector="Far")["summary"]
    reply = screen.ok("screenshot", annotate=True)
    assert Image.open(reply["path"]).getpixel((61, 660)) != image.getpixel((61, 660))
    assert 'button "Pay"' in reply["outline"]


def test_the_live_screen_is_compared_and_audited(screen):
    show(screen, TOTAL, PAY)
    baseline = screen.ok("screenshot")["path"]
    assert "findings" not in screen.ok("audit", what="layout")
    show(screen, TOTAL, PAY, unpainted=["Pay"])
    (region,) = screen.ok("visual_diff", baseline=baseline)["regions"]
    assert 'button "Pay"' in region["elements"][0]
    screen.ok("visual_diff", baseline=baseline, ignore=["Pay"], max_percent=0)
    assert screen.ok("audit", what="layout")["counts"] == {"blank": 1}
    assert screen.ok("audit", what="accessibility")["drivable"]


def test_bad_calls(agent, simulators):
    simulators.add(state="Shutdown")
    agent.fails("not_ready", "screenshot")
    agent.fails("invalid_input", "screenshot", path="main.swift")
    assert "simulator" in agent.fails("unsupported", "screenshot", target="host")["error"]["hint"]
