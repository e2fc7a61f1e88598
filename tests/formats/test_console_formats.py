"""Recognising runtimes' reports. The samples follow the shape of real output."""

import re

import pytest

from amplifier_module_tool_device_debugger.core.patterns import Pattern
from amplifier_module_tool_device_debugger.tools.console.reader import CUES, last_words, reports_in
from support.consoles import SAMPLES

HARMLESS = """\
ERROR: HtmlSanitizer: dropped a script tag
ERROR: AddressSanitizer: rejected the postcode
WARNING: ThreadSanitizer: memory layout is incompatible, possibly due to high-entropy ASLR.
GET /search?q=Fatal Python error: x 200
GET /search?q=a.swift:3: Fatal error: x 200
Fatal Python error: x
Fatal error: no config, so the defaults are used
panic: the user pressed the red button
the thread 'main' panicked at a.rs:1:1: yesterday
formula:1:4: runtime error: division by zero
searched for Traceback (most recent call last):
nothing found
SyntaxError: in the user's formula
Error: the train is late
    at platform 4
Received signal 11 from the lighthouse
*** Program crashed: said the headline ***
Aborted
Docs: Main Thread Checker: UI API called on a background thread: means this
Unhandled Exception: is a good name for a band
"""


def read(text):
    return reports_in(text.split("\n"))


def gist(report):
    frame = next((frame for frame in report.own_frames if frame.line), None)
    return report.kind, report.severity.name, report.message, frame and f"{frame.file}:{frame.line}"


@pytest.mark.parametrize("name", SAMPLES)
@pytest.mark.parametrize(
    "prefix", ["", "[0] ", "web-1  | ", "2026-03-02 10:15:00.123456+0000 Larder[41:9a1] "]
)
def test_a_report_is_read_once_whatever_precedes_its_rows(name, prefix):
    text, *wanted = SAMPLES[name]
    rows = [prefix + row for row in f"before\n{text}\nafter".split("\n")]
    assert [gist(report) for report in reports_in(rows)] == [tuple(wanted)]
    assert any(map(Pattern(CUES).matches, rows))


def test_no_report_hides_the_next():
    text = "\n".join(text for text, *_ in SAMPLES.values() for _ in range(2))
    wanted = [tuple(wanted) for _, *wanted in SAMPLES.values() for _ in range(2)]
    assert [gist(report) for report in read(text)] == wanted


@pytest.mark.parametrize("name", SAMPLES)
def test_a_report_that_is_cut_off_anywhere_stays_within_its_rows(name):
    rows = SAMPLES[name][0].split("\n")
    for part in (part for n in range(len(rows)) for part in (rows[:n], rows[n:])):
        assert all(0 <= r.start <= r.position < r.end <= len(part) for r in reports_in(part))


def test_words_alone_are_no_report():
    assert all(re.search(CUES, row) for row in HARMLESS.split("\n")[1:5])
    assert read(HARMLESS) == []


def test_a_sanitizer_in_the_middle_of_a_traceback_is_still_found():
    rows = SAMPLES["python"][0].split("\n")
    rows.insert(2, "a.c:1:2: runtime error: division by zero")
    assert [report.kind for report in reports_in(rows)] == ["exception", "sanitizer"]


def test_the_cause_of_a_death_is_the_apps_panic_and_not_the_runtimes_next():
    second = "thread 'main' panicked at library/core/src/panicking.rs:221:5:\ncannot unwind"
    rows = f"{SAMPLES['rust'][0]}\n{second}\nAborted (core dumped)".split("\n")
    assert last_words(rows, has_signal=True).message == SAMPLES["rust"][3]
