"""Logs that went through xcbeautify, xcpretty or Flutter."""

import pytest

STEP = "PhaseScriptExecution Lint (in target 'App' from project 'App')\n"
PASS = "    ✓ testAdds (0.002 seconds)\n"


@pytest.fixture
def explain(agent, project):
    def explain(text):
        (project / "saved").write_text(text)
        return agent.ok("explain", path="saved")

    return explain


@pytest.mark.parametrize(
    ("text", "succeeded", "cause"),
    [
        ("[App] Linking App\nBuild Succeeded\n", True, None),
        (f"{PASS}▸ Test Succeeded\n", True, None),
        (f"▸ Build Succeeded\n{PASS}", None, None),
        ("Test Succeeded\n", False, "no-tests"),
        ("Build Succeeded\n❌  ld: framework not found Maps\n", False, "link"),
        ("❌ error: No profiles for 'org.a' were found\n", False, "signing"),
        ("::error file=/a/B.swift,line=3,col=9::cannot find 'x' in scope\n", False, "compile"),
        ("Error (Xcode): 2 duplicate symbols\n", False, "link"),
        ("Test Suite 'All tests' failed at 2026-01-01 10:00:00.000.\n", False, "unknown"),
        # In xcodebuild's own output, such marks are a script's.
        (f"{STEP}Build Succeeded\n", None, None),
        (f"{STEP}✖ lint, 3 problems\n** BUILD SUCCEEDED **\n", True, None),
    ],
)
def test_verdicts(explain, text, succeeded, cause):
    reply = explain(text)
    assert (reply.get("succeeded"), reply.get("cause")) == (succeeded, cause)


def test_failed_tests_are_named(explain):
    reply = explain(
        f"{PASS}{PASS}    ✗ testTotal, XCTAssertTrue failed\n"
        "    ⚠️  Test sums() recorded an issue at Cart.swift:17:9: Expectation failed\n"
        "    ✖ sums() (0.001 seconds) 1 issue(s)\n"
        "    ✖ [Cart] testTax on 'Clone 1 of iPhone 17' (0.2 seconds)\n"
    )
    assert reply["counts"]["passed"] == 2
    assert reply["failed_tests"] == [
        {"name": "testTotal", "message": "XCTAssertTrue failed"},
        {"name": "sums", "file": "Cart.swift", "line": 17, "message": "Expectation failed"},
        {"name": "Cart.testTax"},
    ]


def test_symbols_are_named(explain):
    reply = explain(
        "❌  Undefined symbols for architecture arm64\n> Symbol: _total\n> Referenced from: x\n"
        "❌  duplicate symbol _tax in\n> One.o\n> Two.o\n"
    )
    assert (reply["undefined_symbols"], reply["duplicate_symbols"]) == (["_total"], ["_tax"])
