"""Parameters and settings in plain words, for help, the CLI and the docs."""

import functools
import json
from dataclasses import dataclass
from typing import Annotated, Any, Literal, cast, get_args, get_origin

from pydantic import BaseModel

from ..core.contract import Request, shapes_of
from .registry import Operation

_JSON_TYPES = {
    list: "array",
    dict: "object",
    str: "string",
    float: "number",
    int: "integer",
    bool: "boolean",
}


@dataclass(frozen=True)
class Parameter:
    name: str
    types: list[str]  # JSON's names for the forms it takes, the richest first
    item_type: str | None
    choices: list[str]
    is_required: bool
    default: Any
    description: str

    @property
    def type(self) -> str:
        return self.types[0]

    def schema(self) -> dict[str, Any]:
        """One type and no references, which is all that every provider accepts."""
        return {"type": self.type} | ({"items": {"type": self.item_type}} if self.item_type else {})

    def describe(self) -> str:
        notes = ["|".join(self.choices) or self.type]
        notes += ["required"] if self.is_required else []
        if self.default not in (None, [], {}):
            notes.append(f"default {json.dumps(self.default)}")
        return f"{', '.join(notes)}. {self.description}".strip()


def json_types(annotation: Any) -> list[str]:
    shapes = {list if shape is tuple else shape for shape in shapes_of(annotation)}
    return [name for shape, name in _JSON_TYPES.items() if shape in shapes] or ["string"]


def _arguments_of(annotation: Any, origin: Any) -> tuple[Any, ...]:
    """The arguments of the first `origin[...]` in an annotation, looking through unions."""
    if get_origin(annotation) is origin:
        return get_args(annotation)
    if get_origin(annotation) in (list, dict, Literal):
        return ()
    inner = get_args(annotation)[: 1 if get_origin(annotation) is Annotated else None]
    return next(filter(None, (_arguments_of(part, origin) for part in inner)), ())


@functools.cache
def _form_of(annotation: Any) -> tuple[list[str], str | None, list[str]]:
    """Types, item type and choices. A thousand fields share a few dozen annotations."""
    items = (json_types(item)[0] for item in _arguments_of(annotation, list))
    choices = [str(choice) for choice in _arguments_of(annotation, Literal)]
    return json_types(annotation), next(items, None), choices


def fields_of(model: type[BaseModel]) -> list[Parameter]:
    return [
        Parameter(
            field.alias or name,
            *_form_of(cast(Any, field.annotation)),
            is_required=field.is_required(),
            default=None if field.is_required() else field.default,
            description=field.description or "",
        )
        for name, field in model.model_fields.items()
    ]


def own_parameters(operation: Operation) -> list[Parameter]:
    """Without the three that every operation takes."""
    return [p for p in fields_of(operation.input) if p.name not in Request.model_fields]


def tiers_of(operation: Operation) -> list[str]:
    from ..targets.tiers import all_tiers, tiers_with

    return list(tiers_with(operation.needs) if operation.needs else all_tiers())
