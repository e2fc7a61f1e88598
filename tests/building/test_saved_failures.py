"""Failures as users bring them. To add one, put its file in saved/ and its reading in CASES."""

import json
from pathlib import Path

import pytest

SAVED = Path(__file__).parent / "saved"
ABSENT = object()
STACKED_PAGES = "rn-stacked-pages.json"  # a tree, for find

# For each file: a dotted path into the reply, and what stands there. A tuple lists parts of a text.
CASES = {
    "script-reason-cut.log": {
        "cause": "script",
        "summary": ("/opt/homebrew/Cellar/node/21.1.0/bin/node: No such file or directory",),
        "script_phase": ("Replace Hermes",),
    },
    "script-metro-error.log": {
        "cause": "script",
        "summary": ("ShelfRow.tsx:2: Unable to resolve module ./ShelfBadge",),
        "output": ("None of these files exist",),
    },
    "expo-run-ios.log": {
        "cause": "compile",
        "summary": ("RNTideSensor.mm:88: no visible @interface", "'beginSampling:'"),
        "errors.0.source": "return [self.gauge beginSampling:interval];",
    },
    "expo-succeeded.log": {"succeeded": True, "counts": {"errors": 0, "warnings": 1}},
    "flutter-verbose.log": {
        "cause": "link",
        "summary": ("framework 'tide_sensor' not found",),
        "counts.errors": 2,
    },
    "flutter-platform-missing.log": {
        "cause": "destination",
        "summary": ("iOS 26.2 is not installed",),
    },
    "flutter-place-next-line.log": {
        "cause": "compile",
        "errors.0.file": ("ios/Runner/AppDelegate.swift",),
        "errors.0.line": 13,
    },
    "fastlane-verbose.log": {
        "cause": "compile",
        "summary": ("ShelfGrid.swift:44: cannot find 'jarCount' in scope",),
    },
    "xcode-issue-copy.log": {
        "cause": "link",
        "undefined_symbols": ["JarKit.Shelf.init(capacity: Swift.Int) -> JarKit.Shelf"],
    },
    "macro-expansion.log": {
        "cause": "compile",
        "summary": ("1 error", "TideTableTests.swift:14: call can throw"),
        "errors.0.line": 14,
        "errors.0.source": r"#expect(tides.allSatisfy(\.isKnown))",
    },
    "macro-buffer-file.log": {
        "errors.0.file": "Tidepool/Model/Harbour.swift",
        "errors.0.line": 11,
        "errors.0.source": "@Model",
    },
    "swift-compiler-crash.log": {
        "cause": "compiler-crash",
        "summary": ("RetryCache.swift:17: The compiler crashed", "EarlyPerfInliner", "'deinit'"),
    },
    "swift-notes-dropped.log": {
        "errors.0.file": "Tidepool/Store/DiskStore.swift",
        "errors.0.notes.0": ("ReadingStore.swift:6: protocol requires function 'purge(before:)'",),
    },
    "cycle.log": {
        "cause": "cycle",
        "summary": ("Cycle inside Tidepool",),
        "errors.0.notes.0": ("TideWidget.appex",),
        "errors.0.notes.1": ("Upload Symbols",),
    },
    "ibtool.log": {"errors.0.file": "Larder/Main.storyboard", "errors.0.message": ("jarLabel",)},
    "build-interrupted.log": {
        "succeeded": ABSENT,
        "cause": "interrupted",
        "summary": ("was interrupted",),
    },
    "test-host-crash.log": {
        "summary": ("AppConfig.swift:18", "ShelfServiceURL"),
        "remedy": ("Fix the crash",),
    },
    "test-retry-mixed.log": {
        "counts.failed": 1,
        "failed_tests.0.name": "SyncTests.testMergesShelves",
        "flaky_tests": ["SyncTests.testAnnouncesUpload"],
    },
    "test-parameterised.log": {
        "failed_tests.0.name": ("fitsShelf",),
        "failed_tests.0.line": 19,
        "failed_tests.0.arguments": ["height → 70.0, count → 3"],
    },
    "test-multiline-message.log": {"failed_tests.0.message": ("never", "shelf.addJarButton")},
    "test-coredata-noise.log": {"counts.errors": 0, "failed_tests.0.name": "ShelfTests.testTotal"},
    "test-tsan.log": {
        "cause": "sanitizer",
        "summary": ("LabelCache.swift:19", "Swift access race"),
    },
    "crashlytics.txt": {"summary": "Tidepool crashed (NSRangeException) at StationList.swift:64."},
    "metrickit.json": {
        "summary": "Tidepool crashed (EXC_BAD_ACCESS) at Tidepool + 48488.",
        "signal": "SIGSEGV",
        "warnings.0": ("01234567-89AB-CDEF-0123-456789ABCDEF",),
    },
    "Tidepool.xccrashpoint": {
        "summary": ("TideTable.swift:71",),
        "reason": ("Index out of range",),
    },
    "isolation-trap.crash": {
        "summary": ("AlertSettings.swift:33",),
        "meaning": ("actor-isolated code was called on another queue",),
    },
    "console-coredata.txt": {
        "kind": "console",
        "summary": ("LarderApp.swift:23",),
        "last_lines.3.1": ("entity=Jar, attribute=sealedOn",),
    },
    "console-tsan.txt": {"kind": "console", "summary": ("access race at LabelCache.swift:19",)},
    "console-unowned.txt": {"kind": "console", "reason": ("unowned reference",)},
    "console-main-thread-checker.txt": {"kind": "console", "summary": ("no crash", "3 issues")},
}


def at(value, path):
    for key in path.split("."):
        value = value[int(key)] if isinstance(value, list) else value.get(key, ABSENT)
    return value


@pytest.mark.parametrize("name", CASES)
def test_the_true_cause_is_named(agent, name):
    reply = agent.ok("explain", path=str(SAVED / name))
    for path, expected in CASES[name].items():
        found = at(reply, path)
        if isinstance(expected, tuple):
            assert all(part in found for part in expected), (path, reply)
        else:
            assert found == expected, (path, reply)
    assert "no error message" not in reply["summary"]
    assert reply["kind"] != "build_log" or len(json.dumps(reply)) <= 2500


@pytest.mark.parametrize(
    ("name", "verdict", "kinds"),
    [
        ("tsan", "failed", ["sanitizer"]),
        ("unowned", "failed", ["swift_runtime"]),
        ("main-thread-checker", "passed", ["main_thread_checker", "swiftui", "blocked_connection"]),
    ],
)
def test_a_met_expectation_does_not_hide_a_consoles_reports(agent, name, verdict, kinds):
    console = [str(SAVED / f"console-{name}.txt")]
    reply = agent("verify", goal="It opens", program="cat", args=console, expect=[{"log": "helf"}])
    assert (reply["verdict"], [issue["kind"] for issue in reply["issues"]]) == (verdict, kinds)


def test_a_button_with_the_frame_of_another_is_found_with_a_warning(agent):
    reply = agent.ok("find", selector="Open station", path=str(SAVED / STACKED_PAGES))
    assert 'button "Share tide table" and button "Open station"' in reply["warnings"][0]


def test_every_saved_file_has_a_reading():
    assert {path.name for path in SAVED.iterdir()} == {*CASES, STACKED_PAGES}
