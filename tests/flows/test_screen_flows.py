from pathlib import Path

import pytest
import yaml

from support.agent import store_root
from support.screens import widget

SECRET = "c0rrect horse"
TYPING = [
    {"operation": "type_text", "selector": "account", "text": "demo"},
    {"operation": "type_text", "selector": "code", "text": SECRET},
]


def show_form(screen):
    screen.show(
        widget("text_field", "Account", 140, id="account"),
        widget("secure_field", "Code", 200, id="code"),
        widget("button", "Sign in", 260, id="submit", on_tap={"go": "inbox", "say": "signed in"}),
        inbox=[widget("text", "No mail"), widget("button", "Compose", 260)],
    )
    screen.set(focus=None)


def stored_text():
    files = [*store_root().glob("runs/*/*.json"), *store_root().glob("journals/*/*")]
    return "".join(file.read_text() for file in files)


def test_a_journey_is_saved_without_refs_or_secrets_and_replayed(agent, screen):
    show_form(screen)
    screen.launch()
    for step in TYPING:
        screen.ok(**step)
    ref = screen.ok("find", selector="Sign in")["matches"][0]["ref"]
    screen.ok("tap", selector={"ref": ref})
    screen.ok("run", expect=[{"visible": "No mail"}], goal="Signing in shows the inbox")
    saved = agent.ok("save_flow", path="a.flow.yaml")
    steps = yaml.safe_load(Path(saved["path"]).read_text())["steps"]
    assert [step["type_text"]["text"] for step in steps[:2]] == ["demo", "${CODE_TEXT}"]
    assert steps[2]["tap"]["selector"] == {"identifier": "submit"}
    replay = {"path": "a.flow.yaml", "variables": dict.fromkeys(saved["variables"], SECRET)}

    show_form(screen)
    assert len(agent.ok("run_flow", **replay)["steps"]) == 4
    page = Path(agent.ok("report")["path"]).read_text()
    assert page.count("<img") == 4 and "signed in" in page
    assert SECRET not in stored_text() + page


def test_a_secret_in_a_step_that_never_ran_is_not_kept(agent, screen, project):
    show_form(screen)
    screen.launch()
    missing = {"operation": "tap", "selector": "Absent", "wait_s": 0}
    named = {"operation": "type_text", "selector": "code", "text_env": "SHOP_PIN"}
    agent.fails("verification_failed", "run", steps=[missing, TYPING[1], named])
    assert agent.ok("save_flow", path="a.flow.yaml")["variables"] == ["CODE_TEXT", "SHOP_PIN"]
    last = yaml.safe_load((project / "a.flow.yaml").read_text())["steps"][-1]
    assert last == {"type_text": {"selector": "code", "text": "${SHOP_PIN}", "secure": True}}
    assert SECRET not in stored_text()


@pytest.mark.parametrize(("selector", "verdict"), [("Absent", "failed"), ("Idle", "inconclusive")])
def test_a_tap_that_misses_or_does_nothing_is_no_pass(agent, screen, flow, selector, verdict):
    screen.show(widget("button", "Idle"), widget("text", "Hello", 300))
    name = flow(f"steps:\n- tap: {{selector: {selector}, wait_s: 0, settle_s: 0}}")
    reply = agent.fails("verification_failed", "run_flow", path=name)
    assert reply["verdict"] == verdict
    if verdict == "failed":
        assert '"Idle"' in reply["outline"] and Path(reply["screenshot"]).is_file()
        assert "ui_dump" not in Path(agent.ok("report")["path"]).read_text().split("Timeline")[1]
