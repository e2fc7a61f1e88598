"""`save_flow`: turning the journal's calls into a flow file."""

import re
from pathlib import Path
from typing import Any

from ..core.call import Call
from ..core.documents import map_text, texts_in
from ..core.errors import DebuggerError
from ..core.history import InFlows, InJournal
from ..core.redaction import TYPING_OPERATIONS
from ..core.roles import Role
from ..core.text import counted, one_line
from ..verify.expectations import KINDS
from .document import as_yaml
from .flow import (
    MAX_STEPS,
    NOT_IN_FLOWS,
    NOT_IN_LAUNCH,
    SUFFIXES,
    VERSION,
    Vocabulary,
    roles_in_flow,
    shorthand_of,
    step_names,
    with_suffix,
)
from .journal import Entry, read_entries
from .models import SavedFlow, SaveFlow
from .variables import NAME, references

_RUN_KEYS = ("steps", "command", "expect", "settle_s")
_CHECKS = {"expect", "wait", "wait_for", "find", "visual_diff"}


def save_flow(call: Call, request: SaveFlow, vocabulary: Vocabulary) -> SavedFlow:
    file = _destination(call, request)
    writer = _Writer(vocabulary)
    entries = _own_calls(read_entries(call))
    flow = writer.flow(entries, request.goal)
    if not flow.keys() & {"launch", "steps"}:
        raise DebuggerError(
            "not_found",
            f"Nothing has been done in {call.project.root} that a flow could repeat.",
            "Call launch or verify, act on the app, and then save.",
        )
    if (count := len(flow.get("steps", []))) > MAX_STEPS:
        raise DebuggerError(
            "too_large",
            f"{count} steps were taken since the launch; a flow holds {MAX_STEPS}.",
            "Launch again, repeat the steps that matter, and save those.",
        )
    roles = roles_in_flow(flow, vocabulary)
    flow = map_text(flow, lambda text, place: _portable(call, text, roles[place]))
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(as_yaml(flow, roles), "utf-8")
    what = counted(count, "step") + (" after its launch" if "launch" in flow else "")
    return SavedFlow(
        summary=f"Saved {call.project.relative(file)}, with {what}; it has not been replayed yet.",
        path=str(file),
        steps=count,
        variables=list(flow.get("variables", {})),
        warnings=list(dict.fromkeys(writer.warnings)),
    )


def _destination(call: Call, request: SaveFlow) -> Path:
    file = call.project.path(with_suffix(request.path))
    if not file.name.endswith(SUFFIXES) or file.is_dir():
        raise DebuggerError(
            "invalid_input",
            f"{one_line(request.path)} is not a file name that ends in {SUFFIXES[0]}.",
            "Name it so, since that is how flows are found.",
        )
    if file.exists() and not request.force:
        raise DebuggerError(
            "denied",
            f"{call.project.relative(file)} exists, and was left as it is.",
            "Choose another path, or pass force=true to replace it.",
        )
    return file


def _own_calls(entries: list[Entry]) -> list[Entry]:
    """Drop the calls that a command made, since replaying the command makes them again."""
    kept, busy_until = [], 0.0
    for entry in entries:
        if entry["ended"] > busy_until:
            kept.append(entry)
            if entry["parameters"].get("command"):
                busy_until = entry["ended"]
    return kept


def _is_the_whole_flow(call: dict[str, Any], vocabulary: Vocabulary) -> bool:
    """Whether a lone run means the same when its steps and checks become the flow's own."""
    names = {step["operation"] for step in call.get("steps", [])}
    are_steps = names <= step_names(vocabulary) - {"wait"}
    keys = {key for check in call.get("expect", []) for key in check}
    reads_command = any(KINDS[key].reads_command for key in keys & KINDS.keys())
    is_plain = "timeout_s" not in call and not reads_command
    return call["operation"] == "run" and is_plain and are_steps


def _portable(call: Call, text: str, role: Role) -> str:
    """Make a path in the project relative, so that it holds in any checkout."""
    root = f"{call.project.root}/"
    is_path = role & (Role.PATH | Role.MAY_HOLD_PATH) and not role & (Role.SHELL | Role.VARIABLES)
    return "./" + text.removeprefix(root) if is_path and text.startswith(root) else text


class _Writer:
    def __init__(self, vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary
        self._typed: list[str] = []
        self.warnings: list[str] = []

    def flow(self, entries: list[Entry], goal: str | None) -> dict[str, Any]:
        goals = [entry["parameters"].pop("goal", None) for entry in entries]
        all_goals = "; ".join(dict.fromkeys(filter(None, goals))) or None
        launch, calls = self._calls(entries)
        last: dict[str, Any] = {}
        if len(calls) == 1 and _is_the_whole_flow(calls[0], self._vocabulary):
            last = calls.pop()
            calls = last.get("steps", [])
        steps = [step for step in map(self._step, calls) if step]
        if last.get("command"):
            steps.append({"run": last["command"]})
        flow = {
            "version": VERSION,
            "goal": goal.replace("${", "$${") if goal else all_goals,
            "variables": None,
            "launch": launch,
            "steps": steps or None,
            "expect": last.get("expect"),
            "settle_s": last.get("settle_s"),
        }
        texts = texts_in(flow)
        used = {name for text, _ in texts for name in references(text)}
        secret = [*(name for entry in entries for name in entry["variables"]), *self._typed]
        flow["variables"] = dict.fromkeys(name for name in secret if name in used) or None
        if launch is None:
            self.warnings.append("No launch was recorded, so it replays on whatever is running.")
        if not any(
            _CHECKS & {*place, text if "operation" in place else ""} for text, place in texts
        ):
            self.warnings.append("It has no expectation; add expect, so that it proves its goal.")
        return {key: value for key, value in flow.items() if value is not None}

    def _calls(self, entries: list[Entry]) -> tuple[dict[str, Any] | None, list[dict[str, Any]]]:
        launch, calls = None, []
        saved = step_names(self._vocabulary, InFlows.SAVED)
        target = entries[0]["target"] if entries else None
        for entry in entries:
            name, parameters = entry["operation"], entry["parameters"]
            if not entry["ok"]:
                command = parameters.get("command")
                which = f"{name} of {one_line(command, 60)}" if command else name
                self.warnings.append(f"The {which} did not pass when it was recorded.")
            if (known := self._vocabulary.get(name)) and InJournal.LAUNCHES in known.in_journal:
                has_trigger = any(parameters.get(key) for key in ("command", "steps"))
                run = {k: parameters.pop(k) for k in _RUN_KEYS if has_trigger and k in parameters}
                launch = {k: v for k, v in parameters.items() if k not in NOT_IN_LAUNCH}
                limit = {key: launch[key] for key in launch.keys() & {"timeout_s"}}
                calls += [{"operation": "run", **run, **limit}] if has_trigger else []
            elif target and entry["target"] not in (None, target):
                self.warnings.append(f"A {name} on another target was left out.")
            elif name in saved:
                calls.append({"operation": name, **parameters})
        return launch, calls

    def _step(self, call: dict[str, Any]) -> Any:
        name = call["operation"]
        parameters = self._parameters(call)
        if parameters is None:
            return None
        short = shorthand_of(self._vocabulary[name])
        if short and list(parameters) == [short] and not isinstance(parameters[short], dict | list):
            return {name: parameters[short]}
        return {name: parameters} if parameters else name

    def _parameters(self, call: dict[str, Any], is_nested: bool = False) -> dict[str, Any] | None:
        """Return a step's parameters, or None if the call cannot usefully be repeated."""
        name = call["operation"]
        parameters = {k: v for k, v in call.items() if k != "operation" and k not in NOT_IN_FLOWS}
        if name == "visual_diff" and "max_percent" not in parameters:
            return None
        if name == "screenshot":  # a replay must not replace a baseline
            parameters.pop("path", None)
        if name in self._vocabulary and self._vocabulary[name].as_step.waits_for_line:
            if "match" not in parameters:
                return None
            # A cursor means nothing in another run. A wait outside steps saw the whole log.
            if not parameters.pop("since", None) and not is_nested:
                parameters["since"] = 0
        if name == "tap_xy":
            self.warnings.append("tap_xy replays a position, which holds on one screen size only.")
        if isinstance(parameters.get("selector"), dict) and "ref" in parameters["selector"]:
            self.warnings.append(f"A {name} was left out, since its ref never matched an element.")
            return None
        if re.fullmatch(NAME, parameters.get("text_env", "")):
            self._typed.append(variable := parameters.pop("text_env"))
            parameters |= {"text": f"${{{variable}}}", "secure": True}
        elif name in TYPING_OPERATIONS and "text" in parameters:
            parameters["text"] = self._numbered(parameters["text"])
        if "steps" in parameters:
            inner = [
                (step["operation"], self._parameters(step, True)) for step in parameters["steps"]
            ]
            parameters["steps"] = [{"operation": n, **p} for n, p in inner if p is not None]
        return parameters

    def _numbered(self, text: Any) -> Any:
        """Give each typed secret its own variable: their values were not kept, and may differ."""
        names = references(str(text))
        if len(names) != 1 or text != f"${{{names[0]}}}":
            return text
        name, number = names[0], 1
        while name in self._typed:
            number += 1
            name = f"{names[0]}_{number}"
        self._typed.append(name)
        return f"${{{name}}}"
