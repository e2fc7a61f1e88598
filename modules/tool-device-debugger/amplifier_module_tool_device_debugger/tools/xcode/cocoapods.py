"""CocoaPods' files. A podspec is Ruby, which is read here and never run."""

import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...core.documents import MAX_DEPTH, MAX_VALUES, MISSHAPEN, typed, yaml_excess
from ...core.programs import find_program
from .project_files import read_text, unreadable

# CocoaPods stops at once without a UTF-8 locale, which SSH and launchd do not set.
ENV = {"LANG": "en_US.UTF-8", "LC_ALL": "en_US.UTF-8"}
_FILE_KEYS = (
    "source_files",
    "resources",
    "resource",
    "resource_bundles",
    "resource_bundle",
    "vendored_frameworks",
    "vendored_libraries",
)
_ASSIGNMENT = re.compile(
    rf"\.(?:{'|'.join(_FILE_KEYS)})\s*\+?=\s*"
    # A bracket that is never closed takes the rest, which is then read only once.
    r"(\[[^\]]*\]?|%w[\[(][^\])]*[\])]?|\{.*?(?:\}(?=[ \t]*$)|\Z)|(?:[^\n]*,[ \t]*\n)*[^\n]*)",
    re.DOTALL | re.MULTILINE,
)
_STRING = re.compile(r"'([^'\n]*)'|\"([^\"\n]*)\"")
_COMMENT = re.compile(r"^[ \t]*#.*$|[ \t]#[ \t].*$", re.MULTILINE)
_GLOB_TOKEN = re.compile(r"\*\*/|\[[^\[\]/]+\]|.", re.DOTALL)
_GLOB_MEANING = {"**/": "(?:.*/)?", "*": "[^/]*", "?": "[^/]", "{": "(?:", "}": ")"}


@dataclass(frozen=True)
class Lockfile:
    cocoapods: str
    pods: dict[str, str]  # versions by name, subspecs included
    external_sources: dict[str, dict[str, str]]

    @property
    def local_paths(self) -> dict[str, str]:
        sources = self.external_sources.items()
        return {name: source[":path"] for name, source in sources if ":path" in source}


def read_lockfile(path: Path) -> Lockfile:
    import yaml

    text = read_text(path)
    if line := yaml_excess(text, MAX_DEPTH, MAX_VALUES):
        raise unreadable(path, f"line {line} is beyond {MAX_DEPTH} levels or {MAX_VALUES:,} values")
    try:
        # The base loader keeps a version such as 1.10 as text.
        loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
        document = yaml.load(text, loader) or {}
        names = (
            pod if isinstance(pod, str) else next(iter(pod), "") for pod in document.get("PODS", [])
        )
        return Lockfile(
            cocoapods=typed(document.get("COCOAPODS", ""), str),
            pods={name: rest.rstrip(")") for name, _, rest in (n.partition(" (") for n in names)},
            external_sources={
                name: {key: text for key, text in source.items() if isinstance(text, str)}
                for name, source in dict(document.get("EXTERNAL SOURCES", {})).items()
            },
        )
    except (yaml.YAMLError, *MISSHAPEN) as error:
        raise unreadable(path, error) from None


def pod_command(folder: Path) -> list[str]:
    """Return the `pod` command, through Bundler if pinned: another version rewrites the lock."""
    gems = (place / "Gemfile.lock" for place in (folder, folder.parent))
    is_pinned = any(file.is_file() and " cocoapods (" in read_text(file) for file in gems)
    bundler = ["bundle", "exec"] if is_pinned and find_program("bundle") else []
    return [*bundler, "pod"]


def install_argv(folder: Path) -> list[str]:
    return [*pod_command(folder), "install", "--no-repo-update"]


def source_globs(podspec: Path) -> list[str] | None:
    """Return the patterns of a pod's files, or None if that takes running the podspec."""
    text = read_text(podspec)
    if podspec.suffix == ".json":
        try:
            return list(_json_globs(json.loads(text), False))
        except (ValueError, RecursionError):
            return None
    globs = []
    for value in _ASSIGNMENT.findall(_COMMENT.sub("", text)):
        if value.startswith("%w"):
            globs += value[3:-1].split()
        elif "#{" in value or re.search(r"\w", _STRING.sub("", value)):
            return None
        else:
            globs += [single or double for single, double in _STRING.findall(value)]
    return globs


def _json_globs(node: Any, is_wanted: bool) -> Iterator[str]:
    if isinstance(node, dict):
        for key, value in node.items():
            yield from _json_globs(value, is_wanted or key in _FILE_KEYS)
    elif isinstance(node, list):
        for value in node:
            yield from _json_globs(value, is_wanted)
    elif is_wanted and isinstance(node, str):
        yield node


def glob_matcher(globs: list[str]) -> Callable[[str], bool]:
    """Return a test of paths against Ruby globs. A folder's glob matches everything under it."""
    import re2  # with `re`, each further * of a glob would multiply the time

    alternatives = []
    for glob in globs:
        depth, parts = 0, []
        for token in _GLOB_TOKEN.findall(glob.removeprefix("./").rstrip("/")):
            depth += (token == "{") - (token == "}")
            plain = token if token.startswith("[") and len(token) > 1 else re.escape(token)
            parts.append("|" if token == "," and depth else _GLOB_MEANING.get(token, plain))
        alternatives.append("".join(parts))
    options = re2.Options()
    options.log_errors = options.case_sensitive = False
    options.never_capture = True
    source = f"(?:{'|'.join(alternatives)})(?:/.*)?"
    try:
        pattern = re2.compile(source.encode(errors="replace"), options)
    except re2.error:
        return lambda path: True
    return lambda path: bool(pattern.fullmatch(path.encode(errors="replace")))
