"""Typing at a host program's prompt, and searching help."""

import pytest

from support.agent import python, store_root, texts

ASKS = python(
    "import sys\n"
    "while True:\n"
    "    print('Name? ', flush=True)\n"
    "    name = sys.stdin.readline()\n"
    "    if name in ('', 'quit\\n'): exit(3 if name else 0)\n"
    "    print('Hello', name.strip(), 10 // len(name.strip()))"
) | {"ready": "Name"}


def test_a_program_answers_until_its_input_ends(agent):
    agent.ok("launch", **ASKS)
    reply = agent.ok("send_input", text="Zoë $(x)", match="Name")
    assert texts(reply) == ["Hello Zoë $(x) 1", "Name? "] and reply["cursor"] == 3
    agent.fails("too_large", "send_input", text="x" * 5000)
    missed = agent.fails("timeout", "send_input", text="Al", match="Goodbye", timeout_s=0.3)
    assert "was sent" in missed["error"]["hint"]
    assert agent.ok("send_input", text="\x04", submit=False, settle_s=20)["state"] == "exited"
    agent.fails("not_ready", "send_input", text="late")


def test_a_crash_comes_with_the_input_that_caused_it(agent):
    agent.ok("launch", **ASKS)
    reply = agent.fails("tool_failed", "send_input", text="", settle_s=20)
    assert "ZeroDivisionError" in reply["crash"]["message"]


def test_input_that_nobody_reads_is_reported(agent):
    agent.ok("launch", **python("import time; print('up'); time.sleep(600)"), ready="up")
    assert "has not read" in agent.ok("send_input", text="hello", settle_s=0.2)["summary"]


def test_a_prompt_for_a_password_makes_the_answer_a_secret(agent):
    agent.ok("launch", **python("print('got', input('Password: '))"), ready="Password")
    reply = agent.ok("send_input", text="hunter22", match="got")
    assert reply["secure"] and texts(reply) == ["got <secret>"]


def test_input_is_a_step_whose_secret_is_not_stored(agent):
    steps = [
        {"operation": "send_input", "text": "hunter22", "secure": True, "match": "Hello"},
        {"operation": "send_input", "text": "quit", "settle_s": 20},
    ]
    reply = agent.ok("verify", **ASKS, steps=steps, expect=[{"app_exit": 3}])
    saved = agent.ok("save_flow", path="a.flow.yaml")
    assert "hunter22" not in str(reply) + (agent.project / "a.flow.yaml").read_text()
    files = [file for file in store_root().rglob("*") if file.is_file()]
    holders = {file.parent.name for file in files if b"hunter22" in file.read_bytes()}
    assert holders == {reply["capture"]}  # the program printed it
    assert len(saved["variables"]) == 1
    agent.ok("run_flow", path="a.flow.yaml", variables=dict.fromkeys(saved["variables"], "other"))


@pytest.mark.parametrize(
    ("query", "topic"),
    [("stdin", "send_input"), ("how do I check the exit code", "expect"), ("Crashes", "crashes")],
)
def test_help_is_searched_by_words(agent, query, topic):
    matches = agent.ok("help", query=query)["matches"]
    assert topic in list(matches)[:2]
    for name in matches:
        agent.ok("help", topic=name)


def test_an_unknown_topic_names_those_that_mention_it(agent):
    assert "send_input" in agent.fails("invalid_input", "help", topic="stdin")["error"]["hint"]
    assert "matches" not in agent.ok("help", query="zzzz")
