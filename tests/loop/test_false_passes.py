"""Ways in which a broken app could look sound."""

import subprocess
from pathlib import Path

import pytest

from support.agent import python
from support.needs import need_program
from support.simulator import BUNDLE_ID

SAVED = [{"log": "saved"}]
WAIT = {"operation": "wait", "match": "saved", "timeout_s": 0.1}


def judge_line(agent, line, expectation):
    code = f"import os; os.write(1, {line!r} + b'\\n')"
    return agent("verify", **python(code), ready=".", expect=[expectation], settle_s=60)


@pytest.mark.parametrize(
    ("expectation", "said"),
    [
        ({"no_log": "\bERROR\b"}, r"\\b"),
        ({"no_log": r"Traceback.*\n.*Error"}, "one line"),
        ({"log": "first\nsecond", "count": 0}, "one line"),
        ({"no_log": r"\x1b\[31m"}, "colour"),
        ({"no_log": "token <env:TOKEN>"}, "real value"),
        ({"no_log": r"\bошибка\b"}, "ASCII"),
        ({"log": "saved|"}, "every line"),
        ({"log": "cached || saved"}, "every line"),
        ({"log": "[DONE]"}, r"\[DONE\]"),
        (
            {
                "log": "a",
                "schema": {"$schema": "http://json-schema.org/draft-04/schema#", "const": 1},
            },
            "const",
        ),
    ],
)
def test_an_expectation_that_could_not_fail_is_refused(agent, expectation, said):
    assert said in agent.fails("invalid_input", "run", expect=[expectation])["summary"]


def test_patterns_that_resemble_those_are_taken(agent):
    absent = [r"ERROR[^\n]*\r?$", r"C:\\new", r"\bcafé au lait\b", "a\tb", r"\Q\n\E"]
    present = [".*", r"^\s*", "[0-9]", "[a-z]+", "(?i).*", "^(up)?$"]
    expect = [{"no_log": each} for each in absent] + [{"log": each} for each in present]
    assert agent("run", expect=expect)["verdict"] == "inconclusive"


@pytest.mark.parametrize(
    ("line", "pattern", "verdict"),
    [
        (b"items[0] is nil (code 5)", "items[0] is nil", "inconclusive"),
        (b"caf\xe9", "\ufffd", "failed"),
    ],
)
def test_a_forbidden_text_that_the_reply_shows_does_not_pass(agent, line, pattern, verdict):
    assert judge_line(agent, line, {"no_log": pattern})["verdict"] == verdict


@pytest.mark.parametrize(
    "line",
    [
        b'reading {"celsius": NaN}',
        b"app[4121] reading celsius=900",
        b'reading {"celsius": undefined, "last": {"celsius": 20}}',
    ],
)
def test_what_is_not_the_wanted_json_breaks_a_schema(agent, line):
    schema = {"required": ["celsius"], "properties": {"celsius": {"maximum": 50}}}
    assert judge_line(agent, line, {"log": "reading", "schema": schema})["verdict"] == "failed"


@pytest.mark.parametrize(
    "dying",
    [
        "print('Sky.swift:9: Fatal error: Index out of range'); time.sleep(0.7); os.abort()",
        "import atexit; atexit.register(time.sleep, 0.6); 1 / 0",
    ],
)
def test_an_app_that_is_slow_to_die_fails(agent, puppet, dying):
    command = puppet.order(f"print('saved'); {dying}", wait=False)
    reply = agent("verify", **puppet.launch, command=command, expect=SAVED)
    assert reply["verdict"] == "failed" and reply["crash"]


def test_a_crash_that_a_wrapper_hides_does_not_pass(agent):
    wrapper = "sh -c 'echo saved; kill -SEGV $$'; echo done"
    app = {"program": need_program("bash"), "args": ["-c", wrapper], "ready": "done"}
    reply = agent("verify", **app, expect=[{"log": "^saved$"}])
    assert reply["verdict"] == "inconclusive" and "Segmentation fault" in reply["summary"]
    agent.ok("verify", **app, expect=[{"log": "Segmentation"}])


def test_the_silence_of_a_suspended_app_proves_nothing(agent, puppet):
    pid = agent.ok("launch", **puppet.launch)["pid"]
    reply = agent("run", command=f"kill -STOP {pid}", expect=[{"no_log": "ERROR"}], settle_s=0.1)
    assert reply["verdict"] == "inconclusive" and "suspended" in reply["summary"]


def test_nor_does_a_log_file_that_someone_has_replaced(agent, puppet):
    file = Path(agent.ok("launch", **puppet.launch)["log_path"])
    subprocess.run(["sed", "-i.bak", "s/up/down/", file], check=True)
    command = puppet.order("print('ERROR')")
    reply = agent("run", command=command, expect=[{"no_log": "ERROR"}], settle_s=0)
    assert reply["verdict"] == "inconclusive" and "changed from outside" in reply["summary"]


def test_nor_does_an_anchor_that_our_own_label_defeats(agent, simulator):
    simulator.install("import time; os_log('Sync failed', 'Error'); time.sleep(600)")
    app = {"target": simulator.udid, "bundle_id": BUNDLE_ID, "ready": "Sync"}
    reply = agent("verify", **app, expect=[{"no_log": "^Sync failed"}], settle_s=0)
    assert reply["verdict"] == "inconclusive" and "label" in reply["summary"]


def test_a_ready_line_that_could_not_be_heard_is_not_blamed_on_the_app(agent):
    agent.configure(log_limit_mb=0.01, ready_s=0.5)
    app = python("import time; print('x' * 20_000); print('up'); time.sleep(600)")
    assert "limit" in agent.fails("timeout", "launch", **app, ready="up")["summary"]


def test_an_old_line_satisfies_no_wait_among_steps(agent, puppet, project):
    (project / "a.flow.yaml").write_text("steps: [{wait: {match: saved, timeout_s: 0.1}}]")
    capture = agent.ok("launch", **puppet.launch)["capture"]
    puppet.do("print('saved')")
    for named in ({"capture": capture}, {"target": "host"}):
        assert agent("run", steps=[WAIT | named], settle_s=0)["verdict"] == "failed"
    assert agent("run_flow", path="a.flow.yaml")["verdict"] == "failed"
    agent.ok("run", steps=[WAIT | {"since": 0}], settle_s=0)
    agent.ok("terminate")
    assert agent("run", steps=[WAIT])["verdict"] == "failed"
    assert agent("run_flow", path="a.flow.yaml")["verdict"] == "failed"


def test_a_label_that_starts_like_a_constant_hides_no_json(agent):
    line, schema = b'[InfinityScroll] reading {"celsius": 20}', {"required": ["celsius"]}
    assert judge_line(agent, line, {"log": "reading", "schema": schema})["verdict"] == "passed"
