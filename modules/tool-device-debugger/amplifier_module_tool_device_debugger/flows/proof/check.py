"""The check that `prove` makes, and which of the project's files belong to it."""

import contextlib
import os
import re
import shlex
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...build import sources as tracking
from ...build.verdicts import check_id
from ...core.call import Call
from ...core.documents import Json, dig
from ...core.errors import DebuggerError
from ...core.redaction import restore_typed_text
from ...core.roles import Role, request_of, texts_by_role
from ...core.text import decode_saved
from ...targets.target import Target
from ...verify.launch.app import launch_target
from ...verify.launch.models import Launch
from ...verify.models import Trial, Verify
from ...verify.operations import check_request, in_container, last_launch, replayable
from ..document import Document
from ..flow import Vocabulary, flow_file, read_flow
from ..models import RunFlow
from ..run import in_project_of
from .models import OPTIONS, Prove

_TESTS = re.compile(
    r"(?:.*/)?(?:(?:[Tt]ests?|__tests__|spec|e2e|\w+Tests)/.*"
    r"|test_[^/]*|conftest\.py|[^/]*(?:_test|\.test|_spec|\.spec)\.\w+)"
)
_ONLY_OVERRIDES = OPTIONS | {"target", "keep_app"}
_SEPARATORS = re.compile(r"""[\s'"`;|&<>()=:@,]+""")
_MODULE = re.compile(r" -m +([\w.]+)")  # as in python -m checks.login
_SCRIPT_BYTES = 2**20


@dataclass(frozen=True)
class PlannedCheck:
    """A call of `verify` or `run_flow`, and what `prove` must know of it."""

    operation: str
    parameters: Json
    launch: Json  # the parameters that build and start the app
    steps: list[Json]  # a flow's command is its last step
    trigger: list[Json]  # every call that prepares or exercises the app
    has_final_check: bool  # something is judged after the steps
    flow: Path | None = None

    @property
    def id(self) -> str:
        return check_id(self.operation, self.parameters, self.flow)

    def target(self, call: Call) -> Target:
        stated = {k: v for k, v in self.launch.items() if k in Launch.model_fields}
        return launch_target(call, Launch.model_validate(stated), ())


def plan_check(call: Call, request: Prove, vocabulary: Vocabulary) -> tuple[Call, PlannedCheck]:
    """Find the check, and refuse one that cannot run. The call may move to the check's project."""
    if request.path:
        return _from_flow(call, request, vocabulary)
    given = {k: v for k, v in request.given().items() if k in Verify.model_fields}
    if request.model_fields_set <= _ONLY_OVERRIDES:
        last = last_launch(call)
        if last is None or last["operation"] != "verify":
            raise DebuggerError(
                "not_found",
                f"The last launch in {call.project.root} was no verify, so there is no check."
                if last
                else f"Nothing has been verified in {call.project.root} yet, so there is no check.",
                "Pass verify's parameters, or a flow's path.",
            )
        call, kept = in_container(call, last.get("container")), dict(last["parameters"])
        kept.pop("base", None)
        if "steps" in kept:
            kept["steps"] = restore_typed_text(kept["steps"])
        given = kept | given
    verify = Verify.model_validate(given)
    check_request(call, verify)
    stated = replayable(call, verify) | ({"force": True} if request.force else {})
    launch = {k: v for k, v in stated.items() if k in Launch.model_fields}
    trigger = {"operation": "verify"} | {k: v for k, v in stated.items() if k not in launch}
    is_judged = bool(verify.expect or verify.command)
    return call, PlannedCheck("verify", stated, launch, verify.steps, [trigger], is_judged)


def _from_flow(call: Call, request: Prove, vocabulary: Vocabulary) -> tuple[Call, PlannedCheck]:
    assert request.path
    file = flow_file(call.project, request.path)
    document = Document(file, call.project.relative(file))
    call = in_project_of(call, file, is_named=request.project is not None)
    flow = read_flow(document, vocabulary, request.variables)
    if flow.launch is None:
        hint = "Add launch to it; {} uses the settings."
        raise document.error((), "it launches no app, so both sides would run the same one", hint)
    given = {k: v for k, v in request.given().items() if k in RunFlow.model_fields}
    given = {k: v for k, v in given.items() if k not in ("project", "max_bytes")}
    calls = [
        {"operation": each.operation, **each.parameters} for each in (*flow.setup, *flow.steps)
    ]
    trigger = [*calls, {"operation": "run", "expect": [e.given() for e in flow.stated.expect]}]
    launch = flow.launch.parameters | ({"target": request.target} if request.target else {})
    # The flow's command is a step, and is its check even when expectations follow.
    is_judged = bool(flow.expect) and not flow.stated.command
    steps = calls[len(flow.setup) :]
    return call, PlannedCheck(
        "run_flow", given | {"path": str(file)}, launch, steps, trigger, is_judged, file
    )


def for_old_side(parameters: Json) -> Json:
    """Leave out what is only asked of the new code."""
    left_out = Trial.model_fields.keys() - {"repeat"}
    return {k: v for k, v in parameters.items() if k not in left_out} | {"keep_app": False}


def files_of(call: Call, check: PlannedCheck, top: Path, new_files: set[str]) -> set[Path]:
    """Return the files that the check names, and that are not the app.

    `new_files` are those that the base lacks. One that the launch names, such as a script that
    reproduces the bug, is the check's. So is one in a folder that the check names, and one that
    another of these files mentions.
    """
    settings = call.settings.given()
    launch = {name: settings[name] for name in settings.keys() & Launch.model_fields} | check.launch
    of_app = _paths_named(call, [{"operation": "launch", **launch}])
    named = _paths_named(call, check.trigger) - of_app
    new = {top / name for name in new_files}
    folders = named - {call.project.root, *call.project.root.parents}
    found = {path for path in named if not path.is_dir()} | (of_app & new)
    found |= {file for file in new if not folders.isdisjoint(file.parents)}
    pending = list(found)
    if har := dig(launch, "network", "replay"):  # both sides must get the same answers
        found |= _paths_named(call, [{"operation": "launch", "network": {"replay": har}}])
    while pending:
        words = set(re.findall(r"[\w-]+", _text_of(pending.pop())))
        mentioned = {file for file in new - found if file.name.partition(".")[0] in words}
        found |= mentioned
        pending += mentioned
    return found


def tests_among(call: Call, top: Path, names: Iterable[str]) -> set[Path]:
    """Pick the files that are named or placed as tests are."""
    paths = (top / name for name in names)
    return {path for path in paths if _TESTS.fullmatch(os.path.relpath(path, call.project.root))}


def _paths_named(call: Call, calls: list[dict[str, Any]]) -> set[Path]:
    words = set()
    for each in calls:
        for text, role, _ in texts_by_role(each, request_of(each["operation"])):
            if role & (Role.PATH | Role.MAY_HOLD_PATH):
                words |= {text, *_SEPARATORS.split(text)}
                words |= {name.replace(".", "/") + ".py" for name in _MODULE.findall(text)}
                with contextlib.suppress(ValueError):
                    words |= set(shlex.split(text))
    words = {word.removeprefix("$PWD/") for word in words if word}
    paths = {call.project.path(word) for word in words}
    # Only folders are resolved: a link may itself be the project's file.
    found = filter(os.path.exists, paths)
    return {path.parent.resolve() / path.name for path in found if path.is_file() or path.is_dir()}


def _text_of(file: Path) -> str:
    with contextlib.suppress(OSError):
        if file.stat().st_size <= _SCRIPT_BYTES and not tracking.is_binary(file):
            return decode_saved(file.read_bytes())
    return ""
