"""The kinds of expectation, in one module for each source of evidence.

To add a kind, subclass `Expectation` in one of `_MODULES`. Its first field is the key that names
it. Validation, the schemas and the usage line are all derived from the classes. Every start imports
this package, so a kind imports its source of evidence only when it judges.
"""

import inspect
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import AfterValidator, Field, PlainSerializer, create_model

from ...core.models import Input
from . import lines, process, requests, screen
from .base import Expectation as Expectation

_MODULES = (lines, screen, process, requests)  # in the order that help lists their kinds


def _kinds() -> Iterator[type[Expectation]]:
    for module in _MODULES:
        for kind in vars(module).values():
            if inspect.isclass(kind) and issubclass(kind, Expectation):
                yield from () if inspect.isabstract(kind) else [kind]


def _keys_of(kind: type[Expectation]) -> list[str]:
    return [field.alias or name for name, field in kind.model_fields.items()]


def _listed(words: Iterable[str], last_joint: str) -> str:
    *rest, last = words
    return f"{', '.join(rest)} {last_joint} {last}" if rest else last


KINDS = {_keys_of(kind)[0]: kind for kind in _kinds()}
USAGE = _listed((kind.usage for kind in KINDS.values()), "or")


def _owners_of(option: str, module: str) -> list[str]:
    kinds = {key: kind for key, kind in KINDS.items() if kind.__module__ == module}
    return [key for key, kind in kinds.items() if option in _keys_of(kind)]


def _as_its_kind(written: Input) -> Expectation:
    given = written.given()
    named = [key for key in KINDS if key in given]
    if len(named) != 1:
        raise ValueError(f"each expectation has exactly one of {_listed(KINDS, 'and')}")
    kind = KINDS[named[0]]
    if stray := [key for key in given if key not in _keys_of(kind)]:
        # An option that several sources share, such as count, is explained for the nearest one.
        modules = [each.__module__ for each in KINDS.values() if stray[0] in _keys_of(each)]
        module = kind.__module__ if kind.__module__ in modules else modules[0]
        owners = _owners_of(stray[0], module)
        siblings = _keys_of(KINDS[owners[0]])[1:]
        options = [key for key in siblings if _owners_of(key, module) == owners]
        verb = "go" if options[1:] else "goes"
        raise ValueError(f"{_listed(options, 'and')} {verb} with {_listed(owners, 'or')}")
    return kind.model_validate(given)


def _written_form() -> type[Input]:
    """Build the model that callers see: one flat object, with every kind's fields optional."""
    fields: dict[str, Any] = {
        name: (
            field.rebuild_annotation() | None,
            Field(None, alias=field.alias, description=field.description),
        )
        for kind in KINDS.values()
        for name, field in kind.model_fields.items()
    }
    return create_model("Expectation", __base__=Input, **fields)


if TYPE_CHECKING:
    AnyExpectation = Expectation
else:
    AnyExpectation = Annotated[
        _written_form(), AfterValidator(_as_its_kind), PlainSerializer(Expectation.given)
    ]
