"""The selector, as callers write it."""

import json
from typing import Annotated, Any, Self

from pydantic import (
    BeforeValidator,
    Field,
    model_serializer,
    model_validator,
)

from ..core.contract import Input
from ..core.roles import Role
from ..core.text import one_line

_Text = Annotated[str | None, Field(max_length=2000)]
_EXAMPLE = 'such as "Save" or {"identifier": "save"}'


def _from_bare_string(value: Any) -> Any:
    if isinstance(value, int | float) and not isinstance(value, bool):
        value = str(value)
    return {"name": value} if isinstance(value, str) else value


class Selector(Input):
    """Every key that is given must match."""

    name: _Text = Field(None, description="An identifier or a label: what a bare string means.")
    identifier: _Text = None
    label: _Text = None
    label_contains: _Text = None
    value: _Text = None
    type: _Text = None
    within: "Annotated[Selector, BeforeValidator(_from_bare_string)] | None" = None
    index: int | None = Field(None, ge=0, description="Which of several, from 0, as they read.")
    ref: _Text = None

    @model_validator(mode="before")
    @classmethod
    def _has_known_keys(cls, data: Any) -> Any:
        if isinstance(data, dict):
            if "id" in data and "identifier" not in data:
                data = {"identifier" if key == "id" else key: data[key] for key in data}
            if unknown := [str(key) for key in data if key not in cls.model_fields]:
                keys = ", ".join(list(cls.model_fields)[1:])
                raise ValueError(f"a selector has no key {one_line(unknown[0], 40)}; use {keys}")
        return data

    @model_validator(mode="after")
    def _names_something(self) -> Self:
        stated = {key: getattr(self, key) for key in self.model_fields_set}
        if not stated.keys() - {"index", "within"}:
            raise ValueError(f"the selector is empty; name an element, {_EXAMPLE}")
        for key, text in stated.items():
            is_blank = isinstance(text, str) and not text.strip(" ")
            if is_blank and key != "value":
                what = "the selector" if key == "name" else f"the selector's {key}"
                raise ValueError(f"{what} is empty; name an element, {_EXAMPLE}")
        if self.ref and len(stated) > 1:
            raise ValueError("a ref names one element, so it takes no other key")
        return self

    @model_serializer
    def as_written(self) -> Any:
        stated = {key: value for key, value in self if value is not None}
        if self.within:
            stated["within"] = self.within.as_written()
        return stated["name"] if stated.keys() == {"name"} else stated

    def __str__(self) -> str:
        return one_line(json.dumps(self.as_written(), ensure_ascii=False), 160)


# The annotation of a parameter that takes a selector.
Selecting = Annotated[Selector, BeforeValidator(_from_bare_string), Role.SELECTOR]
