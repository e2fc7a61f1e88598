"""`help`, and the plain descriptions of parameters and settings that the CLI and docs share."""

import functools
import json
import math
import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, Self, cast, get_args, get_origin

from pydantic import BaseModel, Field, model_validator

from ..core.errors import DebuggerError, did_you_mean
from ..core.models import Reply, Request, shapes_of
from ..core.settings.model import Settings
from ..core.text import one_line, snake_case
from .registry import Operation, operations

_JSON_TYPES = {
    list: "array",
    dict: "object",
    str: "string",
    float: "number",
    int: "integer",
    bool: "boolean",
}
_MATCHES = 6
_COMMON_WORDS = {"a", "an", "and", "can", "do", "for", "how", "i", "in", "is", "it", "my", "of"}
_COMMON_WORDS |= {"on", "or", "that", "the", "to", "with"}
_TOPICS = Path(__file__).parent / "topics"


class Help(Request):
    topic: str | None = Field(None, description="An operation, a group or a subject.")
    query: str | None = Field(None, max_length=200, description="Words to search for instead.")

    @model_validator(mode="after")
    def _is_one_request(self) -> Self:
        if self.topic and self.query:
            raise ValueError("pass topic or query, not both")
        return self


class HelpReply(Reply):
    text: str | None = None
    groups: dict[str, str] = {}
    operations: dict[str, str] = {}
    matches: dict[str, str] = Field({}, description="For a query: topics, the best first.")
    subjects: list[str] = []
    parameters: dict[str, str] = {}
    example: dict[str, Any] = {}
    risk: str | None = None
    timeout_s: float | None = None
    tiers: list[str] = []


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
        """Return a JSON Schema with one type and no references, which every provider accepts."""
        return {"type": self.type} | ({"items": {"type": self.item_type}} if self.item_type else {})

    def describe(self) -> str:
        notes = ["|".join(self.choices) or self.type]
        notes += ["required"] if self.is_required else []
        if self.default not in (None, [], {}):
            notes.append(f"default {json.dumps(self.default)}")
        return f"{', '.join(notes)}. {self.description}".strip()


def help_on(topic: str | None) -> HelpReply:
    pages = {page.stem: page for page in sorted(_TOPICS.glob("*.md"))}
    if not topic:
        return HelpReply(
            summary="Pass topic for an operation's parameters, a group or a subject, or query.",
            groups={name: " ".join(op.name for op in ops) for name, ops in groups().items()},
            subjects=list(pages),
            parameters={field.name: field.describe() for field in fields_of(Request)},
        )
    name = snake_case(topic)
    if name in operations():
        return _operation_help(operations()[name])
    if name not in pages and name not in groups():
        hint = did_you_mean(name, [*operations(), *groups(), *pages])
        if found := _search(topic[:200]):
            hint += f"It is mentioned under {', '.join(found)}; pass it as query to see how. "
        raise DebuggerError(
            "invalid_input",
            f"There is no help on {one_line(topic, 60)}.",
            hint + "help alone lists the topics.",
        )
    page = pages[name].read_text("utf-8").strip() if name in pages else f"The {name} operations."
    summary, _, text = page.partition("\n")
    settings = fields_of(Settings) if name == "settings" else []
    return HelpReply(
        summary=summary,
        text=text.strip(),
        operations={op.name: op.summary for op in groups().get(name, [])},
        parameters={field.name: field.describe() for field in settings},
    )


def search_help(request: Help) -> HelpReply:
    words = one_line(request.query or "", 60)
    if found := _search(request.query or ""):
        return HelpReply(summary=f"The best topics for {words}; pass one as topic.", matches=found)
    return HelpReply(summary=f"No topic mentions {words}; help alone lists the topics.")


def _search(query: str) -> dict[str, str]:
    """Return the topics that best match some words, each with its best passage."""
    wanted = _stems(query)
    passages = [(topic, text, wanted & _stems(text)) for topic, text in _passages()]
    # A word that few topics use says more.
    spread = {word: len({topic for topic, _, has in passages if word in has}) for word in wanted}

    def score(passage: tuple[str, str, set[str]]) -> float:
        topic, _, has = passage
        named = wanted & _stems(topic)
        return sum((2 if word in named else 1) / math.log(2 + spread[word]) for word in has | named)

    found: dict[str, str] = {}
    for topic, text, _ in sorted((p for p in passages if p[2]), key=score, reverse=True):
        if len(found) < _MATCHES and text not in found.values():  # parameters are often shared
            found.setdefault(topic, text)
    return {topic: one_line(text, 240) for topic, text in found.items()}


def _passages() -> list[tuple[str, str]]:
    """List all that help can say, in short passages, each with its topic."""
    passages = [(op.name, f"{op.name}: {op.summary}") for op in operations().values()]
    for page in sorted(_TOPICS.glob("*.md")):
        passages += [(page.stem, row) for row in page.read_text("utf-8").splitlines()]
    for op in operations().values():
        passages += [(op.name, text) for text in op.description.split("\n\n")[1:]]
        passages += [(op.name, f"{p.name}: {p.describe()}") for p in own_parameters(op)]
    return passages + [("settings", f"{p.name}: {p.describe()}") for p in fields_of(Settings)]


def _stems(text: str) -> set[str]:
    words = set(re.findall(r"[a-z0-9]+", text.lower())) - _COMMON_WORDS
    return {re.sub(r"(?<=...)(ing|ed|es|e|(?<!s)s)$", "", word) for word in words}


def groups() -> dict[str, list[Operation]]:
    grouped = defaultdict(list)
    for operation in operations().values():
        grouped[operation.group].append(operation)
    return dict(grouped)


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
    """List an operation's parameters, except the three that every operation takes."""
    return [p for p in fields_of(operation.input) if p.name not in Request.model_fields]


def tiers_of(operation: Operation) -> list[str]:
    from ..targets.tiers import all_tiers, tiers_with

    return list(tiers_with(operation.needs) if operation.needs else all_tiers())


def _json_types(annotation: Any) -> list[str]:
    shapes = {list if shape is tuple else shape for shape in shapes_of(annotation)}
    return [name for shape, name in _JSON_TYPES.items() if shape in shapes] or ["string"]


def _arguments_of(annotation: Any, origin: Any) -> tuple[Any, ...]:
    """Return the arguments of the first `origin[...]` in an annotation, looking through unions."""
    if get_origin(annotation) is origin:
        return get_args(annotation)
    if get_origin(annotation) in (list, dict, Literal):
        return ()
    inner = get_args(annotation)[: 1 if get_origin(annotation) is Annotated else None]
    return next(filter(None, (_arguments_of(part, origin) for part in inner)), ())


@functools.cache
def _form_of(annotation: Any) -> tuple[list[str], str | None, list[str]]:
    """Return the types, item type and choices. Cached, since most fields share an annotation."""
    items = (_json_types(item)[0] for item in _arguments_of(annotation, list))
    choices = [str(choice) for choice in _arguments_of(annotation, Literal)]
    return _json_types(annotation), next(items, None), choices


def _operation_help(operation: Operation) -> HelpReply:
    return HelpReply(
        summary=operation.summary,
        text=" ".join(operation.description.partition("\n")[2].split()),
        parameters={p.name: p.describe() for p in own_parameters(operation)},
        example={"operation": operation.name, **operation.example},
        risk=operation.risk,
        timeout_s=operation.timeout_s,
        tiers=tiers_of(operation),
    )
