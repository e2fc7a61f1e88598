import asyncio
import base64
import io
import json
import os
import subprocess
import sys

import jsonschema
import pytest
from mcp import Client, MCPError, StdioServerParameters, types
from PIL import Image

from amplifier_module_tool_device_debugger.frontends.mcp.missing_tools import note_missing_tools
from amplifier_module_tool_device_debugger.frontends.mcp.tools import (
    MAX_BYTES,
    MAX_CORE_BYTES,
    may_return_image,
    tool_for,
    tool_result,
)
from amplifier_module_tool_device_debugger.operations.registry import operations
from support import debuggee
from support.agent import CLI, eventually, is_alive
from support.needs import need_program
from support.xcode_project import XcodeProject


def connect(project, *flags, **options):
    server = StdioServerParameters(
        command=CLI, args=["mcp", *flags], cwd=project, env=dict(os.environ)
    )
    return Client(server, **options)


def filled(tool):
    empty = {"string": "", "integer": 0, "number": 0, "boolean": False, "array": [], "object": {}}
    return {name: empty[each["type"]] for name, each in tool.input_schema["properties"].items()}


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_the_official_client_runs_the_loop(project, puppet, mode):
    progress = []

    async def note(done, total, message):
        progress.append(message)

    async with connect(project, mode=mode) as client:
        command = puppet.order("print('order placed')") + " && sleep 0.5"
        arguments = {**puppet.launch, "command": command, "expect": [{"log": "placed"}]}
        result = await client.call_tool("verify", arguments, progress_callback=note)
        reply = result.structured_content
        assert reply["verdict"] == "passed" and json.loads(result.content[0].text) == reply
        assert "Running the command" in progress

        failed = await client.call_tool("run", {"command": "seq 50; exit 1", "settle_s": 0})
        assert failed.is_error and failed.structured_content["verdict"] == "failed"

        (log,) = (await client.list_resources()).resources
        assert "2| order placed" in (await client.read_resource(log.uri)).contents[0].text
        details = f"device-debugger://details/{failed.structured_content['details']}?tail=1"
        assert (await client.read_resource(details)).contents[0].text.endswith("\n50| 50")
        with pytest.raises(MCPError, match="not an id"):
            await client.read_resource("device-debugger://details/../../secrets")
    eventually(lambda: not is_alive(reply["pid"]))


async def test_every_operation_is_a_small_tool_with_true_hints(project):
    async with connect(project) as client:
        tools = {tool.name: tool for tool in (await client.list_tools()).tools}
        for name in ("help", "doctor", "status", "list_targets"):  # checked against output_schema
            assert not (await client.call_tool(name)).is_error
        assert not (await client.call_tool("stop", {"max_bytes": 2000})).is_error
        assert (await client.call_tool("status", {"operation": "prune"})).is_error
    assert list(tools) == list(operations())

    def hints(name):
        said = tools[name].annotations
        return said.read_only_hint, said.destructive_hint, said.idempotent_hint

    assert hints("logs") == (True, False, True)
    assert hints("verify") == (False, False, False)
    assert hints("stop") == (False, False, True)
    assert hints("prune") == hints("crash_delete") == hints("install") == (False, True, True)
    assert hints("debug_stop") == (False, False, True) and not any(hints("debug_step"))
    assert tools["debug_command"].annotations.open_world_hint
    loaded = [[tool.name, tool.description, tool.input_schema] for tool in tools.values()]
    assert len(json.dumps(loaded)) <= MAX_BYTES

    verify = tools["verify"].input_schema["properties"]
    assert {"log", "no_log", "exit_code"} <= verify["expect"]["items"]["properties"].keys()
    assert "{visible:selector}" in verify["expect"]["description"]
    assert "app" in verify["expect"]["items"]["properties"]["source"]["enum"]
    assert "true" not in verify["network"]["description"]  # which its type would refuse
    assert "operation" in verify["steps"]["items"]["properties"]
    assert "shell line" in verify["command"]["description"]
    assert "label_contains" in tools["tap"].input_schema["properties"]["selector"]["properties"]
    # Some hosts check a call against the schema, so a shape must not refuse what works.
    for name, operation in operations().items():
        jsonschema.validate(operation.example, tools[name].input_schema)
    jsonschema.validate({"selector": {"label": "Go", "within": "row"}}, tools["tap"].input_schema)
    checks = [{"visible": "Saved"}, {"not_visible": {"label": "Error"}}]
    jsonschema.validate({"expect": checks}, tools["verify"].input_schema)


async def test_a_long_build_reports_progress_and_a_debugger_stops(project, stand_ins, simulator):
    need_program("git")
    debuggee.build(project)
    gate = XcodeProject(project, stand_ins).hold_builds()

    async def note(done, total, message):
        if "target Weather" in message:  # the build ends only once this has been heard
            gate.touch()

    async with connect(project) as client:
        built = await client.call_tool("build", {"timeout_s": 60}, progress_callback=note)
        assert built.structured_content["succeeded"]

        brief = (await client.call_tool("debug_start", {"program": "./orders"})).structured_content
        assert brief["source"]["line"] == debuggee.line_of("fault")
        seen = await client.call_tool("debug_inspect", {"variable": "order->customer"})
        assert seen.structured_content["variables"][0].endswith("= NULL")
        assert (await client.call_tool("debug_command", {"lldb_command": "c"})).is_error
    eventually(lambda: not is_alive(brief["pid"]))


async def test_core_is_a_short_list_that_closes_the_loop(project):
    async with connect(project, "--only", "core") as client:
        tools = {tool.name: tool for tool in (await client.list_tools()).tools}
        unlisted = {"program": "echo", "args": ["up"], "expect": [{"log": "up"}], "push": "off"}
        assert not (await client.call_tool("verify", unlisted)).is_error

        async def hint(name, **arguments):
            return (await client.call_tool(name, arguments)).structured_content["error"]["hint"]

        assert "--only" in await hint("status")
        assert "topic=expect" in await hint("run", command="true", expect=[{"contains": "up"}])
        assert "call run" in await hint("verify", command="true")
        assert "no tool prune" in await hint("details", id="d0000")
        on_swipe = await client.call_tool("help", {"topic": "swipe"})
        assert "no tool swipe" in on_swipe.structured_content["summary"]

        for name in ("logs", "restart"):  # from a model that fills in every field
            assert not (await client.call_tool(name, filled(tools[name]))).is_error
    assert len(tools) <= 20 and tools.keys() >= {"verify", "prove", "gate", "tap", "logs", "help"}
    loaded = [[tool.name, tool.description, tool.input_schema] for tool in tools.values()]
    assert len(json.dumps(loaded)) <= MAX_CORE_BYTES
    assert "match" in tools["wait"].input_schema["properties"]


async def test_a_call_over_the_limit_carries_on_as_a_job(project):
    async def call(name, **arguments):
        reply = (await client.call_tool(name, arguments)).structured_content
        while name != "verify" and reply.get("error", {}).get("code") == "timeout":
            reply = (await client.call_tool("wait", {"job": reply["job"]})).structured_content
        return reply

    held = "echo $$ > shell; until [ -e go ]; do sleep 0.05; done; echo released"
    check = {"program": "sleep", "args": ["600"], "command": held, "settle_s": 0}
    shell = project / "shell"
    async with connect(project, "--only", "verify,status", "--max-call-s", "0.2") as client:
        assert "verify builds" in client.instructions and "call prove" not in client.instructions
        first = await call("verify", **check)
        pid = int(
            await asyncio.to_thread(eventually, lambda: shell.exists() and shell.read_text(), 60)
        )
        assert "was cancelled" in (await call("stop", job=first["job"]))["summary"]
        await asyncio.to_thread(eventually, lambda: not is_alive(pid))
        assert (await call("wait", job=first["job"]))["error"]["code"] == "cancelled"

        early = await call("verify", **check, expect=[{"output": "released"}])
        job = early["job"]
        assert not early["ok"] and "verdict" not in early
        assert f"wait job={job}" in early["error"]["hint"]
        assert f"verify (job={job})" in (await call("status"))["summary"]
        (project / "go").touch()
        reply = await call("wait", job=job)
        assert reply["verdict"] == "passed" and await call("wait", job=job) == reply
        assert await call("wait", job=job, command="", timeout_s=0) == reply
        assert "already ended" in (await call("stop", job=job))["summary"]
        assert (await call("wait", job="call-0"))["error"]["code"] == "not_found"
        assert (await call("wait", job=job, match="x"))["error"]["code"] == "invalid_input"


async def test_codex_gets_an_image_without_the_structured_content_that_hides_it(project):
    Image.new("RGB", (40, 80), "white").save(project / "before.png")
    Image.new("RGB", (40, 80), "black").save(project / "after.png")
    codex = types.Implementation(name="codex-mcp-client", version="0.177.3")
    async with connect(project, client_info=codex) as client:
        tools = {tool.name: tool for tool in (await client.list_tools()).tools}
        images = {"baseline": "before.png", "path": "after.png"}
        result = await client.call_tool("visual_diff", images)
        assert (await client.call_tool("status")).structured_content["ok"]
    assert result.structured_content is None and result.content[-1].type == "image"
    assert json.loads(result.content[0].text)["changed"]
    assert tools["screenshot"].output_schema is None and tools["status"].output_schema


@pytest.mark.parametrize(
    ("hint", "named"),
    [
        ("Answer it with alert first.", "alert"),
        ("inspect what=schemes lists them.", "inspect"),
        ("Call terminate with capture=c1.", "terminate"),
        ("Fix it, then call clean.", "clean"),
        ("Check the cable, then call start_wda.", "start_wda"),
        ("Run git status in it, or pod install. Please report it; see logs.", None),
    ],
)
def test_a_hint_says_which_of_its_tools_the_server_lacks(hint, named):
    reply = {"ok": False, "summary": "No.", "error": {"hint": hint}}
    note_missing_tools(reply, {"run", "logs"})
    added = reply["error"]["hint"].removeprefix(hint)
    assert f"no tool {named}:" in added if named else not added


def test_the_screenshots_of_steps_and_of_a_proof_come_back(project):
    Image.new("RGB", (40, 80)).save(shot := str(project / "shot.png"))
    for part in ({"steps": [{"path": shot}]}, {"after": {"screenshot": shot}}):
        assert tool_result({"ok": True, "summary": "Done.", **part}).content[-1].type == "image"
    assert may_return_image(tool_for(operations()["prove"]))


def test_an_image_is_known_by_its_suffix_in_any_case(project):
    Image.new("RGB", (40, 80)).save(project / "shot.PNG")
    result = tool_result({"ok": True, "summary": "Saved.", "path": str(project / "shot.PNG")})
    assert result.content[-1].type == "image"


async def test_only_and_single(project):
    async with connect(project, "--only", "ui,debug,capture") as client:
        names = {tool.name for tool in (await client.list_tools()).tools}
        assert names >= {"ui_dump", "debug_start", "status", "help"} and "verify" not in names
        assert (await client.call_tool("run", {"command": "touch ran"})).is_error
    async with connect(project, "--single", "--only", "status") as client:
        (tool,) = (await client.list_tools()).tools
        assert not (await client.call_tool(tool.name, {"operation": "status"})).is_error
        assert (
            await client.call_tool(tool.name, {"operation": "run", "command": "touch ran"})
        ).is_error
    assert not (project / "ran").exists()
    typo = subprocess.run([CLI, "mcp", "--only", "lop"], capture_output=True, text=True)
    assert typo.returncode == 2 and "Did you mean loop?" in typo.stderr and not typo.stdout


async def test_cancelling_ends_the_command_and_an_image_comes_back_reduced(project):
    shell = project / "shell"
    Image.new("RGB", (1179, 2556), "white").save(project / "before.png")
    Image.new("RGB", (1179, 2556), "black").save(project / "after.png")
    async with connect(project) as client:
        running = asyncio.create_task(
            client.call_tool("run", {"command": "echo $$ > shell; exec sleep 600"})
        )
        pid = int(
            await asyncio.to_thread(eventually, lambda: shell.exists() and shell.read_text(), 60)
        )
        running.cancel()
        await asyncio.to_thread(eventually, lambda: not is_alive(pid))
        assert not (await client.call_tool("status")).is_error

        result = await client.call_tool(
            "visual_diff", {"baseline": "before.png", "path": "after.png"}
        )
    assert Image.open(io.BytesIO(base64.b64decode(result.content[-1].data))).height == 1000
    assert "of its size" in result.content[-2].text
    assert result.structured_content["image_note"] == result.content[-2].text


def test_it_leaves_with_its_parent_though_stdin_stays_open(project):
    wrapper = f"import subprocess; server = subprocess.Popen([{CLI!r}, 'mcp']); server.wait()"
    client = {
        "protocolVersion": "2025-06-18",
        "capabilities": {},
        "clientInfo": {"name": "t", "version": "1"},
    }
    launch = {"name": "launch", "arguments": {"program": "sleep", "args": ["600"]}}
    with subprocess.Popen(
        [sys.executable, "-c", wrapper], cwd=project, stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as parent:

        def send(**message):
            parent.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
            parent.stdin.flush()
            return json.loads(parent.stdout.readline()) if "id" in message else None

        send(id=1, method="initialize", params=client)
        send(method="notifications/initialized")
        pid = send(id=2, method="tools/call", params=launch)["result"]["structuredContent"]["pid"]
        parent.kill()
        assert parent.stdout.read() == b""  # the server has gone, and wrote nothing else
    assert not is_alive(pid)


def test_a_missing_extra_names_its_install_command():
    without = """
import runpy, sys
sys.modules["mcp"] = None
runpy.run_module("amplifier_module_tool_device_debugger", run_name="__main__")"""
    done = subprocess.run([sys.executable, "-c", without, "mcp"], capture_output=True, text=True)
    assert done.returncode == 1 and "[mcp]" in done.stderr and not done.stdout
