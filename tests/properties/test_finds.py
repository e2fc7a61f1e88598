"""What fuzzing once found, each in its smallest form."""

import contextlib
import plistlib
import subprocess

import pytest

from amplifier_module_tool_device_debugger.core.errors import DebuggerError
from amplifier_module_tool_device_debugger.core.log.format import Kind
from support import specimens as s
from support import wire_specimens as w
from support.agent import CLI
from support.readers import READERS

DIGITS = "9" * 5000  # more than int() takes
LONG = 1_000_000  # at this length, a pattern that backtracks takes hours


def read(agent, name, data):
    return READERS[name](agent, data.encode() if isinstance(data, str) else data)


def doubling_plist():
    """A few hundred bytes that stand for more values than memory holds."""
    value = ["x"]
    for _ in range(60):
        value = [value, value]
    info = {"CFBundleIdentifier": "a.b", "CFBundleExecutable": value}
    return plistlib.dumps(info, fmt=plistlib.FMT_BINARY)


REFUSED = {
    "deep groups": ("workspace", f"<Workspace>{'<Group>' * 3000}{'</Group>' * 3000}</Workspace>"),
    "a deep value": ("Info.plist", f"<plist>{'<array>' * 3000}{'</array>' * 3000}</plist>"),
    "shared values": ("Info.plist", doubling_plist()),
    "YAML that overflows the stack": ("lock file", "PODS: " + "[" * 200_000),
    "a version that is a list": ("lock file", "COCOAPODS: [1]"),
    "a deep list": ("simctl list", '{"devices": ' + "[" * 3000),
    "a name that is a number": ("simctl list", s.SIMCTL_LIST.replace('"iPhone 17"', "17")),
    "a step without its dash": ("flow", "version: 1\nsteps:\n  tap: Save"),
    "steps inside a string": ("flow", "version: 1\nsetup: '[1, 2]'\nsteps: [{key: tab}]"),
    "a step that is null": ("flow", "version: 1\nsteps: [{tap: null}]"),
    "an unknown encoding": ("usbmux list", w.USBMUX_LIST.replace(b"UTF-8", b"UTF-0")),
    "a serial that is a list": (
        "usbmux list",
        plistlib.dumps({"DeviceList": [{"DeviceID": 1, "Properties": {"SerialNumber": []}}]}),
    ),
    "defaults without end": ("defaults", doubling_plist()),
    "too many values": ("flow", f"steps: [{'a,' * 400_000}]"),
}


@pytest.mark.parametrize("case", REFUSED)
def test_it_is_refused(agent, case):
    with pytest.raises(DebuggerError):
        read(agent, *REFUSED[case])


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("xcresult", s.RESULT_TESTS.replace('"lineNumber": 8', '"lineNumber": 1e999')),
        ("xcresult", s.RESULT_SUMMARY.replace('"passedTests": 2', '"passedTests": 1e999')),
        ("string catalog", s.CATALOG.replace('"argNum": 1', '"argNum": 1e999')),
    ],
    ids=["line", "count", "argument"],
)
def test_an_infinite_number_is_the_files_fault(agent, name, text):
    assert read(agent, name, text)[0]["error"]["code"] == "invalid_input"


@pytest.mark.parametrize("name", ["profile", "usb"])
@pytest.mark.parametrize("change", [(b"UTF-8", b"UTF-0"), (b"<dict>", b"")], ids=["code", "tag"])
def test_a_broken_property_list_is_passed_over(agent, name, change):
    assert not read(agent, name, READERS[name].sound[0].replace(*change))


def test_a_pid_that_is_none_costs_no_other_line(agent):
    assert read(agent, "launchctl", s.LAUNCHCTL + s.LAUNCHCTL.replace("77", DIGITS)) == {
        "com.example.weather": 77
    }
    lines = [s.LOG_JSON.replace(": 7", ': "x"'), '{"a":' + "[" * 3000]
    lines += [s.LOG_TEXT.replace("[77", f"[{DIGITS}"), s.LOG_JSON]
    assert [record.pid for record, *_ in read(agent, "unified log", "\n".join(lines))] == [None, 7]


def test_a_glob_that_does_not_compile_takes_in_every_file(agent):
    assert read(agent, "podspec", "s.source_files = '{a'")
    assert not read(agent, "podspec", f"s.source_files = '{'{' * 3000}{'}' * 3000}'")


SLOW = {
    "blank lines": ("simctl list", "\n" * LONG),
    "blank lines of Ruby": ("podspec", "\n" * LONG),
    "spaces after a level": ("unified log", "2026-01-02 03:04:05.678 E" + " " * LONG),
    "spaces in a sample": ("sample", s.SAMPLE + f"\nSort by top of stack\n{' ' * 1900}x" * 9),
}


@pytest.mark.parametrize("case", SLOW)
def test_no_pattern_backtracks_until_the_tests_timeout(agent, case):
    with contextlib.suppress(DebuggerError):
        read(agent, *SLOW[case])


def test_the_cli_stops_reading_a_huge_call():
    done = subprocess.run([CLI, "call", "-"], input=b" " * 2**25, capture_output=True, check=False)
    assert b"too_large" in done.stdout


def test_an_inner_step_without_an_operation_is_left_to_the_run(agent):
    assert read(agent, "flow", "version: 1\nsteps: [{run: {steps: [{key: tab}]}}]") == 1


def test_an_empty_pod_costs_no_other(agent):
    assert read(agent, "lock file", "PODS: [{}, Rain (1.0)]")[0].pods["Rain"] == "1.0"


@pytest.mark.parametrize(
    ("operation", "parameters"),
    [
        ("run", {"expect": [{"log": "a"}] * 101}),
        ("find", {"selector": "x" * 2001}),
        ("logs", {"grep": "x" * 4001}),
        ("help", {"topic": "x" * 2**21}),
    ],
    ids=["list", "text", "pattern", "call"],
)
def test_a_parameter_beyond_its_limit_is_too_large(agent, operation, parameters):
    agent.fails("too_large", operation, **parameters)


def test_a_flow_is_measured_even_where_libyaml_gives_up(agent):
    with pytest.raises(DebuggerError, match="line 2: it exceeds 50,000 values"):
        read(agent, "flow", "version: 1\nsteps: {a:" + "[" * 3000)


@pytest.mark.parametrize(
    "line",
    [
        "half a li",
        '{"result": 0.5}',
        '{"result": {}}',
        '{"result": {"fault": "unheard of", "detail": ""}}',
        '{"error": {"code": 1, "message": 2, "hint": 3}}',
        "[" * 3000,
    ],
    ids=lambda line: line[:30],
)
def test_a_garbled_answer_of_the_worker_is_a_failure(agent, line):
    assert read(agent, "worker answer", f"{line}\n") == ["tool_failed", "tool_failed"]


def test_a_garbled_batch_of_the_device_log_is_a_gap(agent):
    kinds = [entry.kind for entry in read(agent, "worker log", f"[[1]]\n{w.WORKER_LOG}")]
    assert kinds == [Kind.GAP, Kind.APP, Kind.SYSTEM]


def test_stray_lines_on_the_link_cost_no_event(agent):
    stray = ['{"id": []}', '{"id": "a", "result": 1}', '{"id": "a", "error": {}}', '{"a":' * 3000]
    mixed = "\n".join([*stray, w.LINK_EVENTS])
    assert read(agent, "link", mixed) == [("a", "Building"), ("a", {}), ("b", "busy")]


def test_lldb_dap_is_heard_past_a_negative_length_and_an_odd_body(agent):
    assert read(agent, "DAP frames", b"Content-Length: -1\r\n\r\n" + w.DAP_STREAM)[2] == 1
    refusal = '{"type": "response", "command": "launch", "message": "no", "body": 0.5}'
    assert read(agent, "DAP messages", refusal)[0] == "no"


@pytest.mark.parametrize("value", ["7", '"Allow once"', r'{"ELEMENT": "\ud800"}'])
def test_no_alert_button_is_pressed_on_an_odd_reply(agent, value):
    reply = f'{{"value": {value}, "sessionId": "\\ud800"}}'
    assert read(agent, "WebDriverAgent", reply)[-1] is False


def test_a_symbolizers_odd_row_has_no_place(agent):
    assert not read(agent, "llvm-symbolizer", s.SYMBOLIZER.replace('"a.c"', '["a.c"]'))
    assert read(agent, "backtrace", s.BACKTRACE.replace("12", DIGITS))[0].line is None
