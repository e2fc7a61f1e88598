"""With nothing installed on the phone, its screen can be read but not touched."""

CAPTIONS = ["Weather, Heading", "Oslo, 4 degrees", "Refresh, Button", "Share, Dimmed, Button"]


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

    phone.is_locked = True
    assert "is locked" in agent.fails("not_ready", "ui_dump")["summary"]
