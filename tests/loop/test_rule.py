"""The rule that gives a verdict, and the kinds of expectation that feed it."""

import copy

import pytest

from amplifier_module_tool_device_debugger.verify.expectations import KINDS
from amplifier_module_tool_device_debugger.verify.verdict import Check, Findings, Reason, rule

MET = Check(expect={"log": "a"}, status="passed", detail="1 line matched")
UNMET = Check(expect={"log": "b"}, status="failed", detail="no line matched")
OPEN = Check(expect={"no_log": "c"}, status="inconclusive", detail="a gap", hint="Reconnect.")
CRASH = Reason("app crashed")
DOUBT = Reason("app is suspended", "Resume it.")
FIX = "Fix the cause, then go again."


@pytest.mark.parametrize(
    ("found", "summary", "hint"),
    [
        ({"checks": [MET]}, "Passed: 1 expectation met.", ""),
        ({"checks": [MET], "exit_code": 0}, "Passed: the command exited with 0, and 1 exp", ""),
        ({"checks": [MET], "notes": ["app exited"]}, "Passed: 1 expectation met; app exited.", ""),
        ({"steps": 2, "has_proving_step": True}, "Passed: 2 steps succeeded, and there was no", ""),
        ({"new_lines": 1}, "Passed: only the launch was checked", ""),
        ({"new_lines": 1, "exit_code": 0}, "Passed: only the exit code was checked", ""),
        ({"new_lines": 1, "steps": 1}, "Passed: 1 step succeeded and the app logged 1 line", ""),
        ({}, "Inconclusive: nothing could have failed", "Add expect"),
        ({"exit_code": 0}, "Inconclusive: nothing could have failed", "Add expect"),
        ({"steps": 3}, "Inconclusive: nothing could have failed", "Add expect"),
        ({"checks": [MET, OPEN]}, 'Inconclusive: {"no_log": "c"} is undecided: a gap.', "Recon"),
        ({"checks": [MET], "doubts": [DOUBT]}, "Inconclusive: app is suspended.", "Resume it."),
        ({"checks": [OPEN], "doubts": [DOUBT]}, "Inconclusive: app is suspended.", "Resume it."),
        ({"checks": [OPEN, UNMET], "doubts": [DOUBT]}, 'Failed: {"log": "b"} was not met', FIX),
        ({"checks": [MET], "faults": [CRASH]}, "Failed: app crashed.", FIX),
        ({"checks": [UNMET], "faults": [CRASH]}, 'Failed: app crashed; {"log": "b"}', FIX),
        ({"faults": [CRASH, Reason("step 1: app crashed")]}, "Failed: step 1: app crashed.", FIX),
        ({"faults": [CRASH], "first_hint": "Inspect."}, "Failed: app crashed.", "Inspect."),
        ({"faults": [CRASH], "interruption": DOUBT}, "Inconclusive: app is suspended.", "Resume"),
        ({"is_bare_step": True, "exit_code": 0}, "Passed: the command exited with 0.", ""),
        ({"is_bare_step": True, "exit_code": 0, "faults": [CRASH]}, "Failed: app crashed.", FIX),
        ({"is_bare_step": True, "doubts": [DOUBT]}, "Inconclusive: app is suspended.", "Resume"),
    ],
)
def test_the_rule(found, summary, hint):
    findings = Findings(**copy.deepcopy(found))
    ruling = rule(findings, "go again")
    assert ruling.summary.startswith(summary) and ruling.hint.startswith(hint)
    assert (ruling.failure is None) == (ruling.verdict == "passed") == (ruling.hint == "")
    assert findings == Findings(**found)


def test_every_kind_of_expectation_is_in_help(agent):
    text = str(agent.ok("help", topic="expect"))
    assert {"log", "no_log", "visible", "not_visible"} <= KINDS.keys()
    assert [key for key in KINDS if f'{{"{key}"' not in text] == []


@pytest.mark.parametrize(
    ("expect", "words"),
    [
        ({}, "expect[0]: each expectation has exactly one of log, no_log, visible"),
        ({"visible": "A", "schema": {}}, "expect[0]: count and schema go with log"),
        ({"lgo": "a"}, "expect[0].lgo is not a known key"),
        ({"log": "a", "count": -1}, "expect[0].count: input should be greater"),
        ({"no_log": "a\nb"}, "expect[0]: the pattern can never match"),
    ],
)
def test_a_bad_expectation_is_refused_with_its_place(agent, expect, words):
    assert words in agent.fails("invalid_input", "run", expect=[expect])["summary"]
