"""The store and the flows that each release left behind still work."""

import contextlib
import json
import re

import pytest
import yaml

from support import releases
from support.releases import interface
from support.releases.rules import value_breaks
from support.releases.store import FROZEN_ROOT, SECRET, Stage
from support.screens import APP, rows, widget
from support.simulator import make_app

pytestmark = pytest.mark.parametrize("release", releases.recorded(), ids=lambda f: f.name)


@pytest.fixture
def stage(tmp_path, monkeypatch):
    # The same folder holds the store that the `isolated` fixture cleans up after.
    with contextlib.closing(Stage(tmp_path.resolve(), monkeypatch.setenv)) as made:
        yield made
    assert not made.stand_ins.rejected()


@pytest.mark.parametrize("project", ["shop", "weather"])
def test_a_released_store_gives_the_same_replies(stage, release, project):
    stage.thaw(release / "store")
    recorded = map(json.loads, (release / "replies.jsonl").read_text().splitlines())
    exchanges = [one for one in recorded if one["project"] == project]
    breaks = []
    for one in exchanges:
        call = one["call"]
        breaks += value_breaks(one["reply"], stage.answer(project, call), call["operation"])
    assert exchanges and not breaks, "\n".join(breaks)


def test_a_report_shows_what_a_released_run_saw(stage, release):
    stage.thaw(release / "store")
    shop, pages = stage.agents["shop"], []
    for run in (release / "store/runs").iterdir():
        shop.ok("report", id=run.name, path=f"{run.name}.html")
        pages.append((shop.project / f"{run.name}.html").read_text())
    for texts in (
        ["The cart opens", "Index out of range", "SIGSEGV"],
        ["An order is taken", "mv next order", "refused"],
        ["A city is saved", "type_text", "saved Oslo", "iPhone 17"],
        ["Fatal error: boom", "data:image/"],
    ):
        assert any(all(text in page for text in texts) for page in pages), texts
    assert not any(SECRET in page for page in pages)


def test_a_frozen_store_names_no_real_folder(release):
    for file in [*(release / "store").rglob("*.json*"), *(release / "store").rglob("*.log")]:
        paths = re.findall(r"""(?:^|[\s"'=])(/\w[^\s"]*)""", file.read_text())
        assert all(path.startswith(FROZEN_ROOT) for path in paths), (file, paths)


def test_a_flow_with_every_kind_of_step_passes(stage, release):
    agent, text = stage.agents["weather"], (release / "every-step.flow.yaml").read_text()
    make_app(agent.project, APP)
    (agent.project / "cat.jpg").write_text("a picture")
    (agent.project / "every-step.flow.yaml").write_text(text)
    stage.screen.show(
        widget("text_field", "City", 140, id="city"),
        widget("button", "Save", 200, id="save", on_tap={"say": "saved Oslo"}),
        widget("button", "Locate", 260, on_tap={"alert": ["Use your location?", "Allow"]}),
        widget("button", "List", 320, on_tap={"go": "list"}),
        list=rows(20),
    )
    reply = agent("run_flow", path="every-step.flow.yaml", screenshots=False)
    assert reply.get("verdict") == "passed", reply

    flow = yaml.safe_load(text)
    steps = flow["setup"] + flow["steps"]
    used = {s if isinstance(s, str) else s.get("operation", next(iter(s))) for s in steps}
    names = interface.load_names(release, "flows")
    assert used == set(names["steps"]) & interface.load_names(release, "operations").keys()
    assert flow.keys() == set(names["keys"])
