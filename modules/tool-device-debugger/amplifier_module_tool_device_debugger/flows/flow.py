"""Reading a flow file, and checking all of it before any of it runs."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Protocol

from pydantic import BaseModel, Field, ValidationError

from ..core.call import AsStep
from ..core.documents import Place, map_text
from ..core.errors import did_you_mean
from ..core.history import InFlows, InJournal
from ..core.models import Input, Request, Seconds, first_problem
from ..core.project import Project
from ..core.redaction import is_secret_name
from ..core.roles import CallFields, Prose, Role, ShellLine, field_role, roles_in
from ..core.text import one_line, snake_case
from ..verify.expectations import AnyExpectation, Expectation
from ..verify.models import Trial
from .document import Document
from .variables import NAME, expanded

SUFFIXES = (".flow.yaml", ".flow.yml")
VERSION = 1
MAX_STEPS = 500
# These belong to a run, not to the flow.
NOT_IN_FLOWS = frozenset({"project", "target", "capture", "max_bytes"})
NOT_IN_LAUNCH = frozenset(
    {"goal", "command", "steps", "keep_app", "push", "match", *Trial.model_fields}
)


class FlowOperation(Protocol):
    """What flows need to know of an operation."""

    @property
    def input(self) -> type[Request]: ...
    @property
    def positional(self) -> str | None: ...
    @property
    def summary(self) -> str: ...
    @property
    def in_flows(self) -> InFlows: ...
    @property
    def in_journal(self) -> InJournal: ...
    @property
    def as_step(self) -> AsStep: ...


Vocabulary = Mapping[str, FlowOperation]


def with_suffix(path: str) -> str:
    """Add the flow suffix to a name that has none, such as flows/sign-in."""
    return path + ("" if Path(path).suffix else SUFFIXES[0])


def flow_file(project: Project, path: str) -> Path:
    """Return the file at a path, or else the one that `save_flow` writes for that path."""
    file, saved = project.path(path), project.path(with_suffix(path))
    return saved if not file.is_file() and saved.is_file() else file


def step_names(vocabulary: Vocabulary, at_least: InFlows = InFlows.STEP) -> set[str]:
    return {name for name, known in vocabulary.items() if known.in_flows >= at_least}


class FlowDocument(Input):
    version: Literal[1] = Field(1, description="The version of the flow format.")
    goal: Prose | None = Field(None, description="What the flow proves.")
    variables: dict[str, str | None] = Field(
        {}, description="Defaults for ${NAME}. One with no value is a secret that must be given."
    )
    setup: list[Any] = Field([], max_length=MAX_STEPS, description="Steps before the launch.")
    launch: dict[str, Any] | None = Field(
        None, description="How to start the app; {} uses the settings. Without it, the running app."
    )
    steps: list[Any] = Field([], max_length=MAX_STEPS, description="Operations, in order.")
    command: ShellLine | None = Field(None, description="A shell line to run after the steps.")
    expect: list[AnyExpectation] = Field(
        [], max_length=100, description="Checks on all that followed the launch."
    )
    settle_s: Seconds | None = Field(None, description="How long to watch after the last step.")


@dataclass(frozen=True)
class Step:
    operation: str
    parameters: dict[str, Any]
    place: Place


@dataclass(frozen=True)
class Flow:
    document: Document
    stated: FlowDocument
    setup: list[Step]
    launch: Step | None
    steps: list[Step]
    variables: dict[str, str]
    secrets: dict[str, str]  # names, by value

    @property
    def expect(self) -> dict[int, Expectation]:
        """The checks of the whole flow, by position. The command's step has those of its own."""
        return {at: each for at, each in enumerate(self.stated.expect) if not each.reads_command}


def shorthand_of(operation: FlowOperation) -> str | None:
    """Return the parameter that `- name: value` sets."""
    fields = operation.input.model_fields
    is_selecting = "selector" in fields and fields["selector"].is_required()
    name = operation.positional or ("selector" if is_selecting else None)
    return None if name in NOT_IN_FLOWS else name


def roles_in_flow(data: dict[str, Any], vocabulary: Vocabulary) -> dict[Place, Role]:
    """Return the role of every part of a flow, which need not be valid, by its place."""
    roles = roles_in(data, FlowDocument)

    def add(place: Place, value: Any, annotation: Any) -> None:
        roles.update({(*place, *at): role for at, role in roles_in(value, annotation).items()})

    add(("launch",), data.get("launch"), vocabulary["verify"].input)
    for section in ("setup", "steps"):
        steps = data.get(section)
        for index, step in enumerate(steps if isinstance(steps, list) else ()):
            if not isinstance(step, dict) or "operation" in step:
                add((section, index), step, CallFields)
                continue
            for name in step.keys() & vocabulary.keys():
                known, value = vocabulary[name], step[name]
                short = None if isinstance(value, dict) else shorthand_of(known)
                annotation = field_role(known.input, short) if short else known.input
                add((section, index, name), value, annotation)
    return roles


def read_flow(document: Document, vocabulary: Vocabulary, given: Mapping[str, str]) -> Flow:
    data = document.data
    if not isinstance(data, dict) or not data.keys() & {"launch", "steps", "command", "expect"}:
        raise document.error((), "it is not a flow", "A flow has goal, launch, steps and expect.")
    if data.get("version") == str(VERSION):
        data["version"] = VERSION
    if isinstance(data.get("version"), int) and data["version"] > VERSION:
        problem = "it was written for a newer device-debugger"
        raise document.error(("version",), problem, "Upgrade this installation.", "unsupported")
    if "launch" in data and data["launch"] is None:
        data["launch"] = {}
    declared = data.get("variables")
    for name in declared if isinstance(declared, dict) else ():
        if declared and declared[name] is not None:
            document.read_as_text(("variables", name))
    values, secrets = _resolve_variables(document, vocabulary, given)
    stated = _validated(document, FlowDocument, (), "a flow")
    reader = _StepReader(document, vocabulary)
    setup = [reader.step(("setup", index)) for index in range(len(stated.setup))]
    launch = reader.launch() if stated.launch is not None else None
    steps = [reader.step(("steps", index)) for index in range(len(stated.steps))]
    of_command = {
        at: check.given() for at, check in enumerate(stated.expect) if check.reads_command
    }
    if stated.command:
        checks = {"expect": list(of_command.values())} if of_command else {}
        steps.append(Step("run", {"command": stated.command, **checks}, ("command",)))
    elif of_command:
        hint = "Add command, or move this into the expect of the run step that has one."
        raise document.error(
            ("expect", min(of_command)), "it checks a command, and there is none", hint
        )
    return Flow(document, stated, setup, launch, steps, values, secrets)


def _resolve_variables(
    document: Document, vocabulary: Vocabulary, given: Mapping[str, str]
) -> tuple[dict[str, str], dict[str, str]]:
    """Expand each `${NAME}`. Returns the values by name, and the names of secrets by value."""
    declared = document.data.pop("variables", None) or {}
    if not isinstance(declared, dict):
        raise document.error(
            ("variables",), "variables maps names to defaults", "Write NAME: value."
        )
    values = dict(given)

    def value_of(name: str, place: Place) -> str:
        value = values.get(name, os.environ.get(name) or declared.get(name))
        if not isinstance(value, str):
            hint = f"Set it in the environment, or pass variables={{{name}: ...}}."
            raise document.error(place, f"the variable {name} has no value", hint)
        return values.setdefault(name, value)

    roles = roles_in_flow(document.data, vocabulary)
    document.data = map_text(
        document.data,
        lambda text, place: expanded(text, roles[place], lambda name: value_of(name, place)),
    )
    for name in declared:
        if not re.fullmatch(NAME, name):
            problem = f"{one_line(name, 60)} is not a variable's name"
            raise document.error(("variables", name), problem, "Use letters, digits and _.")
        value_of(name, ("variables", name))
    secrets = {
        value: name
        for name, value in values.items()
        if value and (is_secret_name(name) or declared.get(name, "") is None)
    }
    return values, secrets


def _at(document: Document, place: Place) -> Any:
    value = document.data
    for part in place:
        value = value[part]
    return value


def _validated(
    document: Document,
    model: type[BaseModel],
    place: Place,
    what: str,
    barred: frozenset[str] = frozenset(),
    short: str | None = None,
) -> Any:
    """Check the mapping at a place or, with `short`, the value there as that one parameter."""
    allowed = [name for name in model.model_fields if name not in barred]
    for key in () if short else _at(document, place) or ():
        if key not in allowed and not (key == "operation" and len(place) == 2):
            hint = did_you_mean(snake_case(key), allowed) + f"It takes {', '.join(allowed)}."
            raise document.error((*place, key), f"{what} has no {one_line(key, 60)}", hint)
        if place and _at(document, place)[key] is None and not document.read_as_text((*place, key)):
            raise document.error((*place, key), f"{key} has no value", "Give one, or remove it.")
    while True:
        value = _at(document, place)
        stated = (
            {short: value}
            if short
            else {k: v for k, v in (value or {}).items() if k != "operation"}
        )
        try:
            return model.model_validate(stated)
        except ValidationError as error:
            places = [(*place, *problem["loc"][bool(short) :]) for problem in error.errors()]
            # Try again with bare words as text: `text: true` means the word "true".
            if value is None or not any(map(document.read_as_text, places)):
                hint = f"help topic={what if place else 'flow_files'} describes it."
                raise document.error(places[0], first_problem(error)[1], hint) from None


class _StepReader:
    def __init__(self, document: Document, vocabulary: Vocabulary) -> None:
        self._document = document
        self._vocabulary = vocabulary

    def launch(self) -> Step:
        model = self._vocabulary["verify"].input
        barred = NOT_IN_FLOWS | NOT_IN_LAUNCH
        parameters = _validated(self._document, model, ("launch",), "launch", barred).given()
        is_judged = parameters.keys() & {"expect", "settle_s"}
        return Step("verify" if is_judged else "launch", parameters, ("launch",))

    def step(self, place: Place) -> Step:
        """Read `- name`, `- name: value`, `- name: {parameters}`, or a call in JSON form."""
        if not isinstance(_at(self._document, place[:-1]), list):
            hint = "Start each step with a dash, as in `- tap: Save`."
            raise self._document.error(place[:-1], f"{place[0]} must be a list", hint)
        written, inner = _at(self._document, place), place
        if isinstance(written, str):
            _at(self._document, place[:-1])[place[-1]] = written = {written: None}
        if isinstance(written, dict) and "operation" in written:
            name = str(written["operation"])
        elif isinstance(written, dict) and len(written) == 1:
            (name,) = written
            inner = (*place, name)
        else:
            hint = "Write `- tap: Save`, or indent an operation's parameters under its name."
            raise self._document.error(place, "a step names exactly one operation", hint)
        operation = self._known(name, place)
        value = _at(self._document, inner)
        short = None if value is None or isinstance(value, dict) else shorthand_of(operation)
        if not short and not isinstance(value, dict | None):
            hint = f"help topic={name} lists them."
            raise self._document.error(place, f"{name} takes named parameters", hint)
        request = _validated(self._document, operation.input, inner, name, NOT_IN_FLOWS, short)
        parameters = request.given()
        for call in ({"operation": name, **parameters}, *parameters.get("steps", [])):
            if call.get("operation") == "visual_diff" and call.get("max_percent") is None:
                problem = "a visual_diff without max_percent would pass whatever it saw"
                raise self._document.error(place, problem, "Add max_percent; 0 allows no change.")
        return Step(name, parameters, place)

    def _known(self, name: str, place: Place) -> FlowOperation:
        steps = sorted(step_names(self._vocabulary))
        if name in steps:
            return self._vocabulary[name]
        if name in self._vocabulary:
            problem, guess = f"{name} cannot be a step", ""
        else:
            problem = f"there is no step {one_line(name, 60)}"
            guess = did_you_mean(snake_case(name), steps)
        raise self._document.error(place, problem, f"{guess}The steps are {', '.join(steps)}.")
