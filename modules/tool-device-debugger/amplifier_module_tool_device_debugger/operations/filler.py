"""Dropping the empty values with which some models fill the parameters that they do not need."""

from typing import Any

from pydantic import ValidationError

from ..core.documents import Json
from .registry import Operation, operations

_EMPTY: tuple[Any, ...] = ("", 0, [], {})  # False equals 0
# A caller with this many empty parameters of other operations fills in the whole schema.
_FILLS_ALL = 10
# Its zero asks for a check, and to drop that could turn a failure into a success.
_ALWAYS_MEANT = ("max_percent",)


def without_filler(raw: Any) -> tuple[Any, list[str]]:
    """Return a call without its filler, and the names of dropped values that could be meant.

    A call with no empty parameter of another operation is left as it is. So is a misspelt name.
    """
    name = raw.get("operation") if isinstance(raw, dict) else None
    if not isinstance(name, str) or name not in operations():
        return raw, []
    operation = operations()[name]
    fields = operation.input.model_fields
    empty = [key for key, value in raw.items() if value in _EMPTY]
    foreign = [
        key
        for key in empty
        if key not in fields and any(key in op.input.model_fields for op in operations().values())
    ]
    if not foreign:
        return raw, []
    call = _without(raw, foreign)
    own = [key for key in empty if key in fields and not fields[key].is_required()]
    call = _without(call, [key for key in own if (key,) in _faults(operation, call)])
    if len(foreign) < _FILLS_ALL:
        return call, []
    own = [key for key in own if key in call and key not in _ALWAYS_MEANT]
    bare = _with_what_it_needs(operation, _without(call, own), {key: call[key] for key in own})
    # An empty text or list says nothing, and a default changes nothing.
    dropped = [key for key in own if key not in bare and call[key] == 0]
    return bare, [key for key in dropped if fields[key].default != 0]


def warning(names: list[str]) -> str:
    return (
        f"The call fills in every parameter, so 0 and false were read as unset: {', '.join(names)}."
        " To set one, leave out the parameters of other operations."
    )


def _with_what_it_needs(operation: Operation, bare: Json, empty: Json) -> Json:
    """Put back the one empty value that makes a call valid, as the text that clears a field."""
    calls = [bare, *({**bare, key: value} for key, value in empty.items())]
    return next((call for call in calls if not _faults(operation, call)), bare)


def _faults(operation: Operation, call: Json) -> set[tuple[int | str, ...]]:
    """Return the parameters that are invalid, each as a tuple. () stands for the whole call."""
    fields = operation.input.model_fields
    try:
        operation.input.model_validate({key: call[key] for key in call if key in fields})
    except ValidationError as error:
        return {problem["loc"][:1] for problem in error.errors()}
    return set()


def _without(call: Json, names: list[str]) -> Json:
    return {key: value for key, value in call.items() if key not in names}
