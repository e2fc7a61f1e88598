import json

import pytest

from amplifier_module_tool_device_debugger.core.store import Store
from amplifier_module_tool_device_debugger.operations.dispatch import dispatch
from amplifier_module_tool_device_debugger.operations.registry import operations
from amplifier_module_tool_device_debugger.operations.replies import fitted
from support.agent import Agent, store_root, texts


@pytest.mark.parametrize(
    ("operation", "parameters", "said"),
    [
        ("verfy", {}, "Did you mean verify?"),
        ("listTargets", {}, "Did you mean list_targets?"),
        ("logs", {"sinse": 3}, "Did you mean since?"),
        ("stop", {"keepApp": True}, "Did you mean keep_app?"),
        ("logs", {"command": "ls"}, "command does not apply to logs"),
        ("logs", {"bundle_id": "a.b"}, " more."),
        ("status", {"confirm": True}, "confirm does not apply"),
        ("logs", {"since": "soon"}, "since: input should be a valid integer"),
        ("logs", {"since": True}, "since must be a number"),
        ("logs", {"timeout_s": "nan"}, "timeout_s"),
        ("details", {}, "id is required"),
        ("run", {"command": "a\0b"}, "NUL"),
        ("run", {"expect": '[{"log": '}, "looks like JSON"),
        ("run", {"expect": [{"log": "a", "no_log": "b"}]}, "exactly one"),
        ("run", {"expect": [{"no_log": "a", "count": 1}]}, "go with log"),
        ("run", {"expect": [{"logs": "a"}]}, "expect[0].logs"),
        ("run", {"expect": [{"log": "a", "schema": {"type": "colour"}}]}, "not a JSON Schema"),
        ("run", {"expect": [{"log": "a", "schema": {"$ref": "other.json"}}]}, "its own parts"),
        ("help", {"topic": "setings"}, "Did you mean settings?"),
    ],
)
def test_bad_input_names_its_cause(agent, operation, parameters, said):
    error = agent.fails("invalid_input", operation, **parameters)["error"]
    assert said in f"{error['message']} {error['hint']}"


@pytest.mark.parametrize("raw", [None, [], "logs", {}, {"operation": 7}])
def test_what_is_no_call_is_refused(agent, raw):
    assert dispatch(raw, agent.caller)["error"]["code"] == "invalid_input"


def test_a_huge_call_is_refused(agent):
    agent.fails("too_large", "run", command="x" * 2_000_000)


def test_the_forms_that_models_send_are_accepted(agent):
    reply = agent.ok(
        "verify",
        program="sh",
        args='["-c", "echo $A; exec sleep 600"]',
        env='{"A": 1}',
        expect='[{"log": "^1$", "count": null}]',
        timeout_s="30",
        settle_s="1",
        keep_app="false",
        command=None,
        selector=None,
    )
    assert reply["state"] == "exited"


@pytest.mark.parametrize("name", ["../x", "/etc/passwd", "c123/../..", "c1234\n", "."])
def test_ids_cannot_reach_outside_the_store(agent, name):
    agent.fails("invalid_input", "logs", capture=name)
    agent.fails("invalid_input", "details", id=name)


def test_a_reply_that_is_cut_says_so_and_keeps_the_rest(agent):
    whole = agent.ok("help", topic="settings", max_bytes=100_000)
    reply = agent.ok("help", topic="settings", max_bytes=700)
    assert len(json.dumps(reply)) <= 700 and reply["left_out"]
    kept = texts(agent.ok("details", id=reply["details"], grep="allow_shell:"))
    assert kept == [f"parameters.allow_shell: {whole['parameters']['allow_shell']}"]


def test_cutting_counts_what_it_leaves_out():
    rows = [{"name": f"row {n}"} for n in range(1000)]
    reply = fitted({"ok": True, "summary": "s", "rows": rows}, 1000, Store(store_root()))
    shown = len(reply["rows"])
    assert reply["rows"] == rows[:shown] and shown > 20
    assert reply["left_out"] == {"rows": f"{1000 - shown} of 1000 items"}


@pytest.mark.parametrize("name", operations())
def test_help_describes_every_operation_uncut(agent, name):
    reply = agent.ok("help", topic=name)
    assert reply["example"]["operation"] == name and reply["tiers"] and "left_out" not in reply


@pytest.mark.parametrize(
    ("approval", "answer", "asked", "allowed"),
    [
        ("ask", True, 1, True),
        ("ask", False, 1, False),
        ("allow", False, 0, True),
        ("deny", True, 0, False),
    ],
)
def test_approval(project, approval, answer, asked, allowed):
    questions = []
    agent = Agent(
        project, config={"approval": approval}, ask_human=lambda q: questions.append(q) or answer
    )
    agent.fails("denied", "prune")
    assert agent("prune", confirm=True)["ok"] is allowed
    assert len(questions) == asked


def test_the_host_is_a_target(agent):
    assert [row["id"] for row in agent.ok("list_targets", query="host")["targets"]] == ["host"]


def test_doctor_answers_whatever_is_broken(agent, project, monkeypatch):
    assert agent.ok("doctor")["tiers"]["host"] is True
    (project / ".device-debugger.json").write_text("{broken")
    monkeypatch.setenv("DEVICE_DEBUGGER_HOME", str(project / ".device-debugger.json" / "store"))
    reply = agent.ok("doctor")
    assert reply["ready"] is False
    assert [(c["name"], c["status"]) for c in reply["checks"][:2]] == [
        ("settings", "fail"),
        ("store", "fail"),
    ]
