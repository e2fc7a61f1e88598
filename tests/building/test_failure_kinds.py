"""Other shapes of the failures in saved/: each kind must be read, not only its sample."""

import json

import pytest

DERIVED = "/Users/dev/Library/Developer/Xcode/DerivedData/App-abcdefgh/Build/Intermediates.noindex"
STEP = "{} (in target 'App' from project 'App')\n    cd /src/app\n"
COMPILE = STEP.format("SwiftCompile normal arm64 /src/app/A.swift")
FAILED = "** BUILD FAILED **\n"
CASE = "Test Case '-[AppTests.Cart testTotal]' {}.\n"
ASSERTION = "/src/app/T.swift:4: error: -[AppTests.Cart testTotal] : {}\n"
FRAMES = "".join(f"    at step{n} (/src/app/node_modules/tool/index.js:{n}:1)\n" for n in range(40))
ADVICE = (
    "* Try:\n> Run with --stacktrace option.\n> Get more help at the site.\nBUILD FAILED in 4s\n"
)
GRADLE = (
    "FAILURE: Build failed with an exception.\n* What went wrong:\nExecution failed for ':a'.\n"
)


@pytest.fixture
def explain(agent, project):
    def explain(text, **parameters):
        (project / "saved").write_text(text)
        return agent.ok("explain", path="saved", **parameters)

    return explain


def script(printed):
    return (
        STEP.format(f"PhaseScriptExecution Bundle {DERIVED}/Script-1.sh")
        + f"    export TOKEN\\=error\n    /bin/sh -c {DERIVED}/Script-1.sh\n"
        + "".join(f"step {n} is done\n" for n in range(30))
        + printed
        + "Command PhaseScriptExecution failed with a nonzero exit code\n"
    )


@pytest.mark.parametrize(
    ("printed", "said"),
    [
        (
            f"e: file:///src/a/Cart.kt:12:5 Unresolved reference 'x'.\n{GRADLE}> See log\n{ADVICE}",
            "Cart.kt:12: Unresolved reference 'x'",
        ),
        ("e: /src/a/Cart.kt: (12, 5): Type mismatch\n", "Cart.kt:12: Type mismatch"),
        (f"{GRADLE}> Could not resolve org.a:b:1.\n{ADVICE}", ": Could not resolve org.a:b:1"),
        (
            "lib/main.dart:9:3: Error: Undefined name 'x'.\nTarget kernel_snapshot failed\n",
            "main.dart:9: Undefined name 'x'",
        ),
        (
            "error SyntaxError: /src/app/App.tsx: Unexpected token (7:2)\n",
            "App.tsx:7: Unexpected token",
        ),
        ("src/a.ts(3,4): error TS2304: Cannot find name 'x'.\n", "a.ts:3: TS2304"),
        (f"{DERIVED}/main.jsbundle:80:4: error: invalid expression\n", "main.jsbundle:80: invalid"),
        ("/src/app/A.swift:3:1: error: Force Try Violation\n", "A.swift:3: Force Try Violation"),
        (f"{DERIVED}/Script-1.sh: line 2: swiftgen: command not found\n", "swiftgen: command not"),
        ("The operation couldn't be completed. Unable to locate a Java Runtime.\n", "Java Runtime"),
        ("Traceback (most recent call last):\nKeyError: 'API_URL'\n", "KeyError: 'API_URL'"),
    ],
    ids=lambda value: value[:12],
)
def test_a_script_keeps_its_reason(explain, printed, said):
    reply = explain(script(printed + FRAMES) + FAILED)
    assert reply["cause"] == "script" and said in reply["summary"]
    assert not any(noise in reply["output"] for noise in ("at step", "Run with", "TOKEN"))


def test_a_script_stopped_by_a_compile_error_is_not_blamed(explain):
    reply = explain(
        f"{script('')}{COMPILE}/src/app/A.swift:1:1: error: no such module 'B'\n{FAILED}"
        "The following build commands failed:\n\tPhaseScriptExecution Bundle x\n\tSwiftCompile x\n"
    )
    assert (reply["cause"], reply.get("script_phase")) == ("compile", None)


def test_notes_drawn_among_the_source_are_kept(explain):
    reply = explain(
        f"{COMPILE}/src/app/A.swift:9:5: error: sending 'box' risks causing data races\n"
        " 9 |     send(box)\n   |     |- error: sending 'box' risks causing data races\n"
        "10 |     box.n += 1\n   |     `- note: access can happen concurrently\n"
        "/src/app/A.swift:20:1: warning: unused\n/src/app/A.swift:21:1: note: of the warning\n"
    )
    assert reply["errors"][0]["notes"] == ["A.swift:10: access can happen concurrently"]


def test_two_uses_of_one_macro_are_two_errors(explain):
    use = "macro expansion #expect:1:2: error: no\n`- /src/app/A.swift:{}:3: note: expanded code\n"
    reply = explain(COMPILE + use.format(5) + use.format(8) + use.format(8))
    assert [error["line"] for error in reply["errors"]] == [5, 8]


@pytest.mark.parametrize(
    ("entries", "said"),
    [
        (
            "1.\tWhile emitting IR SIL function \"@$s1A\".\n for 'init()' (at My A/B.swift:6:5)",
            "B.swift:6: The compiler crashed while emitting IR SIL function for 'init()'",
        ),
        (
            "1.\tWhile type-checking 'body' (at /a/B.swift:3:9)\n2.\tWhile walking something else",
            "B.swift:3: The compiler crashed while type-checking 'body'",
        ),
        ("1.\t/a/B.m:7:2: current parser token ';'", "B.m:7: The compiler crashed"),
    ],
    ids=["relative", "outer", "clang"],
)
def test_a_compiler_crash_names_its_declaration(explain, entries, said):
    reply = explain(f"{COMPILE}Stack dump:\n0.\tProgram arguments: x\n{entries}\n{FAILED}")
    assert reply["cause"] == "compiler-crash" and said in reply["summary"]


@pytest.mark.parametrize(
    ("text", "cause", "said"),
    [
        (
            "Failed to build iOS app\nError (Xcode): Building for a simulator, but linking in\n"
            "'b.dylib' for arm64\n\nError (Xcode): Linker command failed with exit code 1\n",
            "link",
            "linking in 'b.dylib' for arm64",
        ),
        (
            "Error (Xcode): lib/main.dart:4:1: Error: Expected ';'\n",
            "compile",
            "main.dart:4: Expected ';'",
        ),
        (
            "Xcode's output:\n↳\n    ld: framework not found App\nCould not build it.\n",
            "link",
            "framework not found App",
        ),
        (
            "› Planning build\n❌  Pods/Web: 'a/B.h' file not found\n   └─/src/ios/C.h:19:9\n"
            "❌  fatal error: too many errors emitted, stopping now\n",
            "compile",
            "C.h:19: Pods/Web: 'a/B.h' file not found",
        ),
        (
            "❌  fatal error: too many errors emitted\n❌ /a/Pods/B.m:1:1: expected a type\n",
            "compile",
            "B.m:1: expected a type",
        ),
        (
            "[10:00:00]: ▸ [!] No `Podfile' found in the project directory.\n"
            "[10:00:01]: fastlane finished with errors\n",
            "pods",
            "No `Podfile' found",
        ),
        ("Showing All Errors Only Undefined symbol: _load\n", "link", "Undefined symbol: _load"),
        (
            "Showing Recent Errors Only\nPhaseScriptExecution Lint /a/S.sh\n    export A=b\n"
            "    /bin/sh -c /a/S.sh\nS.sh: line 2: lint: command not found\n"
            "Command /bin/sh failed with exit code 127\n",
            "script",
            "2 errors (script): S.sh: line 2: lint: command not found",
        ),
        (
            "[   +5 ms] Failed to build iOS app\n[        ] Parse Issue (Xcode): No module\n"
            "           /src/My%20Plugins.m:11:8\n",
            "compile",
            "My Plugins.m:11: No module",
        ),
        ("/src/app/A.swift:3:9 Cannot find 'x' in scope\n", "compile", "A.swift:3: Cannot find"),
        (
            "node:internal/process/promises:394\n    triggerUncaughtException(err);\n    ^\n\n[\n"
            "xcodebuild: error: option '-sdk' may only be provided once\n]\n\nNode.js v22.1.0\n",
            "unknown",
            "may only be provided once",
        ),
        (
            f"ERROR: the licence server refused us\n{FRAMES}{FAILED}",
            "unknown",
            "not clear. The most telling line is: ERROR: the licence server refused us",
        ),
    ],
    ids=lambda value: value[:12],
)
def test_wrapped_and_unclear_failures(explain, text, cause, said):
    reply = explain(text)
    assert (reply["succeeded"], reply["cause"]) == (False, cause) and said in reply["summary"]


def test_a_lane_that_fails_after_its_build_is_no_failed_build(explain):
    assert explain("▸ Archive Succeeded\nfastlane finished with errors\n")["succeeded"]


@pytest.mark.parametrize(
    ("flags", "listed", "failed"),
    [
        ("-test-iterations 2", "Failing tests:\n\tCart.testTotal()\n", 1),
        ("-test-iterations 2", "", 1),
        ("-retry-tests-on-failure", "", 0),
    ],
)
def test_only_a_retry_forgives_a_failure(explain, flags, listed, failed):
    runs = CASE.format("failed") + CASE.format("passed")
    reply = explain(
        f"Command line invocation:\n    xcodebuild {flags}\n{runs}{listed}** TEST FAILED **"
    )
    assert (reply["counts"]["failed"], len(reply.get("flaky_tests", []))) == (failed, 1 - failed)


def test_a_result_bundle_gives_flaky_tests_and_arguments(explain):
    def node(kind, name, result, *children):
        return {"nodeType": kind, "name": name, "result": result, "children": children}

    tries = node("Repetition", "First Run", "Failed"), node("Repetition", "Retry 1", "Passed")
    cases = node("Arguments", "1", "Passed"), node("Arguments", "70", "Failed")
    nodes = [node("Test Case", "a", "Passed", *tries), node("Test Case", "b", "Failed", *cases)]
    reply = explain(json.dumps({"testNodes": nodes}))
    assert (reply["flaky_tests"], reply["failed_tests"][0]["arguments"]) == (["a"], ["70"])


def test_a_message_ends_where_a_logger_prints(explain):
    printed = ASSERTION.format("one\ntwo\n10:00:00.1 App[12:34] unrelated\nmore")
    reply = explain(CASE.format("started") + printed + CASE.format("failed"))
    assert reply["failed_tests"][0]["message"] == "one\ntwo"


def test_a_sanitizer_that_ends_a_test_is_its_message(explain):
    reply = explain(
        CASE.format("started")
        + "==41==ERROR: AddressSanitizer: heap-use-after-free on address 0x60 at pc 0x1 bp 0x2\n"
        "READ of size 4 at 0x60 thread T0\n    #0 0x1 in total Cart.c:12 (App:arm64+0x1)\n\n"
        "SUMMARY: AddressSanitizer: heap-use-after-free Cart.c:12 in total\n"
        "Restarting after unexpected exit, crash, or test timeout in Cart.testTotal(); summary\n"
    )
    [test] = reply["failed_tests"]
    assert "heap-use-after-free" in test["message"] and test["line"] == 12


@pytest.mark.parametrize(
    ("printed", "said"),
    [
        (
            "*** Terminating app due to uncaught exception 'NSRangeException', reason: 'index 3'\n",
            "index 3",
        ),
        ("dyld[41]: Library not loaded: @rpath/Maps.framework/Maps\n  Reason: no file\n", "Maps"),
    ],
    ids=["exception", "dyld"],
)
def test_a_host_that_logs_errors_and_dies_gives_its_last_words(explain, printed, said):
    reply = explain(
        f"{COMPILE}CoreData: error: noise\n{printed}Testing failed:\n"
        "\tApp (41) encountered an error (Early unexpected exit)\n** TEST FAILED **\n"
    )
    assert said in reply["summary"] and "noise" not in json.dumps(reply["errors"])


def test_a_failed_build_is_small_unless_more_is_asked_for(agent, explain):
    said = "/src/app/É{0}.swift:{0}:1: {1}: " + "naïve words " * 40 + "\n"
    log = "".join(said.format(n, level) for n in range(1, 30) for level in ("error", "note"))
    reply = explain(log)
    assert len(json.dumps(reply)) <= 2500 and reply["errors"][0]["line"] == 1
    assert reply["left_out"]["errors"] == f"{29 - len(reply['errors'])} of 29 items"
    assert agent.ok("details", id=reply["details"], grep="É29")["lines"]
    assert len(explain(log, max_bytes=50_000)["errors"]) == 10


def test_a_failed_build_command_is_small_too(agent):
    rows = f"for n in $(seq 40); do echo a.c:$n:1: error: {'word ' * 55}; done; exit 1"
    reply = agent.fails("build_failed", "build", build_command=rows)
    assert len(json.dumps(reply)) <= 2500 and reply["errors"][0]["line"] == 1


def quoted_by_flutter(printed):
    return (
        f"Failed to build iOS app\nError output from Xcode build:\n↳\n    {FAILED}"
        f"Xcode's output:\n↳\n{printed}\nCould not build the application for the simulator.\n"
    )


@pytest.mark.parametrize(
    ("log", "said"),
    [
        (quoted_by_flutter("  \tfatal error: 'A.h' file not found"), "'A.h' file not found"),
        (quoted_by_flutter("    The disk image is missing"), "The disk image is missing"),
        (quoted_by_flutter("    [BCEROR]No profiles for 'a.b' were found"), "(signing): No prof"),
        (
            script("Set: Entry, :Version, Does Not Exist\n"),
            "in a script phase. The most telling line is: Set: Entry",
        ),
        (
            "2026-01-01T10:00:00Z INFO [2026-01-01 10:00:00.12]: ▸ /a/A.swift:4:1: error: no\n",
            "A.swift:4: no",
        ),
    ],
    ids=["indented", "vague", "legacy", "script", "fastlane-in-ci"],
)
def test_the_summary_quotes_the_reason_and_not_the_wrapper(explain, log, said):
    assert said in explain(log)["summary"]


def test_codesign_gives_its_own_reason(explain):
    reply = explain(
        "/b/A.app: replacing existing signature\n"
        "/b/A.app: resource fork, Finder information, or similar detritus not allowed\n"
        f"Command CodeSign failed with a nonzero exit code\n{FAILED}"
    )
    assert "(signing): /b/A.app: resource fork" in reply["summary"] and "xattr" in reply["remedy"]


def test_a_host_that_throws_has_crashed_once(explain):
    reply = explain(
        "*** Terminating app due to uncaught exception 'CKException', reason: 'no container'\n"
        "libc++abi: terminating due to uncaught exception of type CKException\nTesting failed:\n"
        "\tApp (41) encountered an error (Early unexpected exit)\n** TEST FAILED **\n"
    )
    assert ["host app crashed" in error["message"] for error in reply["errors"]] == [True, False]


def test_a_path_that_flutter_wrapped_is_joined(explain):
    log = "Swift Compiler Error (Xcode): Cannot find 'a'\n/src/app/Sou\nrces/A.swift:9:13\n"
    error = explain(log)["errors"][0]
    assert (error["file"], error["message"]) == ("/src/app/Sources/A.swift", "Cannot find 'a'")


@pytest.mark.parametrize(
    ("log", "said"),
    [
        (f"e: file:///src/a/Cart.kt:12:5 Unresolved reference\n{GRADLE}{ADVICE}", "Cart.kt:12"),
        ("CommandError: Unknown arguments: --fast\n", "Unknown arguments"),
        ("[   +3 ms] Error: No pubspec.yaml\n[   +9 ms] exiting with code 1\n", "No pubspec"),
    ],
    ids=["gradle", "expo", "flutter"],
)
def test_a_wrapper_that_fails_before_xcodebuild_is_read(explain, log, said):
    reply = explain(log)
    assert reply["succeeded"] is False and said in reply["summary"]
