"""From a raw call to an operation and its validated request."""

import json
from collections.abc import Mapping
from typing import Any

from pydantic import ValidationError

from ..core.contract import DEFAULT_REPLY_BYTES, Request
from ..core.errors import DebuggerError, did_you_mean
from ..core.text import one_line, snake_case
from ..core.validation import first_problem
from ..ui.selector import Selector
from .registry import Operation, operations

MAX_CALL_BYTES = 2**20
MAX_DEPTH = 64
_HOST_KEYS = ("_tool_call_id",)  # added by hosts, not by the model


def parse_call(raw: Any) -> tuple[Operation, Request]:
    if not isinstance(raw, Mapping):
        raise DebuggerError(
            "invalid_input", "A call is one JSON object.", 'Send, say, {"operation": "help"}.'
        )
    stated = {str(key): value for key, value in raw.items() if value is not None}
    _check_size(stated)
    operation = _find_operation(stated.pop("operation", None))
    for key in _HOST_KEYS:
        stated.pop(key, None)
    for name in stated:
        if name not in operation.input.model_fields:
            raise _unknown_parameter(operation, name)
    try:
        return operation, operation.input.model_validate(stated)
    except ValidationError as error:
        is_long = all(problem["type"].endswith("too_long") for problem in error.errors())
        raise DebuggerError(
            "too_large" if is_long else "invalid_input",
            first_problem(error)[1],
            f"A call that works: {json.dumps({'operation': operation.name, **operation.example})}",
        ) from None


def reply_limit(raw: Any) -> int:
    """The max_bytes of a call that may be wrong in every other way."""
    try:
        return Request.model_validate({"max_bytes": raw["max_bytes"]}).max_bytes
    except (LookupError, TypeError, ValueError):
        return DEFAULT_REPLY_BYTES


def _find_operation(name: Any) -> Operation:
    known = operations()
    if isinstance(name, str) and name in known:
        return known[name]
    if not isinstance(name, str) or not name:
        raise DebuggerError(
            "invalid_input", "The call names no operation.", "Pass operation; help lists them."
        )
    raise DebuggerError(
        "invalid_input",
        f"There is no operation {one_line(name, 60)}.",
        did_you_mean(snake_case(name), known) + "help lists them all.",
    )


def _unknown_parameter(operation: Operation, name: str) -> DebuggerError:
    own = [field for field in operation.input.model_fields if field not in Request.model_fields]
    takes = f"{operation.name} takes {', '.join([*own, *Request.model_fields])}."
    if "selector" in own and name in Selector.model_fields:
        hint = f'Pass "selector": {{"{name}": ...}}.'
        return DebuggerError("invalid_input", f"{name} belongs inside selector.", hint)
    if others := [op.name for op in operations().values() if name in op.input.model_fields]:
        users = ", ".join(others[:4]) + (f" and {len(others) - 4} more" if others[4:] else "")
        message = f"{name} does not apply to {operation.name}; it is for {users}."
        return DebuggerError("invalid_input", message, takes)
    return DebuggerError(
        "invalid_input",
        f"{operation.name} has no parameter {one_line(name, 60)}.",
        did_you_mean(snake_case(name), operation.input.model_fields) + takes,
    )


def _check_size(stated: dict[str, Any]) -> None:
    size = 0
    pending = [(name, value, 0) for name, value in stated.items()]
    while pending:
        name, value, depth = pending.pop()
        size += len(value) if isinstance(value, str) else 8
        if size > MAX_CALL_BYTES or depth > MAX_DEPTH:
            raise DebuggerError(
                "too_large",
                f"{one_line(name, 60)} is too large: a call is limited to "
                f"{MAX_CALL_BYTES // 2**20} MB and {MAX_DEPTH} levels.",
                "Put long input in a file and pass its path.",
            )
        if isinstance(value, Mapping):
            value = [*value, *value.values()]
        if isinstance(value, list | tuple):
            pending += [(name, item, depth + 1) for item in value]
