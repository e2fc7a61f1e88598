"""Swift packages, with the real swift. Builds are slow, so each test follows one package far."""

import subprocess

import pytest

from support.agent import texts
from support.swift import count_swift_runs, write_package
from support.xcode_project import git

KIT = """public func price(of item: String) -> Int {
    let prices = ["tea": 3]
    return prices[item]!
}
"""
CHECKS = """import XCTest
import Kit
final class PriceTests: XCTestCase {
    func testTea() { XCTAssertEqual(price(of: "tea"), 3) }
    func testTeaTwice() { XCTAssertEqual(price(of: "tea") * 2, 7) }
    func testVariable() { XCTAssertEqual(ProcessInfo.processInfo.environment["SHOP"], "open") }
}
final class Endings: XCTestCase {
    func testExit() { exit(0) }
    func testMilk() { _ = price(of: "milk") }
}
"""
MODERN = """import Testing
import Kit
@Test func cheap() { #expect(price(of: "tea") < 5) }
@Suite struct Totals {
    @Test func dear() { #expect(price(of: "tea") > 5) }
}
@Test func overflows() { var total = Int.max; total += price(of: "tea") }
"""


@pytest.fixture
def swift_runs(tmp_path, monkeypatch):
    return count_swift_runs(tmp_path, monkeypatch.setenv)


def test_verify_builds_only_when_something_changed(agent, project, swift_runs):
    targets = '.executableTarget(name: "shop")'
    write_package(project, targets, {"Sources/shop/main.swift": 'print("open"); _ = readLine()'})
    main = project / "Sources/shop/main.swift"
    first = agent.ok("verify", ready="open", settle_s=0)
    assert first["verdict"] == "passed" and first["app"]["rebuilt"] and swift_runs()

    again = agent.ok("launch", ready="open")
    assert again["app"] == first["app"] | {"rebuilt": False}
    assert not agent.ok("changes")["needs_build"] and not agent.ok("build")["build"]["rebuilt"]
    assert swift_runs() == 0

    main.write_text('print("open")\nlet count: Int = "three"\nimport Missing')
    assert agent.ok("changes")["files"] == ["Sources/shop/main.swift"]
    broken = agent.fails("build_failed", "restart")
    assert "main.swift:3: no such module 'Missing'" in broken["summary"]
    assert [error["source"] for error in broken["errors"]] == ["import Missing"]

    main.write_text('print("open late"); _ = readLine()')
    assert texts(agent.ok("restart")) == ["open late"]

    agent.ok("clean")
    assert agent.ok("changes")["needs_build"] and not (project / ".build/debug/shop").exists()


def test_products_and_a_dependency_outside_the_repository(agent, project, swift_runs):
    word = project.parent / "words/Sources/Words/Word.swift"
    write_package(
        project.parent / "words",
        '.target(name: "Words")',
        {word: 'public let word = "one"'},
        before='products: [.library(name: "Words", targets: ["Words"])],',
        name="Words",
    )
    uses = '[.product(name: "Words", package: "words")]'
    write_package(
        project,
        f'.executableTarget(name: "api", dependencies: {uses}), .executableTarget(name: "worker")',
        {
            "Sources/api/main.swift": 'import Words\nprint("api", word)',
            "Sources/worker/main.swift": '@_silgen_name("absent") func absent()\nabsent()',
        },
        before='dependencies: [.package(path: "../words")],',
    )
    git(project, "init", "-q")
    assert sorted(agent.fails("ambiguous", "launch")["candidates"]) == ["api", "worker"]
    assert "Did you mean api?" in agent.fails("not_found", "launch", product="apo")["error"]["hint"]
    assert {"name": "api", "type": "executable"} in agent.ok("inspect")["products"]

    assert texts(agent.ok("launch", product="api", ready="api")) == ["api one"]
    unlinked = agent.fails("build_failed", "build", product="worker")
    assert unlinked["cause"] == "link" and "absent" in str(unlinked["undefined_symbols"])
    swift_runs()
    agent.configure(product="api")
    assert not agent.ok("launch")["app"]["rebuilt"] and swift_runs() == 0

    word.write_text('public let word = "two"')
    assert texts(agent.ok("launch", ready="api")) == ["api two"]


def test_a_broken_manifest_is_a_failed_build(agent, project):
    write_package(project, "nonsense", {})
    reply = agent.fails("build_failed", "launch")
    assert reply["cause"] == "manifest"
    assert [(error["file"], error["line"]) for error in reply["errors"]] == [("Package.swift", 3)]

    write_package(project, '.target(name: "Kit")', {"Sources/Kit/Kit.swift": KIT})
    assert "no executable" in agent.fails("not_found", "launch")["summary"]
    assert agent.fails("tests_failed", "test")["cause"] == "no-tests"
    agent.fails("invalid_input", "build", build_args=["--show-bin-path"])
    agent.fails("not_found", "build", configuration="Staging")


def test_both_kinds_of_test(agent, project):
    files = {
        "Sources/Kit/Kit.swift": KIT,
        "Tests/KitTests/Checks.swift": CHECKS,
        "Tests/KitTests/Modern.swift": MODERN,
    }
    targets = '.target(name: "Kit"), .testTarget(name: "KitTests", dependencies: ["Kit"])'
    write_package(project, targets, files)

    def failures(**parameters):
        reply = agent.fails("tests_failed", "test", **parameters)
        return [
            (test["name"], test.get("file"), test.get("line")) for test in reply["failed_tests"]
        ]

    job = agent.fails("timeout", "test", only_testing="KitTests/PriceTests/testTea", timeout_s=0.1)
    assert agent.ok("wait", job=job["job"], timeout_s=200)["counts"]["tests"] == 1

    names = agent.ok("inspect", what="tests")["tests"]
    assert {"KitTests.PriceTests/testTea", "KitTests.Totals/dear()"} < set(names)
    wanted = ["KitTests.cheap()", "PriceTests.testVariable"]
    assert agent.ok("test", only_testing=wanted, env={"SHOP": "open"})["counts"]["passed"] == 2
    assert failures(skip_testing=["Endings", "overflows", "testVariable"]) == [
        ("PriceTests.testTeaTwice", "Tests/KitTests/Checks.swift", 5),
        ("dear", "Tests/KitTests/Modern.swift", 5),
    ]
    assert failures(only_testing="testMilk") == [("Endings.testMilk", "Sources/Kit/Kit.swift", 3)]
    assert failures(only_testing="overflows") == [("overflows", "Tests/KitTests/Modern.swift", 7)]
    # swift itself exits 0 for both of these.
    assert failures(only_testing=["testExit", "cheap"]) == [("Endings.testExit", None, None)]
    assert agent.fails("tests_failed", "test", only_testing="Modern")["cause"] == "no-tests"

    with (project / "saved.log").open("w") as log:
        argv = ["swift", "test", "--skip-build", "--parallel", "--filter", "testTea$|cheap"]
        subprocess.run(argv, cwd=project, stdout=log, stderr=log, check=True)
    saved = agent.ok("explain", path="saved.log")
    assert saved["succeeded"] and saved["counts"]["passed"] == 2
