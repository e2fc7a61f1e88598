"""What xcodebuild and xcresulttool print, and the files of an Xcode project."""

import json

import pytest

from amplifier_module_tool_device_debugger.tools.xcode.cocoapods import read_lockfile
from amplifier_module_tool_device_debugger.tools.xcode.project_files import workspace_members
from amplifier_module_tool_device_debugger.tools.xcode.xcodebuild import (
    answer_in,
    parse_listing,
    parse_sdks,
    parse_settings,
)
from support.specimens import LOCK_FILE, TEST_LOG

DEVICE = {"deviceName": "mine", "modelName": "iPhone 17", "osVersion": "26.5"}


@pytest.fixture
def explain(agent, project):
    def explain(saved):
        (project / "saved").write_text(saved if isinstance(saved, str) else json.dumps(saved))
        return agent.ok("explain", path="saved")

    return explain


def node(kind, name, result=None, *children):
    found = {"nodeType": kind, "name": name, "children": list(children)}
    return found | ({"result": result} if result else {})


def test_build_results_count_lines_from_zero(explain):
    url = "file:///src/Night%20Ferry/Tide.swift#StartingColumnNumber=4&StartingLineNumber=8"
    issue = {"issueType": "Swift Compiler Error", "message": "No tide", "sourceURL": url}
    reply = explain(
        {"status": "failed", "errorCount": 2, "errors": [issue, issue], "destination": DEVICE}
        | {"warnings": [{"message": "Unused"}], "analyzerWarnings": [{"message": "A leak"}]}
    )
    [found] = reply["errors"]
    assert (found["message"], found["line"], found["column"]) == ("No tide", 9, 5)
    assert found["file"].endswith("Night Ferry/Tide.swift")
    assert (reply["succeeded"], reply["device"]) == (False, "iPhone 17 26.5")
    assert reply["counts"]["warnings"] == 2


@pytest.mark.parametrize("failed", [0, 1])
def test_a_summary_of_tests(explain, failed):
    failure = {"testName": "moor()", "targetName": "FerryTests", "failureText": "adrift"}
    reply = explain(
        {"result": "Failed" if failed else "Passed", "totalTestCount": 7 + failed}
        | {"passedTests": 5, "skippedTests": 2, "failedTests": failed, "expectedFailures": 0}
        | {"testFailures": [failure] * failed, "devicesAndConfigurations": [{"device": DEVICE}]}
    )
    assert (reply["succeeded"], reply["device"]) == (not failed, "iPhone 17 26.5")
    assert (reply["counts"]["passed"], reply["counts"]["skipped"]) == (5, 2)
    failures = [(test["name"], test["message"]) for test in reply.get("failed_tests", [])]
    assert failures == [("moor()", "adrift")] * failed


@pytest.mark.parametrize(
    "message",
    [
        node("Failure Message", "Quay.swift:9: adrift"),
        node("Failure Message", "adrift")
        | {"sourceLocation": {"filePath": "Quay.swift", "lineNumber": 9}},
    ],
)
def test_a_tree_of_tests_with_a_retry_and_a_skip(explain, message):
    first = node("Repetition", "First Run", "Failed", message)
    cases = [
        node("Test Case", "sail()", "Passed", first, node("Repetition", "Retry 1", "Passed")),
        node("Test Case", "moor()", "Failed", first),
        node("Test Case", "tow()", "Skipped", node("Failure Message", "Test skipped", "Skipped")),
    ]
    bundle = node("Unit test bundle", "FerryTests", "Failed", *cases)
    reply = explain({"devices": [DEVICE], "testNodes": [node("Test Plan", "F", "Failed", bundle)]})
    assert [reply["counts"][key] for key in ("passed", "failed", "skipped")] == [1, 1, 1]
    [test] = reply["failed_tests"]
    assert (test["name"], test["message"]) == ("moor()", "adrift")
    assert (test["file"], test["line"], reply["succeeded"]) == ("Quay.swift", 9, False)


def test_a_log_of_xctest_and_swift_testing(explain):
    reply = explain(TEST_LOG)
    places = [(test["file"], test["line"]) for test in reply["failed_tests"]]
    assert places == [("SkyTests.swift", 8), ("SnowTests.swift", 4)]
    assert (reply["succeeded"], reply["counts"]["passed"]) == (False, 1)


def printed(document):
    return f"[MT] a notice\n{{ platform:iOS }}\n{json.dumps(document, indent=2)}\n"


def test_xcodebuilds_answers_follow_its_notices():
    listed = {"name": "Ferry", "schemes": ["Ferry", "Pods-Ferry"]}
    workspace = answer_in(printed({"workspace": listed}), parse_listing)
    assert vars(workspace) == listed | {"targets": [], "configurations": []}
    listed |= {"targets": ["Ferry"], "configurations": ["Debug", "Release"]}
    assert vars(answer_in(printed({"project": listed}), parse_listing)) == listed
    sdks = [{"canonicalName": "iphoneos26.5", "platform": "iphoneos"}]
    assert answer_in(printed(sdks), parse_sdks) == ["iphoneos26.5"]
    row = {"action": "build", "target": "Ferry", "buildSettings": {"WRAPPER_NAME": "Ferry.app"}}
    [target] = answer_in(printed([row]), parse_settings)
    assert (target.target, target.values) == ("Ferry", {"WRAPPER_NAME": "Ferry.app"})


def test_a_workspace_with_nested_groups(project):
    workspace = project / "Ferry.xcworkspace"
    workspace.mkdir()
    (workspace / "contents.xcworkspacedata").write_text(
        """<?xml version="1.0" encoding="UTF-8"?>
        <Workspace version = "1.0">
           <Group location = "group:Apps" name = "Apps">
              <FileRef location = "group:Ferry.xcodeproj"></FileRef>
              <FileRef location = "group:../Tides"></FileRef>
              <FileRef location = "container:Pods/Pods.xcodeproj"></FileRef>
           </Group>
           <FileRef location = "developer:Library/Frameworks/XCTest.framework"></FileRef>
        </Workspace>"""
    )
    members = ["Apps/Ferry.xcodeproj", "Tides", "Pods/Pods.xcodeproj"]
    assert workspace_members(workspace) == [project / member for member in members]


def test_a_podfile_lock(project):
    (project / "Podfile.lock").write_text(LOCK_FILE)
    lock = read_lockfile(project / "Podfile.lock")
    assert (lock.pods, lock.cocoapods) == ({"Rain": "1.10", "Cloud": "2.0.1"}, "1.16.2")
    assert lock.external_sources == {"Rain": {":path": "Rain"}}


def test_a_core_data_model(agent, project):
    folder = project / "Model.xcdatamodeld/Model.xcdatamodel"
    folder.mkdir(parents=True)
    (folder / "contents").write_text(
        """<?xml version="1.0" encoding="UTF-8" standalone="yes"?>
        <model type="com.apple.IDECoreDataModeler.DataModel" documentVersion="1.0">
          <entity name="Ferry" parentEntity="Ship" syncable="YES">
            <attribute name="name" attributeType="String"/>
            <relationship name="stops" optional="YES" toMany="YES" destinationEntity="Port"/>
          </entity>
          <elements><element name="Ferry" positionX="0" positionY="0"/></elements>
        </model>"""
    )
    [ferry] = agent.ok("inspect", what="data_model")["entities"]
    assert (ferry["name"], ferry["parent"]) == ("Ferry", "Ship")
    assert ferry["attributes"] == {"name": "String"}
    assert ferry["relationships"] == {"stops": {"destination": "Port", "to_many": True}}
