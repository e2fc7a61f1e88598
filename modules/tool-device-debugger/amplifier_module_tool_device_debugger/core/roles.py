"""What the text of a field is, declared on the models: a path, a pattern, a secret, and so on.

Code that rewrites a call or a reply (for another machine, for a flow, to redact it) asks here
what each string is, so a new field needs only its annotation. Supervisors import this module,
so it reads pydantic's models without importing pydantic.
"""

import functools
from collections.abc import Callable, Iterator, Mapping, Sequence
from enum import Flag, auto
from typing import (
    TYPE_CHECKING,
    Annotated,
    Any,
    Literal,
    NamedTuple,
    Protocol,
    get_args,
    get_origin,
)

from .documents import Place, map_text

if TYPE_CHECKING:
    from pydantic import BaseModel


class Role(Flag):
    """Goes in a field's `Annotated`, and holds for everything inside that field."""

    NONE = 0
    PATH = auto()  # the caller's file or folder: it travels to a remote Mac, and back
    MAY_HOLD_PATH = auto()  # text in which a mention of the project's folder is translated
    VERBATIM = auto()  # an id, one of our own words, or a path that stays where it is
    SHELL = auto()  # a shell line: whatever is put into it must be quoted
    PATTERN = auto()  # a regular expression: whatever is put into it must be escaped
    SELECTOR = auto()  # names an element, perhaps by a ref that holds in this session only
    PROSE = auto()  # written for people, so "password: wrong" in it gives no password away
    SECRET = auto()  # secret, unless a field on the screen was seen to show it
    VARIABLES = auto()  # values by name: the name says whether a value is secret
    VARIABLE_NAME = auto()  # names a variable of the caller's environment
    # These two give a shape to a plain dict, and are not passed on to what it holds.
    CALL = auto()  # the parameters of the operation that its `operation` names
    REPLY_FIELDS = auto()  # each key means what it means in replies


PathText = Annotated[str, Role.PATH]
MayHoldPath = Annotated[str, Role.MAY_HOLD_PATH]
Verbatim = Annotated[str, Role.VERBATIM]
ShellLine = Annotated[str, Role.SHELL | Role.MAY_HOLD_PATH]
Prose = Annotated[str, Role.PROSE]
SecretText = Annotated[str, Role.SECRET]
CallFields = Annotated[dict[str, Any], Role.CALL]
ReplyFields = Annotated[dict[str, Any], Role.REPLY_FIELDS]

_SHAPING = Role.CALL | Role.REPLY_FIELDS


class _Declaration(Protocol):
    @property
    def input(self) -> "type[BaseModel]": ...

    @property
    def output(self) -> "type[BaseModel]": ...


_operations: Mapping[str, _Declaration] = {}


def declare_operations(operations: Mapping[str, _Declaration]) -> None:
    """Say where the operations' models are, so that calls can be read wherever they are nested."""
    global _operations
    _operations = operations


def request_of(operation: str) -> Any:
    """Return the annotation of an operation's parameters."""
    return _operations[operation].input if operation in _operations else None


def reply_of(operation: str) -> Any:
    """Return the annotation of an operation's reply, to which a failure may add any evidence."""
    output = _operations[operation].output if operation in _operations else None
    return Annotated[output, Role.REPLY_FIELDS]


def roles_in(value: Any, annotation: Any) -> dict[Place, Role]:
    """Return the role of every part of some JSON, which need not be valid, by its place."""
    return dict(_walk(value, _shape_of(annotation), ()))


def map_by_role(value: Any, annotation: Any, change: Callable[[str, Role, Place], str]) -> Any:
    """Copy some JSON, with each string passed through `change`."""
    roles = roles_in(value, annotation)
    return map_text(value, lambda text, place: change(text, roles[place], place))


def texts_by_role(value: Any, annotation: Any) -> list[tuple[str, Role, Place]]:
    """List the strings of some JSON, each with its role and its place."""
    roles, found = roles_in(value, annotation), []
    map_text(value, lambda text, place: found.append((text, roles[place], place)))
    return found


def field_role(model: "type[BaseModel]", key: str) -> Role:
    """Return the role that a model declares for one of its fields."""
    return _fields_of(model)[key].role


class _Shape(NamedTuple):
    """What an annotation admits. Lists and unions are flattened: a lone item may stand for one."""

    role: Role = Role.NONE
    models: tuple["type[BaseModel]", ...] = ()
    values: tuple["_Shape", ...] = ()  # those of a mapping


def _merged(shapes: Sequence[_Shape], role: Role = Role.NONE) -> _Shape:
    for shape in shapes:
        role |= shape.role
    return _Shape(
        role,
        tuple(model for shape in shapes for model in shape.models),
        tuple(value for shape in shapes for value in shape.values),
    )


def _shape_of(annotation: Any) -> _Shape:
    origin, parts = get_origin(annotation), get_args(annotation)
    if isinstance(annotation, Role):
        return _Shape(annotation)
    if origin is Literal:
        return _Shape(Role.VERBATIM)
    if origin in (dict, Mapping):
        return _Shape(values=(_shape_of(parts[1]),))
    if isinstance(annotation, type) and hasattr(annotation, "model_fields"):
        return _Shape(models=(annotation,))
    return _merged([_shape_of(part) for part in parts])


@functools.cache
def _fields_of(model: "type[BaseModel]") -> dict[str, _Shape]:
    return {
        key: _merged([_shape_of(part) for part in (field.annotation, *field.metadata)])
        for name, field in model.model_fields.items()
        for key in (name, field.alias or name)
    }


def _declared(models: Sequence["type[BaseModel]"], key: str) -> list[_Shape]:
    return [fields[key] for fields in map(_fields_of, models) if key in fields]


def _walk(value: Any, shape: _Shape, place: Place) -> Iterator[tuple[Place, Role]]:
    yield place, shape.role
    if isinstance(value, list):
        for index, item in enumerate(value):
            yield from _walk(item, shape, (*place, index))
    elif isinstance(value, dict):
        for key, item in value.items():
            yield from _walk(item, _shape_at(key, value, shape), (*place, key))


def _shape_at(key: str, fields: Mapping[str, Any], shape: _Shape) -> _Shape:
    found = _declared(shape.models, key)
    if Role.CALL in shape.role:
        if key == "operation":
            return _Shape(Role.VERBATIM)
        if request := request_of(str(fields.get("operation"))):
            found = _declared([request], key)
    elif Role.REPLY_FIELDS in shape.role and not found and key != "ok":  # no model has `ok`
        found = _declared([operation.output for operation in _operations.values()], key)
    return _merged([*found, *shape.values], shape.role & ~_SHAPING)
