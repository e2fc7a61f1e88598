"""Dropping the empty values with which some models fill the parameters that they do not need."""

from collections.abc import Collection, Iterator
from typing import Any

from pydantic import ValidationError

from ..core.documents import Json
from ..core.errors import DebuggerError
from .registry import Operation, operations

_EMPTY: tuple[Any, ...] = ("", 0, [], {})  # False equals 0
# A caller with this many empty parameters of other operations fills in the whole schema.
_FILLS_ALL = 10
# Its zero asks for a check, and to drop that could turn a failure into a success.
_ALWAYS_MEANT = ("max_percent",)
_CLEARED_BY_EMPTY = ("text", "status_bar")
_SELECTORS = ("selector", "within")
_NEVER_EMPTY_IN_SELECTOR = {"identifier", "label", "label_contains", "type", "within", "ref"}
_COUNT_WARNING = "count=0 asks that no line match. If it is filler, leave out count and schema."


def without_filler(raw: Any, listed: Collection[str] = ()) -> tuple[Any, list[str]]:
    """Return a call without its filler, and warnings of dropped values that could be meant.

    `listed` has the parameters in the schema that the caller was given, where that is a short one.
    A call with no sign of filler is left as it is. So is a misspelt name.
    """
    name = raw.get("operation") if isinstance(raw, dict) else None
    if not isinstance(name, str) or name not in operations():
        return raw, []
    operation = operations()[name]
    fields = operation.input.model_fields
    raw, unset = _with_plain_selectors(raw)
    empty = _empty_keys(raw)
    foreign = [
        key
        for key in empty
        if key not in fields and any(key in op.input.model_fields for op in operations().values())
    ]
    call = _without(raw, foreign)
    own = [key for key in empty if key in fields and not fields[key].is_required()]
    has_every_key = bool(listed) and all(raw.get(key) is not None for key in listed)
    faults = _faults(operation, call) if own and (foreign or has_every_key) else set()
    invalid = [key for key in own if (key,) in faults]
    blank = [key for key in own if call[key] != 0 and key not in _CLEARED_BY_EMPTY]
    fills_all = len(foreign) >= _FILLS_ALL or (has_every_key and bool(foreign or invalid or blank))
    has_filler = bool(foreign) or fills_all
    about_checks = _inspect_checks(call, has_filler, fills_all)
    if not has_filler:
        return call, _warnings(unset) + about_checks
    # Even a little filler must not clear what restart remembers, such as its checks.
    doubted = [key for key in (own if fills_all else blank) if key not in _ALWAYS_MEANT]
    valid = {key: call[key] for key in doubted if key not in invalid}
    bare = _with_what_it_needs(operation, _without(call, [*invalid, *doubted]), valid)
    dropped = [key for key in valid if key not in bare and fields[key].default != valid[key]]
    if fills_all:  # where an empty text or list says nothing
        return bare, _warnings(unset + [key for key in dropped if valid[key] == 0])
    strays = ", ".join(key for key in foreign if raw[key] == 0)
    ignored = [f"Ignored, since {name} has no such parameter: {strays}."] if strays else []
    return bare, ignored + _warnings(unset + dropped)


def _warnings(unset: list[str]) -> list[str]:
    text = (
        f"The call has empty filler, so these were read as unset too: {', '.join(unset)}."
        " To set one, leave out the parameters that you do not need."
    )
    return [text] if unset else []


def _with_plain_selectors(call: Json) -> tuple[Json, list[str]]:
    """Drop the filler from a call's selectors, and name the keys that could have been meant."""
    plain, unset = dict(call), []
    for name in _SELECTORS:
        empty = _empty_keys(call.get(name))
        # One blank key may be a slip, and without it the selector would match more.
        if len(_NEVER_EMPTY_IN_SELECTOR.intersection(empty)) > 1:
            doubted = [key for key in ("value", "index") if key in empty]
            plain[name] = _without(call[name], {*doubted, *_NEVER_EMPTY_IN_SELECTOR} & set(empty))
            unset += [f"{name}.{key}" for key in doubted if plain[name]]
    return plain, unset


def _inspect_checks(call: Json, has_filler: bool, fills_all: bool) -> list[str]:
    """Refuse filler in a check, or return a warning of it: count=0 turns it into its opposite."""
    warnings = []
    for check in _checks(call):
        empty = _empty_keys(check)
        is_padded = len(empty) > 1 and set(empty) != {"request", "count"}  # {} is any request
        if set(empty) == {"count", "schema"} and not has_filler:  # a release accepted this
            warnings = [_COUNT_WARNING]
        elif is_padded or (fills_all and "count" in empty):
            raise DebuggerError(
                "invalid_input",
                f"A check has what may be filler, which would change it: {', '.join(empty)[:200]}.",
                'Give a check only the keys that it needs, as in {"log": "saved"}. '
                "To expect none, use no_log or no_request.",
            )
    return warnings


def _checks(call: Json) -> Iterator[Any]:
    for each in [call, *_objects(call.get("steps"))]:
        yield from _objects(each.get("expect"))


def _objects(value: Any) -> list[Json]:
    return [item for item in (value if isinstance(value, list) else [value]) if type(item) is dict]


def _empty_keys(value: Any) -> list[str]:
    return [key for key, item in value.items() if item in _EMPTY] if type(value) is dict else []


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


def _without(call: Json, names: Collection[str]) -> Json:
    return {key: value for key, value in call.items() if key not in names}
