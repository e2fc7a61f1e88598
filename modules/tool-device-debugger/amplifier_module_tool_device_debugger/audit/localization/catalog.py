"""Reading a string catalog, `.xcstrings`."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...core.documents import MISSHAPEN
from ...core.files import read_user_file
from ...core.text import decode_saved, one_line
from .model import MAX_FILE_BYTES, MAX_NESTING, Text, Variable, malformed

_JSON_TOKEN = re.compile(r'("(?:[^"\\]++|\\.)*+")(\s*:)?|[{}]')


@dataclass(frozen=True)
class CatalogEntry:
    key: str
    line: int | None
    texts: dict[str, Text]  # by language
    is_stale: bool
    should_translate: bool


@dataclass(frozen=True)
class Catalog:
    file: Path
    source_language: str
    entries: list[CatalogEntry]

    @property
    def languages(self) -> set[str]:
        return {self.source_language}.union(*(entry.texts for entry in self.entries))


def read_catalog(file: Path) -> Catalog:
    text = decode_saved(read_user_file(file, MAX_FILE_BYTES))
    try:
        data = json.loads(text)
    except (ValueError, RecursionError) as error:
        problem = f"it is not valid JSON ({getattr(error, 'msg', 'nested too deeply')})"
        raise malformed(file, getattr(error, "lineno", None), problem) from None
    if not isinstance(data, dict) or not isinstance(data.get("strings"), dict):
        raise malformed(file, None, "it has no strings, so it is not a string catalog")
    if not isinstance(data.get("sourceLanguage"), str):
        raise malformed(file, None, "it has no sourceLanguage")
    lines = _key_lines(text)
    entries = []
    for key, entry in data["strings"].items():
        try:
            entries.append(_entry(key, entry, file, lines.get(key)))
        except MISSHAPEN:
            problem = f"the entry {one_line(key, 60)} does not have a catalog's shape"
            raise malformed(file, lines.get(key), problem) from None
    return Catalog(file, data["sourceLanguage"], entries)


def _entry(key: str, entry: Any, file: Path, line: int | None) -> CatalogEntry:
    texts = {}
    for language, localization in entry.get("localizations", {}).items():
        text = texts[language] = Text(key, file, line, {})
        text.forms.update(_forms(localization, text, ()))
    is_stale = entry.get("extractionState") == "stale"
    return CatalogEntry(key, line, texts, is_stale, entry.get("shouldTranslate") is not False)


def _forms(node: Any, text: Text, path: tuple[str, ...]) -> Iterator[tuple[str, str]]:
    """Each form below a node. The states and variables met on the way are noted in `text`."""
    if len(path) > 2 * MAX_NESTING:
        raise ValueError(path)
    if unit := node.get("stringUnit") or node.get("stringSet"):
        text.states.add(str(unit.get("state")))
        yield ".".join(path), "\n".join(unit.get("values") or [unit.get("value", "")])
    for axis, variants in node.get("variations", {}).items():
        for name, variant in variants.items():
            yield from _forms(variant, text, (*path, axis, name))
    for name, rule in node.get("substitutions", {}).items():
        forms = dict(_forms(rule, text, (*path, "substitution", name)))
        position = int(rule["argNum"]) if "argNum" in rule else None
        text.variables[name] = Variable(forms, str(rule.get("formatSpecifier", "")), position)


def _key_lines(text: str) -> dict[str, int]:
    lines: dict[str, int] = {}
    depth, line, counted_to = 0, 1, 0
    for token in _JSON_TOKEN.finditer(text):
        if token[1] is None:
            depth += 1 if token[0] == "{" else -1
        elif depth == 2 and token[2]:
            line += text.count("\n", counted_to, token.start())
            counted_to = token.start()
            lines[json.loads(token[1])] = line
    return lines
