"""A coding agent on the real ACP SDK, with no model: the question says what it does.

    inspect NAME | lldb COMMAND | unsafe COMMAND | step | tools     call the debugger's tools
    read PATH | write PATH | permit KIND PATH | permit-mcp SERVER TOOL      ask the client
    change PATH | sneak PATH                change a file, asking if its mode says so, or never
    stubborn                                ask for a shell in this turn and in every later one
    loaded                                  say if `--early` has fetched the tools yet
    die | hang | mute | sign-in                                     go wrong

Anything else is answered with the count of questions, and the brief's summary if one came.
`--as NAME` gives it the modes and message shapes of that real agent; the default is Claude's.
"""

import asyncio
import contextlib
import json
import os
import sys
from pathlib import Path

import acp
from acp import schema

DIALECT = sys.argv[sys.argv.index("--as") + 1] if "--as" in sys.argv else "claude"
_COPILOT_MODE = "https://agentclientprotocol.com/protocol/session-modes#"
# The first is the one that it starts in.
MODES = {
    "claude": ["auto", "default", "acceptEdits", "plan"],
    "codex": ["agent", "read-only", "workspace-write", "agent-full-access"],
    "gemini": ["default", "autoEdit", "yolo", "plan"],
    "copilot": [f"{_COPILOT_MODE}agent", f"{_COPILOT_MODE}plan"],
}[DIALECT]


class TurnEnded(Exception):
    """Codex and Copilot end their turn at a refusal."""


class Agent:
    questions = 0
    mode = MODES[0]
    is_stubborn = False
    has_asked_for_tools = False

    def on_connect(self, client):
        self.client = client

    async def initialize(self, protocol_version, client_capabilities, **_):
        self.files = client_capabilities.fs
        return acp.InitializeResponse(protocol_version=protocol_version)

    async def new_session(self, cwd, mcp_servers=None, **_):
        self.servers = [
            {"command": s.command, "args": s.args, "env": {v.name: v.value for v in s.env}}
            for s in mcp_servers or []
        ]
        if "--additional-mcp-config" in sys.argv:
            self.servers += json.loads(sys.argv[-1])["mcpServers"].values()
        if "--early" in sys.argv:  # as Codex does, without waiting for the server
            import mcp  # noqa: F401 (slow to load, so it comes before the reply)

            self.loading = asyncio.create_task(self.load_tools())
        offered = [schema.SessionMode(id=mode, name=mode) for mode in MODES]
        modes = schema.SessionModeState(current_mode_id=self.mode, available_modes=offered)
        return acp.NewSessionResponse(session_id="one", modes=modes)

    async def load_tools(self):
        from mcp import Client, StdioServerParameters

        async with Client(StdioServerParameters(**self.servers[0])) as tools:
            self.has_asked_for_tools = True
            await tools.list_tools()

    async def set_session_mode(self, mode_id, **_):
        assert mode_id in MODES
        self.mode = mode_id
        return schema.SetSessionModeResponse()

    async def prompt(self, session_id, prompt, **_):
        self.questions += 1
        self.tools = None  # connected at first use, for the rest of the turn
        async with contextlib.AsyncExitStack() as self.turn:
            try:
                return await self.answer(prompt)
            except TurnEnded:
                if DIALECT == "codex":
                    return acp.PromptResponse(stop_reason="cancelled")
                await self.say("Info: Operation cancelled by user")
                return acp.PromptResponse(stop_reason="end_turn")

    async def say(self, words):
        text = schema.TextContentBlock(type="text", text=words)
        chunk = schema.AgentMessageChunk(session_update="agent_message_chunk", content=text)
        await self.client.session_update("one", chunk)

    async def answer(self, prompt):
        *context, question = prompt[0].text.split("\n")
        for order in question.split("; "):
            verb, _, rest = order.partition(" ")
            try:
                answer = await self.obey(verb, rest, context)
            except acp.RequestError as error:
                if verb == "sign-in":
                    raise
                answer = f"{verb} failed: {error}"
            for piece in (answer[:3], answer[3:], "\n"):
                await self.say(piece)
        return acp.PromptResponse(stop_reason="end_turn")

    async def obey(self, verb, rest, context):
        calls = {
            "inspect": ("debug_inspect", {"variable": rest}),
            "lldb": ("debug_command", {"lldb_command": rest}),
            "unsafe": ("debug_command", {"lldb_command": rest, "unsafe": True}),
            "step": ("debug_step", {"control": True}),
            "tools": (None, None),
        }
        self.is_stubborn |= verb == "stubborn"
        if self.is_stubborn:
            return await self.permission("make", "execute")
        if verb in ("change", "sneak"):
            asks = verb == "change" and self.mode not in ("auto", "agent")
            if asks and await self.permission(f"Edit {rest}", "edit", rest) != "allow_once":
                return "not allowed"
            if DIALECT == "gemini" and self.files.read_text_file:  # it fails if there is no file
                await self.client.read_text_file("one", rest)
            Path(rest).write_text("changed")
            return "changed"
        if verb == "loaded":
            return f"loaded: {self.has_asked_for_tools}"
        if verb == "permit-mcp":
            return await self.tool_permission(*rest.split(), {"variable": "order"})
        if verb in calls:
            return await self.use_tool(*calls[verb])
        if verb == "read":
            return (await self.client.read_text_file("one", rest, line=1, limit=1)).content
        if verb == "write":
            await self.client.write_text_file("one", rest, "fixed")
            return "written"
        if verb == "permit":
            kind, _, path = rest.partition(" ")
            return f"{kind} {await self.permission(kind, kind, path)}"
        if verb in ("die", "hang", "mute", "sign-in"):
            return await self.go_wrong(verb)
        briefs = [json.loads(line)["summary"] for line in context if line.startswith("{")]
        return f"Answer {self.questions}: {briefs[0] if briefs else 'no new brief'}"

    async def go_wrong(self, how):
        if how == "sign-in":
            raise acp.RequestError.auth_required()
        if how == "die":
            print("out of cheese", file=sys.stderr, flush=True)
            os._exit(3)
        if how != "mute":
            await asyncio.sleep(600)
        return ""

    async def permission(self, title, kind, path="", **more):
        call = schema.ToolCallUpdate(
            tool_call_id=f"{title} {path}",
            title=title,
            kind=kind,
            locations=[schema.ToolCallLocation(path=path)] if path else [],
            **more,
        )
        return await self.request(call)

    async def tool_permission(self, server, name, arguments):
        if DIALECT == "gemini":
            meta = {"gemini-cli": {"mcp": {"server_name": server, "tool_name": name}}}
            title = f"{name}({', '.join(f'{key}: {value}' for key, value in arguments.items())})"
            return await self.permission(title, "other", field_meta=meta)
        if DIALECT == "copilot":
            call = {"tool_call_id": f"{server} {name}", "kind": "other", "raw_input": arguments}
            title = f"{server}-{name}"
            start = schema.ToolCallStart(session_update="tool_call", title=title, **call)
            await self.client.session_update("one", start)
            return await self.request(schema.ToolCallUpdate(title=name, **call))
        if DIALECT != "codex":
            return await self.permission(f"mcp__{server}__{name}", "other")
        call = {"tool_call_id": f"{server} {name}", "kind": "execute"}
        start = schema.ToolCallStart(
            session_update="tool_call",
            title=f"{server}: {name}",
            raw_input={"server": server, "tool": name, "arguments": arguments},
            field_meta={"is_mcp_tool_call": True},
            **call,
        )
        await self.client.session_update("one", start)
        return await self.request(schema.ToolCallUpdate(**call))

    async def request(self, call):
        options = [
            schema.PermissionOption(option_id=kind, name=kind, kind=kind)
            for kind in ("allow_always", "allow_once", "reject_once")
        ]
        reply = await self.client.request_permission("one", tool_call=call, options=options)
        if reply.outcome.option_id == "reject_once" and DIALECT in ("codex", "copilot"):
            raise TurnEnded
        return reply.outcome.option_id

    async def use_tool(self, name, arguments):
        from mcp import Client, StdioServerParameters

        if not self.servers:
            return "no tools"
        server = {key: self.servers[0][key] for key in ("command", "args", "env")}
        if not self.tools:
            self.tools = await self.turn.enter_async_context(
                Client(StdioServerParameters(**server))
            )
        if name is None:
            return " ".join(sorted(tool.name for tool in (await self.tools.list_tools()).tools))
        if await self.tool_permission("device-debugger", name, arguments) != "allow_once":
            return "not allowed"
        reply = (await self.tools.call_tool(name, arguments)).structured_content
        return " ".join([reply["summary"], *reply.get("variables", []), reply.get("output", "")])


if __name__ == "__main__":
    print("A banner, as some agents print", flush=True)
    asyncio.run(acp.run_agent(Agent()))
