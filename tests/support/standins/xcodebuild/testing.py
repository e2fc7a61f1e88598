"""The test action. Each `def test...` in `<target>Tests/<Suite>.swift` is really run."""

import json
import os
import sys
import time
import traceback
from pathlib import Path

from .model import Failure


def run(build):
    values = build.command.values
    if "generic" in values["-destination"]:
        raise Failure(70, "Tests must be run on a concrete device")
    if values.get("-testPlan", "Unit") != "Unit":
        plan = values["-testPlan"]
        raise Failure(
            64, f'Scheme "{build.target}" does not have an associated test plan named "{plan}".'
        )
    bundle = Path(values["-resultBundlePath"]) if "-resultBundlePath" in values else None
    if bundle and bundle.exists():
        raise Failure(64, f'Existing file at -resultBundlePath "{bundle}"')
    print(
        "--- xcodebuild: WARNING: Using the first of multiple matching destinations:",
        file=sys.stderr,
    )
    if not build.compile():
        _save(bundle, [], "failed")
        print("Testing failed:\n\tTesting cancelled because the build failed.\n\n** TEST FAILED **")
        return 65
    tests = list(_selected(build))
    if "-enumerate-tests" in build.command.switches:
        listed = [{"identifier": f"{name}()"} for name, _, _ in tests]
        document = {"errors": [], "values": [{"testPlan": "Unit", "enabledTests": listed}]}
        print('{"printed by": "a script phase"}', json.dumps(document, indent=2), sep="\n")
        return 0
    for name in [name for name in os.environ if name.startswith("TEST_RUNNER_")]:
        os.environ[name.removeprefix("TEST_RUNNER_")] = os.environ[name]
    print("Test Suite 'All tests' started at 2026-01-01 10:00:00.000.")
    cases = [_run_one(*test) for test in tests]
    has_failed = any(case["result"] == "Failed" for case in cases)
    if has_failed and values.get("-collect-test-diagnostics") != "never":
        time.sleep(600)
    node = {"name": f"{build.target}Tests", "nodeType": "Unit test bundle", "children": cases}
    _save(bundle, [node], "succeeded")
    print(f"** TEST {'FAILED' if has_failed else 'SUCCEEDED'} **")
    return 65 if has_failed else 0


def _selected(build):
    only, skip = build.command.filters["only"], build.command.filters["skip"]
    for file in sorted((build.folder / f"{build.target}Tests").glob("*.swift")):
        defined = {"os": os, "sys": sys}
        exec(compile(file.read_text(), file, "exec"), defined)
        for function in [name for name in defined if name.startswith("test")]:
            name = f"{file.parent.name}/{file.stem}/{function}"
            is_wanted, is_skipped = (
                any(f"{name}/".startswith(f"{part}/") for part in parts) for parts in (only, skip)
            )
            if (is_wanted or not only) and not is_skipped:
                yield name, file, defined[function]


def _run_one(name, file, function):
    bundle, suite, test = name.split("/")
    printed = f"-[{bundle}.{suite} {test}]"
    case = {"name": f"{test}()", "nodeIdentifier": f"{suite}/{test}()", "nodeType": "Test Case"}
    print(f"Test Case '{printed}' started.")
    try:
        function()
    except Exception as error:
        line = traceback.extract_tb(error.__traceback__)[-1].lineno
        if isinstance(error, AssertionError):
            message = f"{file.name}:{line}: XCTAssertTrue failed - {error}"
            print(f"{file}:{line}: error: {printed} : XCTAssertTrue failed - {error}")
            print(f"Test Case '{printed}' failed (0.001 seconds).")
        else:
            message = f"Crash: xctest at {suite}.{test}()"
            print(f"{bundle}/{file.name}:{line}: Fatal error: {error}")
            print(
                "Restarting after unexpected exit, crash, or test timeout; "
                "summary will include totals from previous launches."
            )
        children = [{"name": message, "nodeType": "Failure Message", "result": "Failed"}]
        return case | {"result": "Failed", "children": children}
    print(f"Test Case '{printed}' passed (0.001 seconds).")
    return case | {"result": "Passed"}


def _save(bundle, nodes, status):
    if not bundle:
        return
    bundle.mkdir(parents=True)
    devices = [{"modelName": "iPhone 17", "osVersion": "26.5"}] if nodes else []
    errors = [] if nodes else [{"message": "Testing cancelled because the build failed."}]
    built = {"status": status, "errorCount": len(errors), "errors": errors, "warnings": []}
    (bundle / "tests.json").write_text(json.dumps({"devices": devices, "testNodes": nodes}))
    results = [case["result"] for node in nodes for case in node["children"]]
    summary = {
        "result": "Failed" if "Failed" in results else "Passed" if results else "unknown",
        "totalTestCount": len(results),
        "passedTests": results.count("Passed"),
        "failedTests": results.count("Failed"),
    }
    (bundle / "summary.json").write_text(json.dumps(summary))
    (bundle / "build-results.json").write_text(json.dumps(built))
