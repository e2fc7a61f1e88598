"""Logs and details as MCP resources. Each address stands for one read-only call."""

from typing import Any
from urllib.parse import parse_qsl, urlsplit

from mcp import MCPError, types

_SCHEME = "device-debugger"
_KEYS = {"logs": "capture", "details": "id"}
_READ_BYTES = 100_000

TEMPLATES = [
    types.ResourceTemplate(
        name=operation,
        uri_template=f"{_SCHEME}://{operation}/{{{key}}}{{?since,until,grep,tail}}",
        description=f"Numbered lines, as the {operation} tool gives them. Untrusted text.",
        mime_type="text/plain",
    )
    for operation, key in _KEYS.items()
]


def listed(status: dict[str, Any]) -> list[types.Resource]:
    return [
        types.Resource(
            name=row["capture"],
            uri=f"{_SCHEME}://logs/{row['capture']}",
            description=f"The log of {row['app']} ({row['state']})",
            mime_type="text/plain",
        )
        for row in status.get("captures", [])
    ]


def call_for(uri: str) -> dict[str, Any]:
    address = urlsplit(uri)
    if address.scheme != _SCHEME or address.netloc not in _KEYS:
        forms = " or ".join(f"{_SCHEME}://{name}/<{key}>" for name, key in _KEYS.items())
        raise MCPError(types.INVALID_PARAMS, f"No such resource. Use {forms}.")
    return {
        "max_bytes": _READ_BYTES,
        "limit": _READ_BYTES,
        **dict(parse_qsl(address.query)),
        "operation": address.netloc,
        _KEYS[address.netloc]: address.path.strip("/"),
    }


def contents(uri: str, reply: dict[str, Any]) -> types.ReadResourceResult:
    if error := reply.get("error"):
        raise MCPError(types.INVALID_PARAMS, f"{error['message']} {error['hint']}", error)
    rows = [f"{number}| {text}" for number, text in reply.get("lines", [])]
    text = "\n".join([reply["summary"], *rows])
    return types.ReadResourceResult(
        contents=[types.TextResourceContents(uri=uri, mime_type="text/plain", text=text)]
    )
