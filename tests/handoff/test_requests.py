"""How an agent's requests are answered, in the shapes that the real agents send."""

import asyncio
import itertools
import subprocess

import pytest
from acp import RequestError, schema

from amplifier_module_tool_device_debugger.debug.handoff.client import AcpClient
from amplifier_module_tool_device_debugger.debug.handoff.terms import Terms
from amplifier_module_tool_device_debugger.debug.handoff.transcript import AnswerPrinter

_IDS = itertools.count()


@pytest.fixture
def client(project):
    terms = Terms("agent", project, ("debug_inspect", "debug_command"), True, {})
    return AcpClient(terms, AnswerPrinter(print, print, bool))


def allows(client, announced=None, call_id=None, **request):
    """Ask for permission, after the `tool_call` update `announced`, if there is one."""
    call_id = call_id or str(next(_IDS))
    if announced:
        start = schema.ToolCallStart(session_update="tool_call", tool_call_id=call_id, **announced)
        asyncio.run(client.session_update("one", start))
    options = [schema.PermissionOption(option_id="yes", name="yes", kind="allow_once")]
    call = schema.ToolCallUpdate(tool_call_id=call_id, **request)
    outcome = asyncio.run(client.request_permission("one", call, options)).outcome
    return outcome.outcome == "selected"


def git_init(folder, *flags):
    subprocess.run(["git", "init", "-q", *flags, folder], check=True)


def test_a_tool_is_ours_only_if_its_server_is_named(client):
    for server in ("device-debugger", "gdb", "device-debugger-old"):
        is_ours = server == "device-debugger"
        assert allows(client, title=f"mcp__{server}__debug_command") == is_ours
        assert allows(client, title=f"debug_command ({server} MCP Server)") == is_ours
        # Copilot names the server when it announces the call, but not when it asks.
        copilot = {"title": f"{server}-debug_command", "kind": "other"}
        assert allows(client, copilot, title="debug_command", kind="other") == is_ours
    assert not allows(client, title="help")
    assert not allows(client, {"title": "device-debugger-help"}, title="drop_table")


def test_a_call_takes_nothing_from_an_earlier_one_with_its_id(client):
    assert allows(client, {"title": "Read", "kind": "read"}, "call_0")
    assert not allows(client, {"title": "db-drop_table"}, "call_0")


def test_write_does_not_reach_git_under_any_name(client, project):
    git_init(project, "--separate-git-dir", project / ".bare")
    git_init(project / "linked")
    (project / "linked/.git").rename(project / "linked/store")
    (project / "linked/.git").symlink_to("store")
    git_init(project / "vendor/lib")
    (project / "vendor/lib/.git/hooks").rename(project / "hooks")
    (project / "vendor/lib/.git/hooks").symlink_to(project / "hooks")
    (project / "shortcut").symlink_to("vendor/lib/.git")
    for path in (
        *(".git", ".bare/config", "linked/.git/config", "linked/store/hooks/pre-commit"),
        *("vendor/lib/.git/hooks/pre-commit", "shortcut/config", "vendor/lib/.Git/config"),
    ):
        assert not allows(client, kind="edit", raw_input={"path": path}), path
        with pytest.raises(RequestError, match="belongs to git"):
            asyncio.run(client.write_text_file("one", path, ""))
    for path in (".gitignore", ".github/ci.yml", "linked/a.c", "hooks/objects/HEAD"):
        assert allows(client, kind="edit", raw_input={"path": path}), path


def test_git_is_not_deleted_or_moved_with_its_parent_nor_moved_into(client, project):
    git_init(project / "vendor/lib")
    (project / "src").mkdir()
    for kind, path in itertools.product(("delete", "move"), (".", "vendor", "src")):
        assert allows(client, kind=kind, raw_input={"path": path}) == (path == "src")
    for destination in ("vendor/lib/.git/hooks/pre-commit", "../a.c", "b.c"):
        moved = {"path": "a.c", "destination": destination}
        assert allows(client, kind="move", raw_input=moved) == (destination == "b.c")


@pytest.mark.parametrize(
    ("said", "is_answer"),
    [
        ("Info: Operation cancelled by user", False),
        ("It aborted in the assert at orders.c:51.", True),
        ("The task was cancelled before `order` was set.", True),
    ],
)
def test_a_short_answer_after_a_refusal_is_an_answer(client, said, is_answer):
    assert not allows(client, kind="execute")
    text = schema.TextContentBlock(type="text", text=said)
    chunk = schema.AgentMessageChunk(session_update="agent_message_chunk", content=text)
    asyncio.run(client.session_update("one", chunk))
    assert client.has_stopped_at_refusal != is_answer


def test_a_known_agent_is_known_in_a_command_line_too(project):
    assert not Terms("/opt/bin/gemini --acp -m flash", project, (), True, {}).uses_our_files
    assert Terms("copilot --acp --model m", project, (), False, {}).takes_server_by_flag
