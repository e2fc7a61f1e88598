"""steps, visible and not_visible in verify, run and restart."""

import json
import os
import shlex
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from PIL import Image

from support.agent import CLI, eventually, python, store_root
from support.screens import APP, widget
from support.simulator import BUNDLE_ID

SECRET = "hunter2-Xyzzy"
BRISK = {"settle_s": 0, "wait_s": 0}
SIGN_IN = widget("button", "Sign in", 400, on_tap={"go": "home", "say": "signed in"})
HOME = [widget("text", "Welcome"), widget("button", "Sign out", 300)]


def tap(selector):
    return {"operation": "tap", "selector": selector, **BRISK}


def typing(selector, text):
    return {"operation": "type_text", "selector": selector, "text": text, **BRISK}


@pytest.fixture
def verify(screen):
    screen.show(SIGN_IN, widget("text", "Hello", 120), home=HOME)
    screen.simulator.install(APP)
    app = {"target": screen.simulator.udid, "bundle_id": BUNDLE_ID, "ready": "ready"}
    return lambda **parameters: screen.agent("verify", **app, **{"settle_s": 0.1} | parameters)


def stored_text():
    return "".join(f.read_text(errors="replace") for f in store_root().rglob("*") if f.is_file())


def test_a_journey_and_its_checks_are_one_call(verify):
    expect = [{"visible": "Welcome"}, {"log": "signed in"}, {"not_visible": {"label": "Sign in"}}]
    reply = verify(steps=[tap("Sign in")], expect=expect)
    assert reply["verdict"] == "passed", reply
    assert [check["expect"] for check in reply["checks"]] == expect
    assert reply["steps"][0]["selector"] == {"label": "Sign in"} and "outline" not in reply


def test_a_failing_step_stops_the_journey_and_leaves_the_screen(verify, screen, project):
    reply = verify(steps=[tap("Sign inn"), tap("Sign in")], command="touch ran")
    assert reply["verdict"] == "failed" and "step 1 (tap)" in reply["summary"]
    assert "Sign in" in reply["steps"][0]["evidence"]["closest"][0] and len(reply["steps"]) == 1
    assert '"Sign in"' in reply["outline"] and Path(reply["screenshot"]).stat().st_size
    assert screen.events() == [] and not (project / "ran").exists()


def test_checks_on_the_screen_fail_or_stay_undecided(verify, screen):
    screen.set(drop_taps=2)
    assert verify(steps=[tap("Sign in")])["verdict"] == "inconclusive"
    reply = screen.agent("run", steps=[tap("Sign in")], expect={"visible": "Welcome"}, settle_s=0)
    assert reply["verdict"] == "failed" and "Hello" in reply["outline"]

    def verdict(**expect):
        return screen.agent("run", expect=[expect], settle_s=0)["verdict"]

    assert verdict(not_visible="Hello") == verdict(visible="Weather") == "failed"
    assert verdict(not_visible={"type": "buton"}) == "inconclusive"
    screen.set(alert=["Allow?", "OK"])
    assert verdict(not_visible="Hello") == "inconclusive"
    screen.set(alert=None, pages={"main": []}, tree=None, error=["describe-ui", 99, "Broken"])
    assert verdict(not_visible="Hello") == "inconclusive"


def test_visible_waits_for_a_late_element_and_needs_no_capture(screen):
    screen.show(widget("text", "Saved", hidden=True, after_reads=[2, {"hidden": False}]))
    assert screen.agent.ok("run", expect=[{"visible": "Saved"}], settle_s=60)["verdict"] == "passed"


def test_a_crash_in_a_step_fails_the_verdict(verify, screen):
    screen.show(widget("button", "Boom", on_tap={"crash": True}))
    reply = verify(steps=[tap("Boom")], expect=[{"not_visible": "Boom"}])
    assert reply["verdict"] == "failed" and reply["crash"]["process"] == "Weather"


def test_a_secure_fields_text_is_never_stored(verify, screen):
    name = widget("text_field", "Name", 150, id="name")
    password = widget("secure_field", "Code", 260, id="code")
    screen.show(name, password)
    reply = verify(steps=[typing("Name", "Ada L"), typing("Code", SECRET)])
    assert reply["verdict"] == "passed", reply
    assert SECRET not in stored_text() + json.dumps(reply)
    assert "Ada L" in next(store_root().rglob("last_launch.json")).read_text()
    elsewhere = subprocess.run(
        [CLI, "restart", "--json"], cwd=screen.agent.project, capture_output=True
    )
    assert "text_env" in json.loads(elsewhere.stdout)["error"]["hint"]
    screen.show(name, password)
    assert screen.agent.ok("restart")["verdict"] == "passed" and screen.value_of("code") == SECRET
    assert SECRET not in stored_text()


def test_text_of_a_step_that_never_ran_is_not_stored_either(verify):
    assert verify(steps=[tap("Nothing"), typing("Code", SECRET)])["verdict"] == "failed"
    assert SECRET not in stored_text()


@pytest.mark.parametrize(
    ("step", "cause"),
    [
        ({"operation": "tapp"}, "no operation tapp"),
        ({"operation": "tap"}, "selector is required"),
        ({"selector": "Save"}, "names no operation"),
        ({"operation": "restart"}, "steps of its own"),
    ],
)
def test_steps_are_validated_before_anything_is_launched(agent, step, cause):
    steps = [{"operation": "status"}, step]
    reply = agent.fails("invalid_input", "verify", **python("print('up')"), steps=steps)
    assert reply["summary"].startswith("Step 2") and cause in reply["summary"]
    assert "captures" not in agent.ok("status")


def test_steps_work_on_the_host_tier_and_see_only_their_own_lines(agent):
    code = "import os, time\nprint('up', flush=True)\n"
    code += "while not os.path.exists('poke'): time.sleep(0.01)\nprint('poked'); time.sleep(99)"
    poke = {"operation": "run", "command": "touch poke", "expect": [{"log": "poked"}]}
    agent.configure(settle_s=20)
    steps = [poke, {"operation": "wait", "match": "poked"}]
    reply = agent.ok("verify", **python(code), ready="up", steps=steps, settle_s=0)
    assert "2 steps succeeded" in reply["summary"]
    reply = agent("run", steps=[{"operation": "wait", "match": "poked", "timeout_s": 0.2}])
    assert reply["verdict"] == "failed" and reply["steps"][0]["code"] == "timeout"
    assert agent("run", steps=[tap("Save")])["steps"][0]["code"] == "unsupported"
    agent.fails("unsupported", "run", expect=[{"visible": "Save"}])
    assert "verdict" not in agent.ok("restart", steps=[])


def test_a_window_does_not_pass_on_the_line_of_someone_elses_tap(screen, project):
    screen.show(widget("button", "Sync", on_tap={"say": "synced"}))
    screen.launch()
    idle = {"command": "touch waiting; until [ -e done ]; do sleep 0.05; done", "settle_s": 0}
    with ThreadPoolExecutor() as pool:
        steps = [{"operation": "run", **idle}]
        other = pool.submit(screen.agent, "run", steps=steps, expect=[{"log": "synced"}])
        eventually((project / "waiting").exists)
        screen.ok("tap", selector="Sync")
        (project / "done").touch()
    assert other.result()["verdict"] == "inconclusive"
    path = f"PATH={os.environ['PATH']}"  # which a login shell resets
    own = shlex.join(["env", path, str(CLI), "tap", "Sync", "--settle-s", "0"])
    screen.agent.ok(
        "run",
        steps=[{"operation": "run", "command": own, "settle_s": 0}],
        expect=[{"log": "synced"}],
    )


def test_a_comparison_without_a_limit_proves_nothing(agent, project):
    Image.new("RGB", (4, 4)).save(project / "a.png")
    step = {"operation": "visual_diff", "baseline": "a.png", "path": "a.png"}
    assert agent("run", steps=[step], settle_s=0)["verdict"] == "inconclusive"
    assert agent("run", steps=[step | {"max_percent": 0}], settle_s=0)["verdict"] == "passed"
