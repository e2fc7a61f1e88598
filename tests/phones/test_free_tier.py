"""With nothing installed on the phone, its screen can be read but not touched."""

CAPTIONS = ["Weather, Heading", "Oslo, 4 degrees", "Refresh, Button", "Share, Dimmed, Button"]
INPUT = {
    "tap": {"selector": "Refresh"},
    "type_text": {"selector": "Refresh", "text": "a"},
    "swipe": {"direction": "up"},
    "tap_xy": {"x_points": 1, "y_points": 1},
}


def verdict(agent, *expect):
    return agent("run", command="true", expect=list(expect), settle_s=0.1)["verdict"]


def test_captions_are_read_and_marked_as_having_no_geometry(agent, phone):
    phone.captions = list(CAPTIONS)
    phone.audit_issues = [(100, "{{10, 20.5}, {18, 18}}"), (9999, "?")]

    dump = agent.ok("ui_dump")
    assert "Oslo, 4 degrees" in dump["outline"] and "no geometry" in dump["warnings"][0]
    (share,) = agent.ok("find", selector="Share")["matches"]
    assert (share["type"], share["enabled"]) == ("button", False)
    assert not {"frame_points", "center_points"} & set(share)

    audit = agent.ok("audit", what="accessibility")
    small = next(row for row in audit["findings"] if row["rule"] == "apple_hit_region")
    assert "(10, 20.5), 18x18" in small["message"] and "apple_issue_9999" in audit["counts"]
    assert audit["drivable"] is False

    for operation, parameters in INPUT.items():
        hint = agent.fails("unsupported", operation, **parameters)["error"]["hint"]
        assert "WebDriverAgent" in hint and "start_wda" in hint

    phone.add_app().start()
    agent.ok("attach", bundle_id="com.example.weather")
    assert agent.ok("wait_for", selector="Refresh")["element"]["type"] == "button"
    assert (
        verdict(agent, {"visible": {"label_contains": "Oslo"}}, {"not_visible": "Error"})
        == "passed"
    )
    assert verdict(agent, {"not_visible": "Refresh"}) == "failed"
    for unknowable in ("Oslo", "error_banner", {"value": "4 degrees"}):
        assert verdict(agent, {"not_visible": unknowable}) == "inconclusive"
    phone.shows_home_screen = True
    assert verdict(agent, {"not_visible": "Error"}) == "inconclusive"

    phone.is_locked = True
    assert "is locked" in agent.fails("not_ready", "ui_dump")["summary"]
