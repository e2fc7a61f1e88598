"""Works out a target's build settings from its project and .xcconfig files, without Xcode.

Xcode's own defaults are not known here, so a variable that no file defines stays as `$(NAME)`.
"""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path

from ...core.errors import DebuggerError
from .project_files import ProjectTarget, read_text

_INCLUDE = re.compile(r'\s*#include(\??)\s*"([^"]+)"')
_ASSIGNMENT = re.compile(r"\s*(\w+(?:\[[^\]]*\])*)\s*=(.*)")
_CONDITION = re.compile(r"(\w+)=([^,\]]*)")
_REFERENCE = re.compile(r"\$(?:\(([^$()]*)\)|\{([^${}]*)\}|([A-Za-z_]\w*))")
_OPERATORS: dict[str, Callable[[str], str]] = {
    "lower": str.lower,
    "upper": str.upper,
    "rfc1034identifier": lambda text: re.sub(r"[^A-Za-z0-9.-]", "-", text),
    "c99extidentifier": lambda text: re.sub(r"\W", "_", text),
    "identifier": lambda text: re.sub(r"\W", "_", text),
}
_MAX_ROUNDS = 12  # variables may refer to each other in a circle
_MAX_LENGTH = 20_000
_MAX_FILES = 200


@dataclass
class WrittenSettings:
    values: dict[str, str] = field(default_factory=dict)
    files: list[Path] = field(default_factory=list)  # every .xcconfig looked for
    unread: list[Path] = field(default_factory=list)  # the required ones that could not be read


def written_settings(target: ProjectTarget, configuration: str, sdk: str = "") -> WrittenSettings:
    """Apply a target's layers in Xcode's order. With no `sdk`, `[sdk=...]` lines are left out."""
    folder = str(target.project.parent)
    values = {
        "SRCROOT": folder,
        "SOURCE_ROOT": folder,
        "PROJECT_DIR": folder,
        "PROJECT_NAME": target.project.stem,
        "TARGET_NAME": target.name,
        "CONFIGURATION": configuration,
    } | ({"PLATFORM_NAME": sdk} if sdk else {})
    found = WrittenSettings()
    facts = {"config": configuration, "sdk": sdk, "arch": "arm64", "variant": "normal"}
    for layer in target.layers.get(configuration, []):
        # In a project file the order means nothing, and a conditional value wins.
        pairs = _assignments(layer, found) if isinstance(layer, Path) else sorted(layer.items())
        for key, value in pairs:
            name, _, conditions = key.partition("[")
            if all(fnmatchcase(facts.get(k, ""), v) for k, v in _CONDITION.findall(conditions)):
                text = " ".join(map(str, value)) if isinstance(value, list) else str(value)
                values[name] = _with_inherited(text, name, values.get(name, ""))
    found.values = {name: expand(value, values) for name, value in values.items()}
    return found


def with_includes(xcconfigs: Iterable[Path]) -> list[Path]:
    """List these .xcconfig files and all that they include, whether or not those exist."""
    files = []
    for xcconfig in xcconfigs:
        found = WrittenSettings()
        list(_assignments(xcconfig, found))
        files += found.files
    return list(dict.fromkeys(files))


def expand(text: str, values: dict[str, str]) -> str:
    """Replace `$(NAME)`, `${NAME}` and `$NAME`, innermost first. Unknown ones stay as they are."""

    def value_of(reference: re.Match[str]) -> str:
        name, *operators = (reference[1] or reference[2] or reference[3] or "").split(":")
        value = values.get(name) if name else ""  # `$()` keeps a URL's // from being a comment
        for operator in operators:
            if operator.startswith("default="):
                value = value or operator.removeprefix("default=")
            elif value is None or operator not in _OPERATORS:
                return reference[0]
            elif "$" in value:
                inner = expand(value, {key: each for key, each in values.items() if key != name})
                value = None if "$" in inner else _OPERATORS[operator](inner)
            else:
                value = _OPERATORS[operator](value)
        return reference[0] if value is None else value

    for _ in range(_MAX_ROUNDS):
        before, text = text, _REFERENCE.sub(value_of, text)
        if text == before or len(text) > _MAX_LENGTH:
            break
    return text


def _with_inherited(text: str, name: str, inherited: str) -> str:
    own = re.compile(rf"\$[({{](?:inherited|{re.escape(name)})[)}}]")
    return own.sub(lambda _: inherited, text).strip()[:_MAX_LENGTH]


def _assignments(
    file: Path, found: WrittenSettings, above: tuple[Path, ...] = (), is_optional: bool = False
) -> Iterator[tuple[str, str]]:
    """Yield an .xcconfig's assignments in order, with those of the files that it includes."""
    if file in above or len(found.files) > _MAX_FILES:
        return
    found.files.append(file)
    try:
        text = read_text(file)
    except DebuggerError:
        found.unread += [] if is_optional else [file]
        return
    for line in text.splitlines():
        if include := _INCLUDE.match(line):
            included = Path(os.path.normpath(file.parent / include[2]))
            yield from _assignments(included, found, (*above, file), bool(include[1]))
        elif assignment := _ASSIGNMENT.match(line.partition("//")[0]):
            yield assignment[1], assignment[2].strip().removesuffix(";").strip()
