"""What an MCP client pays for this server."""

import json
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from harness import Figure, compare

from amplifier_module_tool_device_debugger.frontends.mcp.tools import MAX_BYTES, MAX_CORE_BYTES
from support.agent import CLI

EMPTY_SERVER = """
import asyncio
from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

async def list_tools(context, params):
    return types.ListToolsResult(tools=[])

async def main():
    server = Server("empty", on_list_tools=list_tools)
    async with stdio_server() as streams:
        await server.run(*streams, server.create_initialization_options())

asyncio.run(main())
"""
CLIENT = {
    "protocolVersion": "2025-06-18",
    "capabilities": {},
    "clientInfo": {"name": "b", "version": "1"},
}


def first_tools(argv: list[str]) -> list[dict]:
    with subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        for message in (
            {"id": 1, "method": "initialize", "params": CLIENT},
            {"method": "notifications/initialized"},
            {"id": 2, "method": "tools/list"},
        ):
            server.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
            server.stdin.flush()
            answer = json.loads(server.stdout.readline()) if "id" in message else None
        server.kill()
    return answer["result"]["tools"]


def figures(project: Path) -> Iterator[Figure]:
    for flags, limit in (([], MAX_BYTES), (["--only", "core"], MAX_CORE_BYTES)):
        tools = first_tools([CLI, "mcp", *flags])
        size = len(json.dumps([[t["name"], t["description"], t["inputSchema"]] for t in tools]))
        yield Figure(
            f"names, descriptions and schemas of {len(tools)} MCP tools", size, limit, "bytes"
        )
    yield compare(
        "first tools/list, against an empty server",
        lambda: first_tools([CLI, "mcp"]),
        lambda: first_tools([sys.executable, "-c", EMPTY_SERVER]),
        1.3,
        runs=15,
    )
