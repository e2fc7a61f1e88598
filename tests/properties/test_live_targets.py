"""Odd values that get as far as lldb, a phone, WebDriverAgent and xcodebuild.

A value goes only where a call below has `ODD`. There it is looked up, shown, typed or handed to a
stand-in: it is never a command, an expression, an address, a pid or a path on this machine.
"""

import json
import os
import shutil
from itertools import islice

from amplifier_module_tool_device_debugger.core.errors import DebuggerError
from amplifier_module_tool_device_debugger.core.models import reply_size
from amplifier_module_tool_device_debugger.operations.dispatch import parse_call
from support import debuggee
from support.damage import ODD_VALUES, ROUNDS, seeded
from support.screens import Screen, widget
from support.standins.wda import Runner
from support.xcode_project import XcodeProject

ODD = "<odd>"
APP = "com.example.weather"
_PATH = os.environ["PATH"]


def filled(template, odd):
    """`ODD` alone stands for any value, and inside a text or a key for that value as text."""
    if isinstance(template, dict):
        return {key.replace(ODD, str(odd)): filled(item, odd) for key, item in template.items()}
    if isinstance(template, list):
        return [filled(item, odd) for item in template]
    if isinstance(template, str):
        return odd if template == ODD else template.replace(ODD, str(odd))
    return template


def valid_calls(operation, template, chance):
    for odd in chance.sample(ODD_VALUES, len(ODD_VALUES)):
        try:
            call = filled(template, odd)
            parse_call({"operation": operation, **call})
        except DebuggerError:
            continue
        if odd is not None:
            yield call


def throw(agent, templates, each, most=None):
    """The replies to `each` valid calls of every template, or of `most` of them."""
    chance, replies = seeded(str(templates)), []
    count = min(len(templates), (most or len(templates)) * ROUNDS)
    for operation, template in chance.sample(templates, count):
        calls = list(islice(valid_calls(operation, template, chance), each * ROUNDS))
        assert calls, template
        for call in calls:
            limit = chance.choice([500, 8000])
            reply = agent(operation, **call, max_bytes=limit, timeout_s=5)  # fails on `internal`
            assert reply_size(reply) <= limit, (call, reply)
            json.dumps(reply, ensure_ascii=False, allow_nan=False).encode()
            replies.append(reply)
    return replies


def test_lldb(agent, project, monkeypatch):
    monkeypatch.setenv("PATH", _PATH)
    debuggee.build(project)
    agent.ok("debug_start", program="./orders", args=["serve"], control=True, breakpoints="main")
    reading = ("help", "frame variable --", "frame select --", "source list --name", "thread info")
    templates = [
        *(("debug_inspect", {name: ODD}) for name in ("variable", "thread", "frame", "depth")),
        ("debug_inspect", {"what": "frames", "limit": ODD}),
        ("debug_inspect", {"variable": f"argv[{ODD}]"}),
        ("debug_inspect", {"variable": f"total.{ODD}"}),
        *(("debug_command", {"lldb_command": f"{command} {ODD}"}) for command in reading),
        ("debug_command", {"lldb_command": "bt", "thread": ODD}),
        *(("breakpoint", {name: ODD}) for name in ("location", "variable")),
        ("breakpoint", {"location": f"orders.c:{ODD}"}),
        ("breakpoint", {"action": "remove", "id": ODD}),
        ("debug_step", {"location": f"{ODD}.c:1"}),
        ("debug_step", {"thread": ODD}),
    ]
    replies = throw(agent, templates, each=4)

    assert any("in frame 0" in reply["summary"] for reply in replies)
    assert agent.ok("debug_inspect", variable="argc")["variables"] == ["(int) argc = 2"]


def test_a_phone(agent, project, usbmuxd, warm_worker):
    phone = usbmuxd.add_phone()
    app = phone.add_app(APP)
    phone.on_launch = lambda app: app.log("up")
    (project / "note").write_text("rain")
    agent.configure(target=phone.udid)
    inside = {"bundle_id": APP, "path": f"Documents/{ODD}"}
    asking = [
        *(("apps", {name: ODD}) for name in ("query", "limit")),
        ("terminate", {"bundle_id": f"com.example.{ODD}"}),
        ("container", {"bundle_id": ODD}),
        ("container", inside),
        ("container", inside | {"action": "push", "local_path": "note", "force": True}),
        ("container", inside | {"action": "pull", "local_path": "copy", "force": True}),
        ("container", inside | {"action": "defaults"}),
        *(("crashes", {name: ODD, "target": phone.udid}) for name in ("name", "process")),
        ("configure", {"location": f"{ODD},0"}),
    ]
    launch = {"bundle_id": APP, "ready": "up", "force": True}
    launching = [
        ("launch", launch | {"args": [ODD], "env": {"CITY": ODD}}),
        ("launch", launch | {"env": {ODD: "Oslo"}}),
        ("attach", {"process": ODD}),
    ]
    throw(agent, asking, each=1)
    throw(agent, launching, each=1, most=1)

    assert "com.apple.mobile.house_arrest" in phone.used
    assert agent.ok("launch", **launch)["pid"] == app.pid


def test_webdriveragent(agent, simulator, stand_ins, request):
    runner = Runner(simulator.udid, "26.5", is_simulator=True)
    request.addfinalizer(runner.close)
    agent.configure(wda_url=runner.url)
    screen = Screen(agent, simulator, "wda")
    screen.show(widget("button", "Pay"), widget("text_field", "Email", 300, id="email"))
    brisk, at = {"settle_s": 0}, {"x_points": 9, "y_points": 9}
    templates = [
        ("type_text", brisk | {"selector": "email", "text": ODD}),
        ("tap", brisk | {"selector": ODD, "wait_s": 0}),
        *(("tap", brisk | {"selector": "Pay", name: ODD}) for name in ("count", "duration_s")),
        ("tap_xy", brisk | at | {"x_points": ODD}),
        ("swipe", brisk | at | {"to_x_points": ODD, "to_y_points": 400}),
        ("swipe", brisk | {"direction": "up", "duration_s": ODD}),
        ("key", brisk | {"key": ODD}),
        ("key", brisk | {"key": "delete", "count": ODD}),
        ("alert", brisk | {"button": ODD, "wait_s": 0}),
        ("find", {"selector": {"label_contains": ODD}}),
    ]
    throw(agent, templates[:2], each=1)
    throw(agent, templates[2:], each=1, most=4)

    assert runner.sessions_made == 1 and screen.events()
    assert screen.ok("find", selector="Pay")


def test_xcodebuild(agent, project, simulator, stand_ins):
    shutil.rmtree(project / ".git")
    xcode = XcodeProject(project, stand_ins, in_git=False)
    xcode.write("WeatherTests/Sums.swift", "def testAdds():\n    pass\n")
    templates = [
        *(("build", {name: ODD}) for name in ("scheme", "configuration")),
        ("build", {"build_args": [f"CITY={ODD}"]}),
        *(("test", {name: ODD}) for name in ("only_testing", "skip_testing", "test_plan")),
        ("test", {"env": {"CITY": ODD}}),
        ("inspect", {"what": "settings", "query": ODD}),
        ("inspect", {"what": "tests", "test_plan": ODD}),
        ("clean", {"configuration": ODD}),
    ]
    throw(agent, templates, each=1, most=3)

    assert xcode.runs("-destination")
