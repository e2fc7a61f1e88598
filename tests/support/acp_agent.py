"""A coding agent on the real ACP SDK, with no model: the question says what it does.

    inspect NAME | lldb COMMAND | unsafe COMMAND | step | tools     call the debugger's tools
    read PATH | write PATH | permit KIND PATH                       ask the client
    die | hang | mute | sign-in                                     go wrong

Anything else is answered with the count of questions, and the brief's summary if one came.
"""

import asyncio
import contextlib
import json
import os
import sys

import acp
from acp import schema


class Agent:
    questions = 0

    def on_connect(self, client):
        self.client = client

    async def initialize(self, protocol_version, **_):
        return acp.InitializeResponse(protocol_version=protocol_version)

    async def new_session(self, cwd, mcp_servers=None, **_):
        self.servers = [
            {"command": s.command, "args": s.args, "env": {v.name: v.value for v in s.env}}
            for s in mcp_servers or []
        ]
        if "--additional-mcp-config" in sys.argv:
            self.servers += json.loads(sys.argv[-1])["mcpServers"].values()
        return acp.NewSessionResponse(session_id="one")

    async def prompt(self, session_id, prompt, **_):
        self.questions += 1
        self.tools = None  # connected at first use, for the rest of the turn
        async with contextlib.AsyncExitStack() as self.turn:
            return await self.answer(session_id, prompt)

    async def answer(self, session_id, prompt):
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
                text = schema.TextContentBlock(type="text", text=piece)
                chunk = schema.AgentMessageChunk(session_update="agent_message_chunk", content=text)
                await self.client.session_update(session_id, chunk)
        return acp.PromptResponse(stop_reason="end_turn")

    async def obey(self, verb, rest, context):
        calls = {
            "inspect": ("debug_inspect", {"variable": rest}),
            "lldb": ("debug_command", {"lldb_command": rest}),
            "unsafe": ("debug_command", {"lldb_command": rest, "unsafe": True}),
            "step": ("debug_step", {"control": True}),
            "tools": (None, None),
        }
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

    async def permission(self, title, kind, path=""):
        call = schema.ToolCallUpdate(
            tool_call_id=f"{title} {path}",
            title=title,
            kind=kind,
            locations=[schema.ToolCallLocation(path=path)] if path else [],
        )
        options = [
            schema.PermissionOption(option_id=kind, name=kind, kind=kind)
            for kind in ("allow_always", "allow_once", "reject_once")
        ]
        reply = await self.client.request_permission("one", tool_call=call, options=options)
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
        if await self.permission(f"mcp__device-debugger__{name}", "other") != "allow_once":
            return "not allowed"
        reply = (await self.tools.call_tool(name, arguments)).structured_content
        return " ".join([reply["summary"], *reply.get("variables", []), reply.get("output", "")])


if __name__ == "__main__":
    print("A banner, as some agents print", flush=True)
    asyncio.run(acp.run_agent(Agent()))
