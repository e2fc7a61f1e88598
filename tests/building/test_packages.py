"""What needs no real swift: a package's saved logs, which project is meant, and iOS packages."""

import pytest

from support.swift import write_package
from support.xcode_project import XcodeProject

BUILT = "Building for debugging...\n[3/4] Linking shop\nBuild complete! (1.20s)\n"
BEGUN = f"""{BUILT}Test Suite 'All tests' started at 2026-01-05 09:00:00.000
Test Case 'Sums.testOne' started at 2026-01-05 09:00:00.000
"""
PASSED = f"""{BEGUN}Test Case 'Sums.testOne' passed (0.001 seconds)
Test Suite 'All tests' passed at 2026-01-05 09:00:00.002
"""
MODERN = "◇ Test run started.\n◇ Test two() started.\n✔ Test two() passed after 0.001 seconds.\n"
ENDED = "✔ Test run with 1 test passed after 0.001 seconds.\n"
BROKEN = """Building for debugging...
error: emit-module command failed with exit code 1 (use -v to see invocation)
/ci/shop/Sources/Kit/Kit.swift:2:9: error: cannot find type 'Money' in scope
2 | var x: Money
  |        `- error: cannot find type 'Money' in scope
"""
LIBRARIES = 'products: [.library(name: "Kit", targets: []), .library(name: "More", targets: [])],'


def explained(agent, text, encoding="utf-8"):
    (agent.project / "swift.log").write_bytes(text.encode(encoding))
    return agent.ok("explain", path="swift.log")


@pytest.mark.parametrize(
    ("text", "succeeded", "passed"),
    [
        (BUILT, True, None),
        ("Building for debugging...\n[3/4] Linking shop\n", None, None),
        (BUILT + "Building for production...\n", None, None),
        (PASSED, True, 1),
        (PASSED + MODERN + ENDED, True, 2),
        (PASSED + MODERN, None, 2),
        (BEGUN, None, 0),
        (BEGUN + MODERN + ENDED, False, 1),
        (BEGUN + "error: Exited with unexpected signal code 11\n", False, 0),
        (BUILT + "[1/2] Testing KitTests.Sums/testOne\n", None, 1),
        ("warning: No matching test cases were run\n◇ Test run started.\n" + ENDED, False, 0),
        (BROKEN + BUILT, False, None),
    ],
)
def test_a_saved_log_succeeds_only_if_all_that_began_ended_well(agent, text, succeeded, passed):
    reply = explained(agent, text)
    assert (reply.get("succeeded"), reply["counts"].get("passed")) == (succeeded, passed)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_real_error_leads(agent, encoding):
    reply = explained(agent, BROKEN.replace("\n", "\r\n"), encoding)
    assert "1 error (compile): Kit.swift:2: cannot find type 'Money'" in reply["summary"]
    assert (reply["root"], reply["errors"][0]["file"]) == ("/ci/shop", "Sources/Kit/Kit.swift")


def test_a_crashed_test_has_the_line_of_the_thread_that_crashed(agent):
    stacks = """Thread 0:
0  0x0000000000001000 wait() + 1 in Tests.xctest at /ci/shop/Sources/Kit/Other.swift:2:1
Thread 3 crashed:
 0 [inlined] 0x0000000000002000 Swift runtime failure: arithmetic overflow in T at //<generated>
 1           0x0000000000002000 sum() + 9 in Tests.xctest at /ci/shop/Sources/Kit/Kit.swift:7:5
error: Exited with unexpected signal code 4
"""
    [test] = explained(agent, BEGUN + stacks)["failed_tests"]
    assert (test["file"], test["line"], test["crashed"]) == ("Sources/Kit/Kit.swift", 7, True)
    assert test["message"] == "Swift runtime failure: arithmetic overflow"


def test_progress_on_a_terminal_does_not_hide_an_error(agent):
    text = BROKEN.replace("\n/ci", "\n\x1b[2K[2/5] Compiling Kit Kit.swift\x1b[2K/ci")
    assert explained(agent, text)["errors"][0]["line"] == 2


def test_without_swift_the_error_says_so(agent, project):
    write_package(project, '.executableTarget(name: "shop")', {})
    for operation in ("verify", "build", "test", "changes"):
        assert "swift is not on PATH" in agent.fails("missing_tool", operation)["summary"]
    agent.ok("launch", program="true")


def test_a_local_package_is_meant_only_from_its_own_folder(agent, xcode, simulator):
    write_package(xcode.root / "Kit", '.target(name: "Kit")', {"Sources/Kit/Kit.swift": ""})
    agent.fails("missing_tool", "build", project="Kit")
    assert agent.ok("build", project="Kit/Sources")["build"]["scheme"] == "Weather"
    assert agent.ok("launch", project="Kit", ready="ready")["target"] == simulator.udid
    agent.fails("invalid_input", "build", product="Kit")


def test_a_package_that_needs_uikit_is_tested_on_a_simulator(agent, project, stand_ins, simulator):
    XcodeProject(project.parent / "elsewhere", stand_ins, in_git=False)  # installs the stand-ins
    files = {
        "Sources/Kit/Kit.swift": "#if canImport(UIKit)\nimport UIKit\n#endif\n",
        "Sources/KitTests/Sums.swift": "def testOne(): pass\ndef testTwo(): assert False\n",
    }
    write_package(project, '.target(name: "Kit")', files, before=LIBRARIES)
    assert "swift is not" in agent.fails("missing_tool", "test")["summary"]

    (project / "Sources/Kit/Kit.swift").write_text("")
    (project / "Sources/More").mkdir()
    (project / "Sources/More/View.swift").write_text("@preconcurrency import UIKit\n")
    assert agent.ok("test", only_testing="KitTests/Sums/testOne")["counts"]["passed"] == 1
    [argv] = [argv for argv in stand_ins.calls("xcodebuild") if "test" in argv]
    assert argv[:4] == ["-workspace", str(project), "-scheme", "Shop-Package"]
    assert f"platform=iOS Simulator,id={simulator.udid}" in argv
    agent.fails("unsupported", "launch", target=simulator.udid)
