"""Operations as MCP tools, replies as MCP results, and logs as MCP resources."""

import json
from collections.abc import Sequence
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from mcp import MCPError, types

from ...operations import single_tool
from ...operations.help import fields_of
from ...operations.registry import Operation, Risk
from ..images import MEDIA_TYPE, image_paths, reduced_image
from . import inputs

# The limit for all tools' names, descriptions and input schemas, which a client loads at once.
MAX_BYTES = 39_000
MAX_CORE_BYTES = 11_900
# Given structured content, these clients show their model nothing else, not even an image.
_DROP_IMAGES = frozenset({"codex-mcp-client"})
ANY_REPLY = {"type": "object", "required": ["ok", "summary"]}
# An operation with one of these parameters can do whatever its caller asks.
_OPEN_ENDED = frozenset({"command", "steps", "program", "lldb_command"})
_IMAGE_FIELDS = ("path", "screenshot", "after")
_MAX_IMAGES = 3
_SCHEME = "device-debugger"
_KEYS = {"logs": "capture", "details": "id"}
_READ_BYTES = 100_000
RESOURCE_TEMPLATES = [
    types.ResourceTemplate(
        name=operation,
        uri_template=f"{_SCHEME}://{operation}/{{{key}}}{{?since,until,grep,tail}}",
        description=f"Numbered lines, as the {operation} tool gives them. Untrusted text.",
        mime_type="text/plain",
    )
    for operation, key in _KEYS.items()
]


def tool_for(operation: Operation, is_short: bool = False) -> types.Tool:
    is_read_only = operation.risk is Risk.READ_ONLY
    return types.Tool(
        name=operation.name,
        description=inputs.description(operation, is_short),
        input_schema=inputs.input_schema(operation, is_short),
        output_schema=_output_schema(operation),
        annotations=types.ToolAnnotations(
            read_only_hint=is_read_only,
            destructive_hint=operation.can_destroy,
            idempotent_hint=is_read_only or operation.is_idempotent,
            open_world_hint=not _OPEN_ENDED.isdisjoint(operation.input.model_fields),
        ),
    )


def one_tool_for(offered: Sequence[Operation]) -> types.Tool:
    return types.Tool(
        name=single_tool.NAME,
        description=single_tool.description(offered),
        input_schema=single_tool.input_schema(offered),
        output_schema=ANY_REPLY,
        annotations=types.ToolAnnotations(
            read_only_hint=all(op.risk is Risk.READ_ONLY for op in offered),
            destructive_hint=any(op.can_destroy for op in offered),
        ),
    )


def drops_images(client: types.InitializeRequestParams | None) -> bool:
    return client is not None and client.client_info.name in _DROP_IMAGES


def may_return_image(tool: types.Tool) -> bool:
    fields = (tool.output_schema or {}).get("properties")
    return fields is None or not fields.keys().isdisjoint(_IMAGE_FIELDS)


def tool_result(reply: dict[str, Any], client_drops_images: bool = False) -> types.CallToolResult:
    text = types.TextContent(text=json.dumps(reply, ensure_ascii=False))
    blocks = [block for path in image_paths(reply)[-_MAX_IMAGES:] for block in _image(path)]
    structured: dict[str, Any] | None = reply
    # Claude Code shows the structured content in place of every text, so the note goes there too.
    if notes := [block.text for block in blocks if isinstance(block, types.TextContent)]:
        structured = None if client_drops_images else {**reply, "image_note": " ".join(notes)}
    return types.CallToolResult(
        content=[text, *blocks], structured_content=structured, is_error=not reply["ok"]
    )


def log_resources(status: dict[str, Any]) -> list[types.Resource]:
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
    """Return the read-only call that a resource address stands for."""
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


def resource_contents(uri: str, reply: dict[str, Any]) -> types.ReadResourceResult:
    if error := reply.get("error"):
        raise MCPError(types.INVALID_PARAMS, f"{error['message']} {error['hint']}", error)
    rows = [f"{number}| {text}" for number, text in reply.get("lines", [])]
    text = "\n".join([reply["summary"], *rows])
    return types.ReadResourceResult(
        contents=[types.TextResourceContents(uri=uri, mime_type="text/plain", text=text)]
    )


def _output_schema(operation: Operation) -> dict[str, Any]:
    """Describe the reply. Only ok and summary are required: empty fields are left out."""
    fields = {field.name: {"type": field.types} for field in fields_of(operation.output)}
    return {
        "type": "object",
        "properties": {"ok": {"type": "boolean"}, **fields},
        "required": ["ok", "summary"],
    }


def _image(path: str) -> list[types.ContentBlock]:
    """Return a reduced copy of a screenshot, and a note on its scale."""
    image = reduced_image(path)
    if image is None:
        return []
    return [
        types.TextContent(text=image.note),
        types.ImageContent(data=image.base64, mime_type=MEDIA_TYPE),
    ]
