import json

import pytest

from amplifier_module_tool_device_debugger.tools.xcode import xcodebuild
from amplifier_module_tool_device_debugger.tools.xcode.build_log import BuildLog
from support.needs import corpus_cases


def has(items, expected):
    """Whether some item has every fact of a corpus expectation."""

    def holds(item, key, value):
        if key in ("message_contains", "detail_contains", "comment"):
            return value in item.get("message", "")
        if key == "file":
            return f"/{item.get('file')}".endswith(f"/{value}")
        return item.get("name" if key == "identifier" else key) == value

    return any(all(holds(item, *fact) for fact in expected.items()) for item in items)


@pytest.mark.parametrize(
    ("path", "entry"), corpus_cases("xcodebuild", lambda entry: entry["file"].endswith(".log"))
)
def test_real_logs(agent, path, entry):
    reply = agent.ok("explain", path=str(path), limit=500, max_bytes=500_000)
    log = BuildLog()
    log.feed(path.read_bytes())
    report = log.finish()
    counts, errors = reply["counts"], reply.get("errors", [])
    variants = {row.get("variant") for row in report.destinations}
    # The link failure is also reported by its heading and by the driver.
    extra_errors = 2 if reply.get("cause") == "link" else 0
    expect = dict(entry["expect"])
    assert len(errors) == len(expect["errors"]) + extra_errors
    assert len(reply.get("failed_tests", [])) == len(expect.get("failed_tests", []))
    assert ("remedy" in reply) == (not expect["succeeded"])
    for key, field in (("errors",) * 2, ("failed_tests",) * 2, ("warnings_include", "warnings")):
        for item in expect.pop(key, []):
            assert has(reply[field], item), item
    if "xctest_tests" in expect:
        assert counts["tests"] == expect.pop("xctest_tests") + expect.pop("swift_testing_tests")
    assert variants >= set(expect.pop("variants_include", []))
    observed = reply | {
        "final_banner": report.banner,
        "failed_script_phase": reply.get("script_phase"),
        "passed_tests": counts.get("passed"),
        "distinct_passed_tests": counts.get("passed"),
        "passed_test_lines": log.tests.passed_lines,
        "requested_destination": report.requested_destination,
        "available_destinations": report.destinations,
        "available_destination_count": len(report.destinations),
    }
    assert {key: observed[key] for key in expect} == expect


@pytest.mark.parametrize(
    ("path", "entry"), corpus_cases("xcodebuild", lambda entry: entry["file"].endswith(".json"))
)
def test_real_answers(path, entry):
    expect = entry["expect"]
    printed = f"[MT] a notice\n{{ platform:iOS }}\n{path.read_text()}\nmore"
    [document] = xcodebuild.json_documents(printed)
    if "schemes" in expect:
        listing = vars(xcodebuild.parse_listing(document))
        assert listing == {key: expect.get(key, []) for key in listing}
    elif "canonical_names" in expect:
        assert xcodebuild.parse_sdks(document) == expect["canonical_names"]
    else:
        targets = xcodebuild.parse_settings(document)
        assert [target.target for target in targets] == expect["targets"]
        assert expect["settings"].items() <= targets[0].values.items()


@pytest.mark.parametrize(("path", "entry"), corpus_cases("xcresult"))
def test_real_results(agent, path, entry):
    expect = entry["expect"]
    reply = agent.ok("explain", path=str(path), limit=100, max_bytes=100_000)
    counts = reply["counts"]
    assert reply["succeeded"] == expect["succeeded"]
    for field in ("errors", "failed_tests"):
        assert len(reply.get(field, [])) == len(expect.get(field, []))
        assert all(has(reply[field], item) for item in expect.get(field, []))
    if "device" in expect:
        assert reply["device"] == f"{expect['device']} {expect['os_version']}"
    names = {"total": "tests", "test_cases": "tests", "error_count_field": "errors"}
    names |= {"warning_count": "warnings", "expected_failures": "expected_failures"}
    names |= {name: name for name in ("passed", "failed", "skipped")}
    stated = expect | {name.lower(): n for name, n in expect.get("by_result", {}).items()}
    for key in names.keys() & stated.keys():
        assert counts.get(names[key], 0) == stated[key], key


@pytest.mark.parametrize(
    ("path", "entry"), corpus_cases("xcodebuild", lambda entry: "success-large" in entry["file"])
)
def test_a_huge_log_gives_a_small_reply(agent, path, entry):
    reply = agent.ok("explain", path=str(path))
    assert len(reply["warnings"]) == 5
    assert len(json.dumps(reply)) <= 1200
