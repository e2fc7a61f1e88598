"""Builds the reply of `help` from the registry and the pages in `topics/`."""

from collections import defaultdict
from pathlib import Path
from typing import Any

from pydantic import Field

from ..core.contract import Reply, Request
from ..core.errors import DebuggerError, did_you_mean
from ..core.settings.model import Settings
from ..core.text import one_line, snake_case
from .describing import fields_of, own_parameters, tiers_of
from .registry import Operation, operations

_TOPICS = Path(__file__).parent / "topics"


class Help(Request):
    topic: str | None = Field(None, description="An operation, a group or a subject.")


class HelpReply(Reply):
    text: str | None = None
    groups: dict[str, str] = {}
    operations: dict[str, str] = {}
    subjects: list[str] = []
    parameters: dict[str, str] = {}
    example: dict[str, Any] = {}
    risk: str | None = None
    timeout_s: float | None = None
    tiers: list[str] = []


def groups() -> dict[str, list[Operation]]:
    grouped = defaultdict(list)
    for operation in operations().values():
        grouped[operation.group].append(operation)
    return dict(grouped)


def help_on(topic: str | None) -> HelpReply:
    pages = {page.stem: page for page in sorted(_TOPICS.glob("*.md"))}
    if not topic:
        return HelpReply(
            summary="Pass topic for an operation's parameters, a group or a subject.",
            groups={name: " ".join(op.name for op in ops) for name, ops in groups().items()},
            subjects=list(pages),
            parameters={field.name: field.describe() for field in fields_of(Request)},
        )
    name = snake_case(topic)
    if name in operations():
        return _operation_help(operations()[name])
    if name not in pages and name not in groups():
        raise DebuggerError(
            "invalid_input",
            f"There is no help on {one_line(topic, 60)}.",
            did_you_mean(name, [*operations(), *groups(), *pages]) + "help alone lists the topics.",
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
