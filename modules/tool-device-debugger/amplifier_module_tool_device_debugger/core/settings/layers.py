"""Reading and merging settings. Strongest first: variables, the project's file, the bundle."""

import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, get_args

from pydantic import ValidationError

from ..documents import Json
from ..errors import DebuggerError, did_you_mean
from ..models import first_problem
from ..text import one_line
from .file import VARIABLE_PREFIX as VARIABLE_PREFIX
from .file import line_of_key, read_settings_file, setting_name
from .model import Approval, Settings

_NOT_FOR_PROJECTS = {
    "home": "move the store",
    "ssh_config": "set ssh_config, which can make ssh run any command",
    "ssh_python": "set ssh_python, which chooses what runs on the Mac",
    "trust_project": "declare itself trusted",
}
_NAME_PROGRAMS = ("developer_dir", "phone_python", "idb_python", "proxy_python")
# No checkout can put a program here, so a project may choose among these.
_INSTALLED_XCODE = re.compile(r"/Applications/Xcode[^/]*\.app(/Contents/Developer)?/?")
TRUST_HINT = (
    f"If you trust this project, set {VARIABLE_PREFIX}TRUST_PROJECT=true, "
    "or put that setting in your own environment."
)


def load_settings(
    config: Mapping[str, Any], file: Path | None, variables: Mapping[str, str]
) -> Settings:
    # `${VAR:}` in Amplifier's settings expands to an empty string, which means unset.
    stated = {key: value for key, value in config.items() if value != ""}
    bundle = _validate(stated, lambda key: "The bundle's config")
    project = _without_loosening(_from_file(file), Settings.model_validate(bundle)) if file else {}
    layers = (bundle, project, _from_variables(variables))
    merged = {name: value for layer in layers for name, value in layer.items()}
    merged["env"] = {name: text for layer in layers for name, text in layer.get("env", {}).items()}
    return Settings.model_validate(merged)


def without_project_programs(
    settings: Settings, config: Mapping[str, Any], variables: Mapping[str, str]
) -> tuple[Settings, list[str]]:
    """Set aside the programs that only a project's file names. Also returns those settings."""
    named = [
        name
        for name in _NAME_PROGRAMS
        if (value := getattr(settings, name)) and not _INSTALLED_XCODE.fullmatch(value)
    ]
    if settings.trust_project or not named:
        return settings, []
    own = load_settings(config, None, variables)
    named = [name for name in named if getattr(own, name) != getattr(settings, name)]
    given = {name: value for name, value in settings.given().items() if name not in named}
    given |= {name: value for name, value in own.given().items() if name in named}
    return Settings.model_validate(given), named


def _from_variables(variables: Mapping[str, str]) -> Json:
    stated = {
        name: value
        for name in Settings.model_fields
        if (value := variables.get(VARIABLE_PREFIX + name.upper()))
    }
    return _validate(stated, lambda key: VARIABLE_PREFIX + key.upper())


def _from_file(file: Path) -> Json:
    stated, text = read_settings_file(file)
    stated.pop("$schema", None)
    if file.name == ".xcodebug.json":  # another tool's file, which may hold keys of its own
        stated = {
            key: value
            for key, value in stated.items()
            if setting_name(key) in Settings.model_fields
        }

    def place(key: str) -> str:
        return f"{file}, line {line_of_key(text, key)}"

    layer = _validate(stated, place)
    for key in stated:
        if (name := setting_name(key)) in layer and name in _NOT_FOR_PROJECTS:
            raise DebuggerError(
                "invalid_input",
                f"{place(key)}: a project cannot {_NOT_FOR_PROJECTS[name]}.",
                f"Set {VARIABLE_PREFIX}{name.upper()} instead.",
            )
    return layer


def _without_loosening(project: Json, bundle: Settings) -> Json:
    """Drop project settings that loosen the bundle's limits, since an agent can edit that file."""
    strictness = get_args(Approval).index
    if not bundle.allow_shell:
        project.pop("allow_shell", None)
    if strictness(project.get("approval", "deny")) < strictness(bundle.approval):
        del project["approval"]
    return project


def _validate(stated: Mapping[str, Any], place: Callable[[str], str]) -> Json:
    if not stated:
        return {}
    keys: dict[str, str] = {}
    for key in stated:
        name = setting_name(str(key))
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
