"""What is particular to WebDriverAgent. The shared scenarios are in tests/screen."""

from urllib.parse import urlsplit

import psutil

from support.agent import texts
from support.fakephone.fixtures import png, worker_pids
from support.screens import widget

SAVE = widget("button", "Save", id="save", on_tap={"go": "done"})
DONE = [widget("text", "Saved")]


def test_a_phone_is_driven_through_a_port_on_loopback_only(on_phone):
    on_phone.show(SAVE, widget("text_field", y=300, id="name"), done=DONE)
    assert on_phone.ok("type_text", selector="name", text="Zoë 👋")["readback"] == "Zoë 👋"
    assert 'text "Saved"' in on_phone.ok("tap", selector="Save")["diff"]
    assert on_phone.runner.sessions_made == 1
    port = urlsplit(on_phone.started["url"]).port
    listening = [
        connection.laddr.ip
        for child in psutil.Process().children()
        if child.is_running() and child.status() != psutil.STATUS_ZOMBIE
        for connection in child.net_connections("tcp")
        if connection.status == "LISTEN" and connection.laddr.port == port
    ]
    assert listening == ["127.0.0.1"]


def test_focus_is_asked_and_nothing_is_typed_without_it(on_phone):
    on_phone.show(widget("text_field", id="email", value="ada"), widget("text_field", "City", 260))
    on_phone.set(focus=0, drop_taps=2)
    on_phone.fails("not_hittable", "type_text", selector="City", text="Oslo")
    assert on_phone.value_of("email") == "ada" and not on_phone.events("type")


def test_a_tap_is_sent_again_for_an_expired_session_but_not_for_a_lost_answer(on_phone):
    runner = on_phone.runner
    runner.session = "APPIUM"
    on_phone.show(SAVE, done=DONE)
    on_phone.ok("ui_dump")
    assert runner.sessions_made == 0
    answer = runner.answer

    def expire_before_the_tap(method, path, body):
        if path == "/session/APPIUM/wda/tap":
            runner.session = None
        return answer(method, path, body)

    runner.answer = expire_before_the_tap
    assert on_phone.ok("tap", selector="Save")["changed"]
    assert runner.sessions_made == 1 and len(on_phone.events()) == 1

    on_phone.set(page="main", events=[], hangs_up="/wda/tap")
    reply = on_phone.fails("tool_failed", "tap", selector="Save")
    assert "may have landed" in reply["summary"] and len(on_phone.events()) == 1


def test_an_app_that_never_goes_idle_is_still_driven(on_phone):
    on_phone.show(SAVE, done=DONE)
    on_phone.set(never_idle=True)
    assert on_phone.ok("tap", selector="Save")["changed"]
    on_phone.set(hangs="/source?format=json")
    hint = on_phone.fails("timeout", "ui_dump", timeout_s=1.5)["error"]["hint"]
    assert "screenshot" in hint and "tap_xy" in hint

    on_phone.set(events=[], page="main")
    blind = on_phone.ok("tap_xy", x_points=200, y_points=220, timeout_s=3)
    assert on_phone.events() == [["tap", 200, 220]] and "changed" not in blind
    assert "only a screenshot" in blind["summary"] and "could not be read" in blind["warnings"][0]


def test_touches_follow_landscape_and_a_windows_corner_and_a_miss_is_not_hidden(on_phone):
    on_phone.show(SAVE | {"frame": [600, 200, 100, 44]}, done=DONE)
    on_phone.ok("configure", orientation="landscape_left")
    on_phone.set(portrait_touches=True)
    missed = on_phone.ok("tap", selector="Save")
    assert missed["changed"] is False and "landscape" in missed["warnings"][0]
    on_phone.set(portrait_touches=False, events=[])
    assert on_phone.ok("tap", selector="Save")["changed"]
    assert on_phone.events() == [["tap", 650, 222]]

    on_phone.show(SAVE, done=DONE)
    on_phone.set(origin=[100, 0], events=[])
    assert on_phone.ok("tap", selector="Save")["changed"]
    assert on_phone.events() == [["tap", 201, 222]]


def test_keys_and_buttons_that_it_has_and_lacks(on_phone):
    on_phone.show(SAVE)
    for key in ("left", "volume_up", "lock"):
        on_phone.ok("key", key=key)
    on_phone.ok("tap", selector="Save", count=3)
    on_phone.fails("unsupported", "key", key="siri")
    assert [event[:2] for event in on_phone.events()] == [
        ["key", "left"],
        ["button", "volumeup"],
        ["button", "lock"],
        ["triple_tap", 201],
    ]


def test_without_the_library_the_runner_gives_the_scale_and_the_picture(on_phone, monkeypatch):
    on_phone.show(SAVE)
    on_phone.runner.picture = png(1206, 2622)
    assert on_phone.ok("find", selector="Save")["matches"][0]["center_pixels"]["x"] == 603
    assert not worker_pids()
    monkeypatch.setenv("DEVICE_DEBUGGER_PHONE_PYTHON", "/no/such/python")
    assert on_phone.ok("screenshot")["scale"] == 3


def test_logs_screenshots_and_captions_outlive_the_runner(on_phone, agent, warm_worker):
    phone = on_phone.simulator
    phone.screen, phone.captions, app = png(), ["Refresh, Button"], phone.add_app().start()
    on_phone.runner.close()
    agent.ok("attach", bundle_id="com.example.weather")
    app.log("alive")
    agent.ok("wait", match="alive", since=0)
    assert texts(agent.ok("logs", since=0)) == ["alive"] and agent.ok("screenshot")["path"]
    dump = agent.ok("ui_dump")
    assert "Refresh" in dump["outline"] and "does not answer" in dump["warnings"][0]
    assert "start_wda" in on_phone.fails("not_ready", "tap", selector="Refresh")["error"]["hint"]


def test_a_tree_as_deep_as_a_snapshot_may_go_proves_no_absence(on_phone):
    on_phone.show(*(widget("text", f"Row {n}", 200 + 44 * n, scrolls=True) for n in range(3)))
    on_phone.ok("wait_for", selector="Error", gone=True)
    on_phone.runner.max_depth = 3  # the app, its scroll view and the rows
    [check] = on_phone.agent("run", expect=[{"not_visible": "Error"}], settle_s=0)["checks"]
    assert check["status"] == "inconclusive" and "3 levels down" in check["detail"]
    assert "cut short" in on_phone.ok("ui_dump")["warnings"][0]


def test_a_link_is_opened_without_xcode(on_phone):
    on_phone.ok("open_url", url="weather:oslo", settle_s=0)
    assert on_phone.events("url") == [["url", "weather:oslo"]]
