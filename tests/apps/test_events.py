import json
import os

import pytest

from support.screens import Screen, install_axe, widget
from support.simulator import BUNDLE_ID


def on_event(name, then="idle()"):
    return f"print('ready'); wait_for_file('tmp/{name}'); print(open('tmp/{name}').read()); {then}"


def test_open_url_reports_the_lines_it_caused(agent, simulator):
    simulator.launch(agent, on_event("url"))
    url = "weather://city?name=Zürich&x=$(id)"
    assert agent.ok("open_url", url=url, settle_s=2)["logs"] == [[2, url]]
    assert (
        "CFBundleURLTypes"
        in agent.fails("tool_failed", "open_url", url="nobody:x")["error"]["hint"]
    )
    agent.fails("invalid_input", "open_url", url="--help")


def test_open_url_reports_a_dialog_that_holds_the_link(agent, simulator, stand_ins):
    assert "could not be read" in agent.ok("open_url", url="weather:", settle_s=0)["warnings"][0]
    install_axe(stand_ins)
    screen = Screen(agent, simulator, "axe")
    screen.show(widget("button", "Refresh"))
    assert not agent.ok("open_url", url="weather:", settle_s=0).keys() & {"alert", "warnings"}
    screen.set(alert=["Open in Weather?", "Cancel", "Open"])
    alert = agent.ok("open_url", url="weather:", settle_s=0)["alert"]
    assert alert == {"text": "Open in Weather?", "buttons": ["Cancel", "Open"]}


def test_an_event_that_ends_the_app_is_no_success(agent, simulator):
    simulator.launch(agent, on_event("push", "os._exit(1)"))
    reply = agent.fails("tool_failed", "push_notification", text="-é", settle_s=20)
    assert json.loads(reply["logs"][0][1]) == {"aps": {"alert": "-é"}}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_saved_payload_names_its_app(agent, simulators, simulator, project, encoding):
    payload = {"Simulator Target Bundle": BUNDLE_ID, "aps": {"alert": "é"}}
    text = json.dumps(payload, indent=2, ensure_ascii=False).replace("\n", "\r\n")
    (project / "rain.apns").write_bytes(text.encode(encoding))
    # simctl would claim success here.
    agent.fails("not_found", "push_notification", path="rain.apns")
    simulator.install()
    assert agent.ok("push_notification", path="rain.apns")["bundle_id"] == BUNDLE_ID


@pytest.mark.parametrize(
    ("code", "call", "named"),
    [
        ("invalid_input", {"payload": '{"aps": '}, "payload"),
        ("invalid_input", {"payload": {"alert": "x"}}, "aps"),
        ("invalid_input", {"path": "broken.apns"}, "not JSON"),
        ("invalid_input", {"text": "a", "payload": {"aps": {}}}, "exactly one"),
        ("too_large", {"text": "é" * 2100}, "4,096"),
    ],
)
def test_a_broken_payload_is_refused_by_name(
    agent, simulators, simulator, project, code, call, named
):
    (project / "broken.apns").write_text('{"aps": {},}')
    reply = agent.fails(code, "push_notification", bundle_id=BUNDLE_ID, **call)
    assert named in reply["summary"] and not simulators.calls("push")


def test_memory_warning(agent, simulator):
    agent.fails("not_ready", "memory_warning")
    simulator.launch(agent)
    file = simulator.data_path / "var/run/memory_warning_simulation"
    os.utime(file, (0, 0))
    agent.ok("memory_warning", settle_s=0)
    assert file.stat().st_mtime > 0
    file.unlink()
    agent.fails("unsupported", "memory_warning")
