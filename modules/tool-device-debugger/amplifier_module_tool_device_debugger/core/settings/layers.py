"""Merging settings. Strongest first: variables, the project's file, the bundle's config."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, get_args

from pydantic import ValidationError

from ..documents import Json
from ..errors import DebuggerError, did_you_mean
from ..files import read_user_file
from ..text import decode_saved, one_line, snake_case
from ..validation import first_problem
from .jsonc import line_of_key, parse_object, without_comments
from .model import Approval, Settings

VARIABLE_PREFIX = "DEVICE_DEBUGGER_"
MAX_FILE_BYTES = 2**20
_OTHER_NAMES = {
    "derived_data_path": "derived_data",
    "xcodebuild_args": "build_args",
    "environment": "env",
    "device": "target",
}
_NOT_A_PROJECTS = {
    "home": "move the store",
    "ssh_config": "set ssh_config, which can make ssh run any command",
    "ssh_python": "set ssh_python, which chooses what runs on the Mac",
}


def load_settings(
    config: Mapping[str, Any], file: Path | None, variables: Mapping[str, str]
) -> Settings:
    # `${VAR:}` in Amplifier's settings expands to an empty string, which means unset.
    stated = {key: value for key, value in config.items() if value != ""}
    bundle = _validate(stated, lambda key: "The bundle's config")
    project = _guarded(_from_file(file), Settings.model_validate(bundle)) if file else {}
    layers = (bundle, project, _from_variables(variables))
    merged = {name: value for layer in layers for name, value in layer.items()}
    merged["env"] = {name: text for layer in layers for name, text in layer.get("env", {}).items()}
    return Settings.model_validate(merged)


def _from_variables(variables: Mapping[str, str]) -> Json:
    stated = {
        name: value
        for name in Settings.model_fields
        if (value := variables.get(VARIABLE_PREFIX + name.upper()))
    }
    return _validate(stated, lambda key: VARIABLE_PREFIX + key.upper())


def _from_file(file: Path) -> Json:
    text = without_comments(decode_saved(read_user_file(file, MAX_FILE_BYTES)))
    stated = parse_object(text, file)
    stated.pop("$schema", None)
    if file.name == ".xcodebug.json":  # another tool's file, which may hold keys of its own
        stated = {
            key: value for key, value in stated.items() if _name(key) in Settings.model_fields
        }
    layer = _validate(stated, lambda key: f"{file}, line {line_of_key(text, key)}")
    for key in stated:
        if (name := _name(key)) in layer and name in _NOT_A_PROJECTS:
            raise DebuggerError(
                "invalid_input",
                f"{file}, line {line_of_key(text, key)}: a project cannot {_NOT_A_PROJECTS[name]}.",
                f"Set {VARIABLE_PREFIX}{name.upper()} instead.",
            )
    return layer


def _guarded(project: Json, bundle: Settings) -> Json:
    """An agent can edit the project's file, so that file can tighten a guard but not loosen it."""
    strictness = get_args(Approval).index
    if not bundle.allow_shell:
        project.pop("allow_shell", None)
    if strictness(project.get("approval", "deny")) < strictness(bundle.approval):
        del project["approval"]
    return project


def _name(key: str) -> str:
    name = snake_case(key)
    return _OTHER_NAMES.get(name, name)


def _validate(stated: Mapping[str, Any], place: Callable[[str], str]) -> Json:
    if not stated:
        return {}
    keys: dict[str, str] = {}
    for key in stated:
        name = _name(str(key))
        if name not in Settings.model_fields:
            raise DebuggerError(
                "invalid_input",
                f"{place(key)}: {one_line(str(key), 60)} is not a setting.",
                did_you_mean(name, Settings.model_fields) + "help topic=settings lists them all.",
            )
        if keys.setdefault(name, key) != key and stated[keys[name]] != stated[key]:
            raise DebuggerError(
                "invalid_input",
                f"{place(key)}: {key} and {keys[name]} are the same setting.",
                "Keep one of them.",
            )
    try:
        return Settings.model_validate({name: stated[key] for name, key in keys.items()}).given()
    except ValidationError as error:
        name, problem = first_problem(error)
        key = keys.get(name) or next((keys[n] for n in keys if problem.startswith(n)), "")
        raise DebuggerError(
            "invalid_input", f"{place(key)}: {problem}", "help topic=settings describes each one."
        ) from None
