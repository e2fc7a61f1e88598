from pathlib import Path

import pytest

SUITE = """
def testAdds():
    assert os.environ.get("STAGE", "local") == "local", os.environ["STAGE"]

def testFails():
    assert False, "two and two"

def testCrashes():
    raise ValueError("found nil")
"""
ADDS = "WeatherTests/Sums/testAdds"


@pytest.fixture(autouse=True)
def suite(xcode, simulator):
    xcode.write("WeatherTests/Sums.swift", SUITE)


def test_failures_and_crashes_are_named_whatever_stderr_says(agent):
    """The stand-in warns about its destination, and stalls if diagnostics are collected."""
    reply = agent.fails("tests_failed", "test", timeout_s=60)
    assert (reply["cause"], reply["counts"]["passed"], reply["counts"]["failed"]) == ("test", 1, 2)
    assert "errors" not in reply and "notes" not in reply
    place = {"bundle": "WeatherTests", "file": "WeatherTests/Sums.swift"}
    assert reply["failed_tests"] == [
        place
        | {"name": "Sums/testFails()", "line": 6, "message": "XCTAssertTrue failed - two and two"},
        place
        | {
            "name": "Sums/testCrashes()",
            "line": 9,
            "message": "Fatal error: found nil",
            "crashed": True,
        },
    ]
    explained = agent.ok("explain", path=reply["result_bundle"])
    assert (explained["succeeded"], explained["counts"]) == (False, reply["counts"])


def test_filters_plans_and_variables_reach_the_run(agent):
    assert agent.ok("test", only_testing=ADDS, test_plan="Unit")["counts"]["tests"] == 1
    others = ["WeatherTests/Sums/testFails", "WeatherTests/Sums/testCrashes"]
    reply = agent.fails("tests_failed", "test", skip_testing=others, env={"STAGE": "s3cret-stage"})
    assert [test["message"] for test in reply["failed_tests"]] == [
        "XCTAssertTrue failed - <env:STAGE>"
    ]
    assert agent.fails("build_failed", "test", test_plan="Nightly")["cause"] == "scheme"


def test_a_filter_that_matches_nothing_is_a_failure(agent):
    reply = agent.fails("tests_failed", "test", only_testing="WeatherTests/Typo")
    assert (reply["succeeded"], reply["cause"]) == (False, "no-tests")


def test_a_compile_error_is_a_failed_build_not_a_failed_test(agent, xcode):
    xcode.edit('#error("not yet")')
    reply = agent.fails("build_failed", "test")
    assert [error["message"] for error in reply["errors"]] == ["not yet"]


def test_the_log_serves_when_the_bundle_cannot_be_read(agent, stand_ins):
    (stand_ins.root / "installed/xcresulttool").unlink()
    reply = agent.ok("test", only_testing=[ADDS])
    assert reply["counts"]["passed"] == 1 and "from the log" in reply["notes"][0]


def test_one_of_several_simulators_is_never_picked(agent, xcode, simulators):
    other = simulators.add("iPad")
    agent.fails("ambiguous", "test")
    agent.ok("test", target="iPad", only_testing=ADDS)
    assert f"platform=iOS Simulator,id={other.udid}" in xcode.runs("test")[0]


def test_inspect_lists_the_tests(agent):
    assert agent.ok("inspect", what="tests", query="adds")["tests"] == [f"{ADDS}()"]


def test_the_summary_serves_when_the_tree_has_another_layout(agent):
    bundle = agent.ok("test", only_testing=[ADDS])["result_bundle"]
    Path(bundle, "tests.json").write_text('{"nodes": []}')
    assert agent.ok("explain", path=bundle)["counts"]["passed"] == 1
