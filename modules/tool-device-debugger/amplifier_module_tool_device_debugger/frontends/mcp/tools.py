"""Operations as MCP tools."""

from collections.abc import Sequence
from typing import Any

from mcp import types

from ...operations import single_tool
from ...operations.describing import fields_of, own_parameters
from ...operations.registry import Operation, Risk

# Names, descriptions and input schemas of all tools together, which a client loads at once.
MAX_BYTES = 30_000
# What an operation that takes one of these does is up to its caller.
_OPEN_ENDED = frozenset({"command", "steps", "program", "lldb_command"})


def tool_for(operation: Operation) -> types.Tool:
    is_read_only = operation.risk is Risk.READ_ONLY
    return types.Tool(
        name=operation.name,
        description=operation.summary,
        input_schema=_input_schema(operation),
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
        output_schema={"type": "object", "required": ["ok", "summary"]},
        annotations=types.ToolAnnotations(
            read_only_hint=all(op.risk is Risk.READ_ONLY for op in offered),
            destructive_hint=any(op.can_destroy for op in offered),
        ),
    )


def _input_schema(operation: Operation) -> dict[str, Any]:
    properties = {}
    for parameter in fields_of(operation.input):
        properties[parameter.name] = parameter.schema()
        if parameter.choices and parameter.type == "string":
            properties[parameter.name]["enum"] = parameter.choices
    if operation.risk is not Risk.READ_ONLY:
        del properties["max_bytes"]  # still accepted, but nobody repeats an action to see more
    required = [parameter.name for parameter in own_parameters(operation) if parameter.is_required]
    return {"type": "object", "properties": properties} | (
        {"required": required} if required else {}
    )


def _output_schema(operation: Operation) -> dict[str, Any]:
    """Only two fields are promised, since empty ones are left out and a failure adds evidence."""
    fields = {field.name: {"type": field.types} for field in fields_of(operation.output)}
    return {
        "type": "object",
        "properties": {"ok": {"type": "boolean"}, **fields},
        "required": ["ok", "summary"],
    }
