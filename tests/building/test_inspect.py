import plistlib

import pytest

MODELS = """
// @Model class Commented {}
@Model
final class Trip: Identifiable {
    @Attribute(.unique) var name: String
    @Relationship(deleteRule: .cascade, inverse: \\Stop.trip)
    var stops: [Stop] = []
    @Transient var cache: Int = 0
    static let kind = "}"
    var title: String { let inner: Int = 1; return name }
    var ends: Date?
}
@Model class Stop { var trip: Trip? }
"""


def plist(**values):
    return plistlib.dumps(values).decode()


def test_schemes_destinations_sdks_and_settings(agent, xcode, simulator):
    xcode.share_scheme("Weather")
    schemes = agent.ok("inspect")
    assert (schemes["scheme"], schemes["configurations"]) == ("Weather", ["Debug", "Release"])
    assert {"name": "WeatherTests", "type": "bundle.unit-test"} in schemes["targets"]
    [row] = agent.ok("inspect", what="destinations", query="simulator")["destinations"]
    assert row["id"] == simulator.udid
    sdks = agent.ok("inspect", what="sdks", limit=1)
    assert (sdks["sdks"], sdks["count"]) == (["iphoneos26.5"], 2) and sdks["left_out"]
    assert agent.ok("inspect", what="settings")["settings"]["FULL_PRODUCT_NAME"] == "Weather.app"
    found = agent.ok("inspect", what="settings", query="config", configuration="Release")
    assert found["settings"] == {"CONFIGURATION": "Release"}
    agent.fails("invalid_input", "inspect", what="sdks", scheme="Weather")


def test_a_schemes_actions_need_no_xcode_and_show_no_secret(agent, xcode, monkeypatch, tmp_path):
    xcode.share_scheme("Weather")
    monkeypatch.setenv("PATH", str(tmp_path))
    assert agent.ok("inspect", what="scheme")["actions"] == {
        "builds": ["Weather.app"],
        "launches": "Weather.app",
        "configurations": {"test": "Debug", "launch": "Debug", "archive": "Release"},
        "testables": ["WeatherTests"],
        "test_plans": ["container:Unit.xctestplan"],
        "variables": ["API_TOKEN"],
    }
    assert "no built app" in agent.ok("inspect", what="capabilities")["summary"]
    agent.fails("missing_tool", "inspect", what="sdks")


@pytest.mark.parametrize("damage", ["<<<<<<< HEAD\n{", "{ objects = { A = (", ""])
def test_a_damaged_project_file_is_named(agent, xcode, monkeypatch, tmp_path, damage):
    xcode.write("Weather.xcodeproj/project.pbxproj", damage)
    monkeypatch.setenv("PATH", str(tmp_path))
    summary = agent.fails("invalid_input", "inspect")["summary"]
    assert "project.pbxproj" in summary and ("empty" in summary) == (not damage)


def test_capabilities_are_checked_against_the_built_app(agent, xcode):
    health = {"com.apple.developer.healthkit": True}
    xcode.write("Weather/Weather.entitlements", plist(**health))
    xcode.write("Weather/Info.plist", plist(NSCameraUsageDescription="To scan"))
    xcode.edit("'x'\nmanager.requestWhenInUseAuthorization()\nprint(\"CNContactStore\")")
    agent.ok("build")
    xcode.write(
        "Weather/Weather.entitlements", plist(**health, **{"aps-environment": "development"})
    )
    xcode.write("Weather/Info.plist", plist(NSMotionUsageDescription="To count steps"))
    reply = agent.ok("inspect", what="capabilities")
    assert reply["usage_descriptions"] == {"NSCameraUsageDescription": "To scan"}
    assert reply["findings"] == [
        "NSMotionUsageDescription is declared, but is not in the built app.",
        "aps-environment is declared, but is not in the built app.",
        "The entitlement com.apple.developer.healthkit needs NSHealthShareUsageDescription.",
        "Weather/main.swift:2 uses requestWhenInUseAuthorization; if that is in the app, "
        "it needs NSLocationWhenInUseUsageDescription.",
    ]


def test_a_declared_file_that_is_missing_is_a_finding(agent, xcode):
    [finding] = agent.ok("inspect", what="capabilities")["findings"]
    assert "Weather/Info.plist" in finding


def test_data_models(agent, xcode):
    xcode.write("Weather/Models.swift", MODELS)
    xcode.write(
        "Store.xcdatamodeld/.xccurrentversion", plist(_XCCurrentVersionName="2.xcdatamodel")
    )
    for version in "12":
        model = f'<model><entity name="Version{version}"/></model>'
        xcode.write(f"Store.xcdatamodeld/{version}.xcdatamodel/contents", model)
    current, trip, stop = agent.ok("inspect", what="data_model")["entities"]
    assert current["name"] == "Version2"
    assert trip["attributes"] == {"name": "String", "ends": "Date?"} and "parent" not in trip
    assert trip["relationships"] == {"stops": {"destination": "Stop", "to_many": True}}
    assert stop["relationships"] == {"trip": {"destination": "Trip", "to_many": False}}
