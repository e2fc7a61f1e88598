"""Checking the JSON in a log line against a caller's JSON Schema."""

import functools
import json
import re
from collections.abc import Iterator
from typing import Any

import jsonschema
import referencing
import referencing.exceptions

from ..core.errors import DebuggerError, did_you_mean
from ..core.patterns import Pattern
from ..core.text import one_line

_MAX_STARTS = 20
_DATA_KEYWORDS = ("const", "enum", "default", "examples", "dependentRequired")
_NAME_MAPS = ("properties", "$defs", "definitions", "dependentSchemas", "dependencies")
_NOTES = "title description deprecated readOnly writeOnly contentEncoding contentMediaType"
# These have no validator of their own: another keyword reads them.
_HELPERS = "then else minContains maxContains contentSchema"
# The rest depend on the draft.
_KEYWORDS = set(f"default examples definitions {_NOTES} {_HELPERS}".split())
_FOR_OBJECTS = {"properties", "required", "additionalProperties"}
_FOR_ARRAYS = {"items", "prefixItems", "contains"}
_MEANT_AS_JSON = re.compile(r"""[{\[\s]+["']""")
_BRACKET = re.compile(r"[][{}]")


class LineSchema:
    def __init__(self, schema: dict[str, Any]) -> None:
        # An empty registry fetches nothing.
        self._validator = _validator_class(schema)(_usable(schema), registry=referencing.Registry())

    def violation(self, text: str) -> str | None:
        found = json_in(text)
        if not found:
            return "it holds no valid JSON object or array"
        try:
            error = jsonschema.exceptions.best_match(self._validator.iter_errors(found[0]))
        except (referencing.exceptions.Unresolvable, RecursionError):
            return "the schema has a $ref that leads nowhere, or in a circle"
        return f"{error.json_path}: {error.message}" if error else None


def check_schema(schema: dict[str, Any]) -> None:
    """Raise ValueError unless the schema can be used."""
    try:
        _validator_class(schema).check_schema(_usable(schema), format_checker=None)
    except jsonschema.SchemaError as error:
        raise ValueError(f"schema is not a JSON Schema: {one_line(error.message)}") from None
    except DebuggerError as error:
        raise ValueError(error.message) from None
    except (RecursionError, TypeError, AttributeError):
        raise ValueError("schema is not a usable JSON Schema") from None


def json_in(text: str) -> list[Any]:
    """Return a list that holds the line's longest JSON object or array, or nothing."""
    constants: list[str] = []
    decoder = json.JSONDecoder(parse_constant=constants.append)
    best: list[Any] = []
    longest = position = 0
    for _ in range(_MAX_STARTS):
        starts = [at for at in (text.find("{", position), text.find("[", position)) if at >= 0]
        if not starts:
            break
        start = min(starts)
        constants.clear()  # those of a label such as [InfinityScroll]
        try:
            value, position = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            # Skip all of it, so that a part of broken JSON cannot stand for the whole.
            is_json = _MEANT_AS_JSON.match(text, start)
            position = max(error.pos, _closing(text, start) if is_json else start + 1)
        except (ValueError, RecursionError):
            return []
        else:
            if constants:  # NaN is not JSON, and would pass every minimum and maximum
                return []
            if position - start > longest:
                best, longest = [value], position - start
    return best


def _validator_class(schema: dict[str, Any]) -> Any:
    compiled = functools.cache(lambda pattern: Pattern(pattern, single_text=True))

    def linear_pattern(_: Any, pattern: str, value: Any, __: Any) -> Iterator[Exception]:
        # jsonschema's own `pattern` uses a backtracking engine, which a schema could hang.
        if isinstance(value, str) and not compiled(pattern).matches(value):
            yield jsonschema.ValidationError(f"{value!r} does not match {pattern!r}")

    draft = jsonschema.validators.validator_for(schema, jsonschema.Draft202012Validator)
    return jsonschema.validators.extend(draft, {"pattern": linear_pattern})  # type: ignore[no-untyped-call]


def _checked_copy(node: Any, keywords: set[str], holds_names: bool = False) -> Any:
    """Check the keywords, and return a copy without `$schema`, which would undo our `pattern`."""
    if isinstance(node, list):
        return [_checked_copy(item, keywords) for item in node]
    if not isinstance(node, dict):
        return node
    if holds_names:
        return {name: _checked_copy(value, keywords) for name, value in node.items()}
    # The standard ignores a word that it does not know, which leaves a check that cannot fail.
    for key in node:
        if key not in keywords and not key.startswith(("$", "x-")):
            raise ValueError(
                f"schema has {one_line(key, 60)}, which is not a JSON Schema keyword in its draft. "
                f"{did_you_mean(key, keywords)}A field's name goes under properties"
            )
    if "patternProperties" in node:
        raise ValueError("schema cannot use patternProperties; use propertyNames with a pattern")
    if not str(node.get("$ref", "#")).startswith("#"):
        raise ValueError("schema can only refer to its own parts, with a $ref that starts with #")
    if isinstance(node.get("pattern"), str):
        Pattern(node["pattern"], "a pattern in schema")
    return {
        key: value if key in _DATA_KEYWORDS else _checked_copy(value, keywords, key in _NAME_MAPS)
        for key, value in node.items()
        if key != "$schema"
    }


def _usable(schema: dict[str, Any]) -> Any:
    checked = set(_validator_class(schema).VALIDATORS)
    # Until draft 6 these are flags that `minimum` and `maximum` read.
    usable = _checked_copy(schema, _KEYWORDS | checked | {"exclusiveMinimum", "exclusiveMaximum"})
    # By the standard `required` holds for any array, such as the [4121] of a line's prefix.
    meant = [
        kind
        for kind, keywords in (("object", _FOR_OBJECTS), ("array", _FOR_ARRAYS))
        if keywords & usable.keys()
    ]
    return ({"type": meant} if meant else {}) | usable


def _closing(text: str, start: int) -> int:
    """Return the position just past the bracket that closes the one at `start`."""
    depth = 0
    for bracket in _BRACKET.finditer(text, start):
        depth += 1 if bracket[0] in "[{" else -1
        if not depth:
            return bracket.end()
    return len(text)
