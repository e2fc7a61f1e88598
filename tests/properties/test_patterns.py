"""Rows that once made a pattern backtrack. At this length each took minutes or hours, and now
takes a fraction of a second, so a timeout tells the two apart. They go to the parsers directly,
past the limits that shorten a row.
"""

import contextlib

import pytest

from amplifier_module_tool_device_debugger.build import explain
from amplifier_module_tool_device_debugger.core.errors import DebuggerError
from amplifier_module_tool_device_debugger.crash.meanings import _CONTEXT
from amplifier_module_tool_device_debugger.tools.console.reader import last_words
from amplifier_module_tool_device_debugger.tools.reports.samples import parse_sample
from amplifier_module_tool_device_debugger.tools.xcode import build_log, wrappers
from amplifier_module_tool_device_debugger.tools.xcode.cocoapods import glob_matcher
from amplifier_module_tool_device_debugger.ui import selectors
from amplifier_module_tool_device_debugger.ui.audit import rules
from support.readers import READERS

pytestmark = pytest.mark.timeout(30)
LENGTH = 800_000
_GRAPH = "Call graph:\n 9 Thread_1 Main Thread\n"


def dying(text):
    return last_words(text.split("\n"), False)


# What reads it, how the text starts, and what is then repeated.
ROWS = {
    "constraint": (rules._CONSTRAINT.search, "", "<Constraint:" + "a" * 9),
    "JSON's start": (explain._JSON_START.search, "", "\n"),
    "termination": (_CONTEXT.search, "", "<RBSTerminateContext|"),
    "identifier": (lambda text: selectors._IDENTIFIER.fullmatch(f"{text} "), "", "A_"),
    "locked phone": (build_log._KNOWN_WAIT.search, "", "Unlock "),
    "formatted test": (wrappers._TEST.fullmatch, '✔ "a', "\" on 'a"),
    "annotated test": (wrappers._ANNOTATED_FAILURE.match, '::error::"a', "\" on 'a"),
    "Swift's check": (dying, "Fatal error", ": file a"),
    "Darwin's assert": (dying, "Assertion failed: a", ", function f, file a"),
    "glibc's assert": (dying, "a: a.c:1: f", ": Assertion a"),
    "thrown frame": (dying, "Fatal error: file a.swift, line 1\n1 a", " 0x1 "),
    "sanitizer's frame": (dying, "ERROR: AddressSanitizer: a\n#0 f", " /a"),
    "Swift's frame": (dying, "*** Program crashed: a ***\nThread 0 crashed:\n0 ", "[a] "),
    "a row's prefix": (dying, "", "[a] "),
    "script's frame": (dying, "Error: a\n  at f (", "a:1"),
    "sample's heading": (parse_sample, "", "Analysis of sampling "),
    "sample's process": (parse_sample, _GRAPH + "\n", "1 main (in a"),
    "sample's frame": (parse_sample, _GRAPH + "  9 f", " (in a"),
    "sample's place": (parse_sample, _GRAPH + "  9 f (in a) ", "] a"),
    "sample's address": (parse_sample, _GRAPH + "  9 f ", "[0x1"),
    "sample's top": (parse_sample, _GRAPH + "\nSort by top of stack\nf", " (in a)"),
    "spindump's frame": (parse_sample, _GRAPH + "  9 f (a", ":1 in a"),
    "atos": ("atos", "f", " (in a) (b"),
    "XML declaration": ("stringsdict", "", "<?xml"),
    "Swift comment": ("SwiftData", "", "/* "),
    "Swift string": ("SwiftData", '"', '\\"'),
    "Ruby list": ("podspec", "", "s.resources = [\n"),
    "Ruby hash": ("podspec", "", "s.resources = {\n"),
}


@pytest.mark.parametrize("case", ROWS)
def test_no_row_is_read_again_and_again(agent, case):
    read, start, piece = ROWS[case]
    text = start + piece * (LENGTH // len(piece))
    with contextlib.suppress(DebuggerError):
        READERS[read](agent, text.encode()) if isinstance(read, str) else read(text)


def test_a_glob_of_many_stars_is_quick():
    is_source = glob_matcher(["*a" * 20 + "*.m"])
    assert is_source("a" * 200 + ".m") and not is_source("a" * 200 + ".h")
