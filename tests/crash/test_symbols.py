"""Symbolication of real arm64 Mach-O files."""

import shutil

import pytest

from support.agent import eventually, store_root
from support.reports import FORECAST_C, build_for_iphone, llvm
from support.simulator import make_app

NEXT_BUILD = f"int unused(void) {{ return 7; }}\n\n\n{FORECAST_C}"
RESOLVED = [("read_degrees", "forecast.c", 4), ("main", "forecast.c", 9)]


@pytest.fixture
def build(project, tmp_path):
    made = build_for_iphone(project / "forecast.c", tmp_path / "products")
    (project / "crash.ips").write_text(made.report())
    return made


def places(reply):
    return [(f.get("symbol"), f.get("file"), f.get("line")) for f in reply["frames"]]


def test_an_address_resolves_to_its_line_and_a_return_address_to_its_call(agent, build):
    reply = agent.ok("crashes", path="crash.ips", symbols=str(build.dsym))
    assert places(reply) == RESOLVED
    assert [4, "    return *city->degrees;"] in reply["source"]["lines"]
    assert reply["summary"] == "Weather crashed (EXC_BAD_ACCESS) at forecast.c:4."


def test_atos_is_used_where_xcode_has_it(agent, build, stand_ins):
    stand_ins.install("xcrun")
    stand_ins.install("atos", on_path=False)
    assert places(agent.ok("crashes", path="crash.ips", symbols=str(build.dsym))) == RESOLVED
    assert len(stand_ins.calls("atos")) == 1


@pytest.mark.parametrize(
    "place", ["{project}/out", "{home}/Library/Developer/Xcode/Archives/day/W.xcarchive/dSYMs"]
)
def test_a_dsym_is_found_in_the_project_or_an_archive(agent, project, tmp_path, build, place):
    assert "pass its dSYM" in agent.ok("crashes", path="crash.ips")["warnings"][0]
    folder = place.format(project=project, home=tmp_path / "home")
    shutil.copytree(build.dsym, f"{folder}/Weather.app.dSYM")
    assert places(agent.ok("crashes", path="crash.ips")) == RESOLVED


def test_another_builds_dsym_is_never_used(agent, project, build):
    other = build_for_iphone(project / "forecast.c", build.binary.parent, NEXT_BUILD)
    reply = agent.ok("crashes", path="crash.ips", symbols=str(other.dsym))
    assert reply["frames"][0] == {"index": 0, "image": "Weather", "image_offset": build.fault}
    assert build.uuid in reply["warnings"][0] and other.uuid in reply["warnings"][0]
    agent.fails("not_found", "crashes", path="crash.ips", symbols="nowhere")


def test_the_right_slice_of_a_universal_dsym_is_used(agent, project, tmp_path, build):
    intel, fat = tmp_path / "intel", tmp_path / "fat"
    llvm("clang", "-target", "x86_64-apple-macos14", "-c", project / "forecast.c", "-o", intel)
    llvm("llvm-lipo", "-create", intel, *build.dsym.glob("*/*/DWARF/*"), "-output", fat)
    assert places(agent.ok("crashes", path="crash.ips", symbols=str(fat))) == RESOLVED


def test_a_stripped_binary_gives_no_invented_name(agent, build):
    shutil.rmtree(build.dsym)
    llvm("llvm-strip", build.binary)
    reply = agent.ok("crashes", path="crash.ips", symbols=str(build.binary))
    assert places(reply) == [(None, None, None)] * 2 and "stripped" in reply["warnings"][0]


@pytest.mark.parametrize(("operation", "has_dsym"), [("install", True), ("launch", False)])
def test_a_builds_symbols_outlive_the_next_build(
    agent, project, simulator, build, operation, has_dsym
):
    if not has_dsym:
        shutil.rmtree(build.dsym)
    app = make_app(build.binary.parent)
    shutil.copy(build.binary, app / "Weather.debug.dylib")
    agent.ok(operation, target=simulator.udid, app_path=str(app))
    eventually(lambda: list(store_root().glob("symbols/*/dwarf")))
    build_for_iphone(project / "forecast.c", build.binary.parent, NEXT_BUILD)
    assert places(agent.ok("crashes", path="crash.ips")) == RESOLVED
    agent.ok("prune", older_than_days=0, confirm=True)
    assert "source" not in agent.ok("crashes", path="crash.ips")


@pytest.mark.parametrize("is_beside", [True, False])
def test_the_built_apps_own_binary_is_tried(agent, project, tmp_path, build, is_beside):
    app = (project if is_beside else tmp_path / "home") / "Weather.app"
    app.mkdir()
    # Its line tables stand for the object files that a Debug binary leads atos to.
    shutil.copy(build.dsym / "Contents/Resources/DWARF/Weather", app)
    (project / "crash.ips").write_text(build.report(path="/Users/USER/Weather.app/Weather"))
    assert places(agent.ok("crashes", path="crash.ips")) == RESOLVED
