import json
import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from amplifier_module_tool_device_debugger.tools.xcode.build_log import BuildLog

FAILED = """Command line invocation:
SwiftCompile normal arm64 /ci/my\\ app/Café.swift (in target 'App' from project 'App')
    cd /ci/my\\ app
/ci/my app/Café.swift:3:9: warning: 'fetch(error:)' is deprecated: error: use load
    func fetch(_ url: URL, error: Error) {
/ci/my app/Café.swift:12:5: error: cannot find 'total' in scope
11 | func sum() {
12 |     total += 1
   |     `- error: cannot find 'total' in scope
13 | }
/ci/my app/Café.swift:12:5: error: cannot find 'total' in scope
** BUILD FAILED **
"""
CASE = "Test Case '-[AppTests.Cart testTotal]' {}.\n"


@pytest.fixture
def explain(agent, project):
    def explain(text, **parameters):
        (project / "saved").write_bytes(text.encode() if isinstance(text, str) else text)
        return agent("explain", path="saved", **parameters)

    return explain


def each_line(template):
    return "".join(template.format(line) for line in FAILED.splitlines())


def test_a_log_from_another_machine(explain):
    reply = explain(FAILED)
    assert (reply["ok"], reply["succeeded"], reply["root"]) == (True, False, "/ci/my app")
    assert reply["errors"] == [
        {
            "file": "Café.swift",
            "line": 12,
            "column": 5,
            "message": "cannot find 'total' in scope",
            "source": "total += 1",
        }
    ]
    assert reply["counts"] == {"errors": 1, "warnings": 1}


@pytest.mark.parametrize(
    "saved",
    [
        FAILED.encode("utf-8-sig"),
        FAILED.replace("\n", "\r\n").encode("utf-16"),
        FAILED.encode("utf-16-be"),
        FAILED.encode("cp1252"),
        FAILED.replace("\n", "\r"),
        FAILED.rstrip(),
        each_line("\x1b[1;31m{}\x1b[0m\n"),
        each_line("2026-03-01T10:20:30.1234567Z {}\n"),
        each_line("build\tRun xcodebuild\t2026-03-01T10:20:30.1234567Z {}\n"),
        each_line("[2026-03-01T10:20:30.123Z] {}\n"),
        each_line("[10:20:30]: ▸ {}\n"),
    ],
    ids=lambda saved: "",
)
def test_however_it_was_saved_it_reads_the_same(explain, saved):
    assert explain(saved) == explain(FAILED)


@given(st.integers(4, 200))
def test_a_live_log_reads_the_same_however_it_is_cut(size):
    data = FAILED.replace("\n", "\r\n").encode()
    whole, pieces = BuildLog(), BuildLog()
    whole.feed(data)
    for start in range(0, len(data), size):
        pieces.feed(data[start : start + size])
    assert pieces.finish() == whole.finish()


@pytest.mark.parametrize(
    ("text", "succeeded", "cause"),
    [
        ("Command line invocation:\n", None, None),
        ("** CLEAN SUCCEEDED **\nLd App (in target 'App' from project 'App')\n", None, None),
        ("** BUILD SUCCEEDED **\n" + CASE.format("started"), None, None),
        ("** BUILD INTERRUPTED **\n", None, "interrupted"),
        ("/a/B.swift:1:1: error: no\n** BUILD INTERRUPTED **\n", False, "compile"),
        ("** BUILD FAILED **\n** BUILD SUCCEEDED **\n", False, "unknown"),
        ("error: a script's complaint\n** BUILD SUCCEEDED **\n", True, None),
        ("** TEST SUCCEEDED **\n", False, "no-tests"),
        ("** TEST BUILD SUCCEEDED **\n", True, None),
        (CASE.format("skipped") + "** TEST SUCCEEDED **\n", False, "no-tests"),
        (CASE.format("failed") + CASE.format("passed") + "** TEST SUCCEEDED **\n", True, None),
        (CASE.format("started") + "error: the app's own\n" + CASE.format("passed"), None, None),
        (CASE.format("started") + "** BUILD SUCCEEDED **\n" + CASE.format("failed"), False, "test"),
        ("/a/B.swift:1:1: error: no member 'requires a development team'\n", False, "compile"),
        ("❌ /a/B.swift:1:1: cannot find 'x' in scope\n", False, "compile"),
        (
            "No certificate matching 'Apple Development' for 'App' in the keychain\n",
            False,
            "signing",
        ),
        ("error: iOS 26.5 is not installed. Download it first.\n", False, "destination"),
        ("Testing failed:\n\tTest target AppTests encountered an error\n", False, "test-runner"),
        ("error: The sandbox is not in sync with the Podfile.lock.\n", False, "pods"),
        ("error: unable to attach DB: error: accessing it: database is locked\n", False, "locked"),
    ],
)
def test_verdicts(explain, text, succeeded, cause):
    reply = explain(text)
    assert (reply["ok"], reply.get("succeeded"), reply.get("cause")) == (True, succeeded, cause)


def test_a_missing_destination_is_named(explain):
    reply = explain(
        "xcodebuild: error: Unable to find a device matching the provided destination specifier:\n"
        "\t\t{ platform:iOS Simulator, name:iPhone 99 }\n"
    )
    assert reply["summary"].endswith("specifier: platform=iOS Simulator, name=iPhone 99.")


def test_symbols_are_named(explain):
    reply = explain(
        "duplicate symbol '_OBJC_CLASS_$_Cart' in:\n    /a/One.o\n    /a/Two.o\n"
        "ld: Undefined symbols:\n  App.Cart.total() -> Swift.Int, referenced from:\n      main\n"
        "clang: error: linker command failed with exit code 1\n"
    )
    assert reply["duplicate_symbols"] == ["_OBJC_CLASS_$_Cart"]
    assert (reply["cause"], reply["undefined_symbols"]) == (
        "link",
        ["App.Cart.total() -> Swift.Int"],
    )


def test_a_crash_among_concurrent_tests_is_pinned_on_none_of_them(explain):
    reply = explain("◇ Test a() started.\n◇ Test b() started.\nA/B.swift:4: Fatal error: nil\n")
    [failure] = reply["failed_tests"]
    assert (failure["name"], failure["crashed"], failure["line"]) == ("one of: a, b", True, 4)


def test_what_is_cut_can_be_read(agent, explain):
    reply = explain("".join(f"/a/B.swift:{n}:1: error: number {n}\n" for n in range(1, 501)))
    assert (len(reply["errors"]), reply["counts"]["errors"]) == (10, 500)
    assert agent.ok("details", id=reply["details"], grep="number 499")["lines"]


def test_a_long_log_gives_a_small_reply(explain):
    noise = "".join(f"CompileC /a/{n}.o /a/{n}.c normal arm64\n    cd /a\n" for n in range(5000))
    reply = explain(noise + FAILED)
    assert len(reply["errors"]) == 1 and len(json.dumps(reply)) <= 1200


def test_a_test_with_no_result_is_counted_and_withholds_success(explain):
    nodes = [{"nodeType": "Test Case", "result": result} for result in ("Passed", "unknown")]
    reply = explain(f"```json\n{json.dumps({'testNodes': nodes})}\n```\n")
    assert "succeeded" not in reply
    assert (reply["counts"]["tests"], reply["counts"]["unfinished"]) == (2, 1)


def test_a_summary_of_no_tests_is_a_failure(explain):
    reply = explain(json.dumps({"result": "unknown", "totalTestCount": 0}))
    assert (reply["succeeded"], reply["cause"]) == (False, "no-tests")


@pytest.mark.parametrize(
    ("content", "said"),
    [
        ("", "empty"),
        ("Dear diary\n", "not a kind of file"),
        ("[x] buy milk\n❌ call home\n⚠️ mind the gap\n", "not a kind of file"),
        (bytes(range(256)) * 20, "not a kind of file"),
        (b"\x1f\x8b\x08", "compressed"),
        ('{"testNodes": [', "not complete JSON"),
        ('{"testNodes": [3]}', "another shape"),
    ],
    ids=lambda value: "",
)
def test_other_files_are_refused_by_name(explain, content, said):
    reply = explain(content)
    assert reply["error"]["code"] == "invalid_input" and said in reply["summary"]


def test_paths_that_cannot_be_read(agent, project, monkeypatch):
    os.mkfifo(project / "pipe")
    (project / "Run.xcresult").mkdir()
    monkeypatch.setenv("PATH", str(project))
    agent.fails("not_found", "explain", path="nothing.log")
    agent.fails("invalid_input", "explain", path="pipe")
    agent.fails("missing_tool", "explain", path="Run.xcresult")
