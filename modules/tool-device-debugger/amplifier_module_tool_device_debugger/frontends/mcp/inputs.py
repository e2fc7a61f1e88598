"""Each tool's input schema: every parameter's type, and words for what a model cannot guess."""

from typing import Any

from pydantic import BaseModel

from ...operations.help import Parameter, fields_of, own_parameters
from ...operations.registry import Operation, Risk
from ...ui.models import Selector
from ...verify.expectations import KINDS, USAGE

Schema = dict[str, Any]

# There is no room to describe every parameter. These get the words that `help` has for them.
_DESCRIBED = {
    "verify": "program command ready ready_port build_command bundle_id settle_s",
    "launch": "program ready",
    "run": "command",
    "prove": "base path",
    "logs": "since",
    "wait": "match",
    "type_text": "text_env",
    "debug_start": "control breakpoints",
    "breakpoint": "location",
    "visual_diff": "baseline",
}
_STEPS = 'Calls to make first: {"operation": "tap", "selector": ...}.'
_EXPECT = "As in verify, with visible and not_visible."
_NETWORK = "Record and stub HTTP; {} only records. See topic=network."
_SELECTOR = "All keys must match. within: a container's selector. ref: from ui_dump, alone."
# These take a selector as an object or a string, and a host would refuse whichever was not listed.
_SELECTOR_KEYS = ("visible", "not_visible", "within", "name")

# `core` has shorter schemas. The server still accepts what they leave out.
_LIKE_VERIFY = {
    "restart": "Any of verify's parameters can be changed.",
    "prove": "The check is the last verify, or a whole new one in verify's parameters.",
}
_KEPT_LIKE_VERIFY = ("project", "timeout_s", "base", "repeat", "coverage", "path", "variables")
_RARE = ("push", "derived_data", "install_pods", "language", "locale")
_LONG_CALLS = ("launch", "verify", "run", "build", "wait")


def input_schema(operation: Operation, is_short: bool = False) -> Schema:
    """Build a schema with one type per value and no references, which every provider accepts."""
    properties = {p.name: _property(operation, p) for p in fields_of(operation.input)}
    if operation.risk is not Risk.READ_ONLY:
        del properties["max_bytes"]  # still accepted, but nobody repeats an action to see more
    schema: Schema = {"type": "object", "properties": properties}
    if is_short:
        schema["properties"] = {n: s for n, s in properties.items() if _is_common(operation, n)}
    required = [parameter.name for parameter in own_parameters(operation) if parameter.is_required]
    return schema | ({"required": required} if required else {})


def description(operation: Operation, is_short: bool = False) -> str:
    note = _LIKE_VERIFY.get(operation.name) if is_short else None
    return f"{operation.summary} {note}" if note else operation.summary


def _is_common(operation: Operation, name: str) -> bool:
    if operation.name in _LIKE_VERIFY:
        return name in _KEPT_LIKE_VERIFY
    if name == "timeout_s":
        return operation.name in _LONG_CALLS
    if name == "match":  # beside push it chooses the lines to push, and MCP pushes none
        return "push" not in operation.input.model_fields
    return name not in _RARE


def _property(operation: Operation, parameter: Parameter) -> Schema:
    name, schema = parameter.name, _typed(parameter)
    if name == "expect":
        schema["items"] = _object_of(*KINDS.values())
        schema["description"] = USAGE if operation.name == "verify" else _EXPECT
    elif name == "steps":
        schema["items"] = _object({"operation": {"type": "string"}})
        schema["items"]["additionalProperties"] = True
        schema["description"] = _STEPS
    elif name == "job" and operation.name == "wait":
        schema["description"] = "Instead of a line: the job that a timeout reply named."
    elif name == "network" and operation.name == "verify":
        schema["description"] = _NETWORK
    elif name == "selector":
        schema = _object_of(Selector)
        schema |= {"description": _SELECTOR} if operation.name in ("tap", "find") else {}
    elif name in _DESCRIBED.get(operation.name, "").split():
        schema["description"] = parameter.description
    return schema


def _typed(parameter: Parameter) -> Schema:
    is_choice = parameter.choices and parameter.type == "string"
    return parameter.schema() | ({"enum": parameter.choices} if is_choice else {})


def _object_of(*models: type[BaseModel]) -> Schema:
    keys = [key for model in models for key in fields_of(model)]
    return _object({key.name: _typed(key) for key in keys if key.name not in _SELECTOR_KEYS})


def _object(properties: Schema) -> Schema:
    return {"type": "object", "properties": properties}
