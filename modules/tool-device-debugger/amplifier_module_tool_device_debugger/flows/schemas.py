"""JSON Schemas for editors, derived from the models that check the files."""

import re
from typing import Any

from pydantic import BaseModel
from pydantic.alias_generators import to_camel
from pydantic.json_schema import GenerateJsonSchema

from ..core.settings.model import Settings
from .flow import NOT_IN_FLOWS, NOT_IN_LAUNCH, FlowDocument, Vocabulary, shorthand_of, step_names

Schema = dict[str, Any]
_DRAFT = "https://json-schema.org/draft/2020-12/schema"
_SCALAR = {"type": ["string", "number", "boolean"]}
_VARIABLE = {"type": "string", "pattern": re.escape("${")}
_FROM_TEXT = ("_from_bare_string", "_split_words")


class _FlowSchemaGenerator(GenerateJsonSchema):
    """Leaves out titles and nulls, and allows the short forms that the models accept."""

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def nullable_schema(self, schema: Any) -> Schema:
        return self.generate_inner(schema["schema"])

    def default_schema(self, schema: Any) -> Schema:
        made = super().default_schema(schema)
        return {key: value for key, value in made.items() if value is not None}

    def str_schema(self, schema: Any) -> Schema:
        return super().str_schema(schema) | _SCALAR

    def function_before_schema(self, schema: Any) -> Schema:
        made = super().function_before_schema(schema)
        return (
            {"anyOf": [_SCALAR, made]}
            if schema["function"]["function"].__name__ in _FROM_TEXT
            else made
        )


def _object(model: type[BaseModel], barred: frozenset[str], definitions: Schema) -> Schema:
    made = model.model_json_schema(schema_generator=_FlowSchemaGenerator)
    definitions |= made.pop("$defs", {})
    made["properties"] = {k: v for k, v in made["properties"].items() if k not in barred}
    return {key: value for key, value in made.items() if key not in ("title", "description")}


def settings_schema() -> Schema:
    made = _object(Settings, frozenset({"home"}), {})
    named = made["properties"]
    others = {to_camel(name): {"$ref": f"#/properties/{name}"} for name in named if "_" in name}
    others |= {
        "environment": {"$ref": "#/properties/env"},
        "device": {"$ref": "#/properties/target"},
    }
    made["properties"] = {"$schema": {"type": "string"}} | named | others
    return {"$schema": _DRAFT, "title": "device-debugger settings", **made}


def flow_schema(vocabulary: Vocabulary) -> Schema:
    definitions: Schema = {}
    names = step_names(vocabulary)
    steps = {name: known for name, known in vocabulary.items() if name in names}
    by_name, as_calls = {}, []
    for name, known in steps.items():
        parameters = _object(known.input, NOT_IN_FLOWS, definitions)
        for key, schema in parameters["properties"].items():
            if schema.get("type") in ("number", "integer", "boolean"):
                parameters["properties"][key] = {"anyOf": [schema, _VARIABLE]}
        parameters["properties"]["operation"] = {"const": name}
        definitions[name] = parameters
        own = {"$ref": f"#/$defs/{name}"}
        forms = [own, *([_SCALAR] if shorthand_of(known) else [])]
        forms += [] if parameters.get("required") else [{"type": "null"}]
        by_name[name] = {"description": known.summary, "anyOf": forms}
        as_calls.append(own)
    one_key = {"minProperties": 1, "maxProperties": 1, "additionalProperties": False}
    definitions["step"] = {
        "anyOf": [
            {"enum": [name for name in steps if not definitions[name].get("required")]},
            {"type": "object", "properties": by_name, **one_key},
            {"type": "object", "required": ["operation"], "anyOf": as_calls},
        ]
    }
    made = _object(FlowDocument, frozenset(), definitions)
    fields = made["properties"]
    fields["setup"]["items"] = fields["steps"]["items"] = {"$ref": "#/$defs/step"}
    fields["variables"]["additionalProperties"] = {"type": [*_SCALAR["type"], "null"]}
    fields["launch"] |= _object(
        vocabulary["verify"].input, NOT_IN_FLOWS | NOT_IN_LAUNCH, definitions
    )
    fields["launch"]["type"] = ["object", "null"]
    return {"$schema": _DRAFT, "title": "device-debugger flow", **made, "$defs": definitions}
