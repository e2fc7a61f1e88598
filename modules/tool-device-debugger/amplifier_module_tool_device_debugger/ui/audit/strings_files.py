"""Reading localized strings: `.xcstrings`, `.strings` and `.stringsdict` files."""

import html
import json
import plistlib
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ...core.documents import MISSHAPEN
from ...core.errors import DebuggerError
from ...core.files import read_user_file
from ...core.text import decode_saved, one_line
from ...tools.openstep import unescaped

MAX_FILE_BYTES = 64 * 2**20
_MAX_NESTING = 8

# The space flag is left out on purpose: "100% sure" is prose.
SPECIFIER = re.compile(
    r"%(?:%|(?P<own>arg)|(?:(?P<position>\d{1,4})\$)?(?:\#@(?P<variable>[^@\s]+)@"
    r"|[-+#0']{0,5}\d{0,4}(?:\.\d{0,4})?(?P<type>(?:hh|ll|[hlqLztj])?[@dDiuUxXoOfFeEgGaAcCsSp])))"
)
_JSON_TOKEN = re.compile(r'("(?:[^"\\]++|\\.)*+")(\s*:)?|[{}]')

_TOKEN = re.compile(
    r"""(?P<blank>[\s\ufeff]+|//[^\n]*|/\*.*?\*/)
    |(?P<quoted>"(?:[^"\\]++|\\.)*+"|'(?:[^'\\]++|\\.)*+')
    |(?P<bare>(?!/\*)[\w$/:.-]+)
    |(?P<mark>.)""",
    re.DOTALL | re.VERBOSE,
)
_XML_KEY = re.compile(r"<key>([^<]*)</key>")
_XML_DECLARATION = re.compile(r"<\?xml[^<>]*>")
# After each state of `key = value;`: what may come, and the state that it leads to.
_GRAMMAR = {
    "start": {"text": "key", "{": "start", "}": "start", ";": "start"},
    "key": {"=": "equals", ";": "start"},
    "equals": {"text": "value"},
    "value": {";": "start"},
}
_WANTED = {"start": "a quoted key", "key": "=", "equals": "a quoted value", "value": "a semicolon"}


@dataclass(frozen=True)
class Variable:
    """What `%#@name@` stands for."""

    forms: dict[str, str]
    specifier: str | None = None
    position: int | None = None


@dataclass
class Text:
    """One key in one language. A form is named by its path: "", "plural.one", "device.mac"."""

    key: str
    file: Path
    line: int | None
    forms: dict[str, str]
    variables: dict[str, Variable] = field(default_factory=dict)
    states: set[str] = field(default_factory=set)

    def plurals(self) -> list[list[str]]:
        """List the categories of each plural in this text."""
        groups: dict[tuple[str, str], list[str]] = {}
        owners = {"": self.forms} | {name: v.forms for name, v in self.variables.items()}
        for owner, forms in owners.items():
            for name in forms:
                before, is_plural, after = name.partition("plural.")
                if is_plural:
                    groups.setdefault((owner, before), []).append(after.partition(".")[0])
        return list(groups.values())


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
        raise _malformed(file, getattr(error, "lineno", None), problem) from None
    if not isinstance(data, dict) or not isinstance(data.get("strings"), dict):
        raise _malformed(file, None, "it has no strings, so it is not a string catalog")
    if not isinstance(data.get("sourceLanguage"), str):
        raise _malformed(file, None, "it has no sourceLanguage")
    lines = _catalog_key_lines(text)
    entries = []
    for key, entry in data["strings"].items():
        try:
            entries.append(_entry(key, entry, file, lines.get(key)))
        except MISSHAPEN:
            problem = f"the entry {one_line(key, 60)} does not have a catalog's shape"
            raise _malformed(file, lines.get(key), problem) from None
    return Catalog(file, data["sourceLanguage"], entries)


def read_strings(file: Path) -> list[Text]:
    """Read every entry of a `.strings` or `.stringsdict` file in order, with repeated keys."""
    data = read_user_file(file, MAX_FILE_BYTES)
    is_binary = data.startswith(b"bplist")
    text = "" if is_binary else decode_saved(data)
    if is_binary or text.lstrip().startswith("<") or file.suffix.lower() != ".strings":
        lines, entries = _key_lines(text), _load_plist(file, text, data)
        return [_from_plist(key, value, file, lines.get(key)) for key, value in entries.items()]
    return list(_assignments(file, text))


def _malformed(file: Path, line: int | None, problem: str) -> DebuggerError:
    place = f"{file.name}, line {line}" if line else file.name
    return DebuggerError(
        "invalid_input",
        f"{place}: {problem}.",
        "Fix the file there; Xcode cannot read it either.",
        file=str(file),
        line=line,
    )


def _entry(key: str, entry: Any, file: Path, line: int | None) -> CatalogEntry:
    texts = {}
    for language, localization in entry.get("localizations", {}).items():
        text = texts[language] = Text(key, file, line, {})
        text.forms.update(_catalog_forms(localization, text, ()))
    is_stale = entry.get("extractionState") == "stale"
    return CatalogEntry(key, line, texts, is_stale, entry.get("shouldTranslate") is not False)


def _catalog_forms(node: Any, text: Text, path: tuple[str, ...]) -> Iterator[tuple[str, str]]:
    """Yield each form below a node, and note its states and variables in `text`."""
    if len(path) > 2 * _MAX_NESTING:
        raise ValueError(path)
    if unit := node.get("stringUnit") or node.get("stringSet"):
        text.states.add(str(unit.get("state")))
        yield ".".join(path), "\n".join(unit.get("values") or [unit.get("value", "")])
    for axis, variants in node.get("variations", {}).items():
        for name, variant in variants.items():
            yield from _catalog_forms(variant, text, (*path, axis, name))
    for name, rule in node.get("substitutions", {}).items():
        forms = dict(_catalog_forms(rule, text, (*path, "substitution", name)))
        position = int(rule["argNum"]) if "argNum" in rule else None
        text.variables[name] = Variable(forms, str(rule.get("formatSpecifier", "")), position)


def _catalog_key_lines(text: str) -> dict[str, int]:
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


def _assignments(file: Path, text: str) -> Iterator[Text]:
    """Parse `key = value;` text. A plist library would drop line numbers and repeated keys."""
    state, key, value = "start", "", ""
    line = key_line = last_line = 1
    for token in _TOKEN.finditer(text):
        word = token[0]
        if token.lastgroup != "blank":
            kind = word if token.lastgroup == "mark" else "text"
            if kind not in _GRAMMAR[state]:
                at = last_line if state == "value" else line
                raise _malformed(file, at, _unexpected(state, word, text[token.start() :][:2]))
            previous, state, last_line = state, _GRAMMAR[state][kind], line + word.count("\n")
            if kind == "text":
                value = unescaped(word[1:-1]) if token.lastgroup == "quoted" else word
                key, key_line = (value, line) if state == "key" else (key, key_line)
            elif kind == ";" and previous != "start":
                yield Text(key, file, key_line, {"": value})
        line += word.count("\n")
    if state != "start":
        raise _malformed(file, last_line, f"the file ends where {_WANTED[state]} should be")


def _unexpected(state: str, word: str, ahead: str) -> str:
    if word in ("'", '"'):
        return "a quote is never closed"
    if ahead == "/*":
        return "a comment is never closed"
    return f"expected {_WANTED[state]} before {one_line(word, 40)}"


def _load_plist(file: Path, text: str, data: bytes) -> dict[str, Any]:
    try:
        if text:  # already decoded, whatever encoding it declares
            xml = _XML_DECLARATION.sub("", text, count=1).encode()
            loaded = plistlib.loads(xml, fmt=plistlib.FMT_XML)
        else:
            loaded = plistlib.loads(data)
    except Exception as error:  # plistlib lets its parsers' own errors through
        problem = f"it is not a valid property list ({one_line(str(error), 80)})"
        raise _malformed(file, getattr(error, "lineno", None), problem) from None
    if not isinstance(loaded, dict):
        raise _malformed(file, None, "it does not hold a dictionary of keys")
    return {str(key): value for key, value in loaded.items()}


def _key_lines(xml: str) -> dict[str, int]:
    lines: dict[str, int] = {}
    for number, line in enumerate(xml.split("\n"), 1):
        for key in _XML_KEY.findall(line):
            lines.setdefault(html.unescape(key), number)
    return lines


def _from_plist(key: str, value: Any, file: Path, line: int | None) -> Text:
    if isinstance(value, str):
        return Text(key, file, line, {"": value})
    if not isinstance(value, dict):
        raise _malformed(file, line, f"{one_line(key, 60)} is neither text nor a dictionary")
    rules = {name: rule for name, rule in value.items() if isinstance(rule, dict)}
    if not isinstance(pattern := value.get("NSStringLocalizedFormatKey"), str):
        # Variants by width or by device have no format of their own.
        forms = {name: form for rule in rules.values() for name, form in _forms(rule, "").items()}
        return Text(key, file, line, forms)
    variables = {}
    for name, rule in rules.items():
        is_plural = rule.get("NSStringFormatSpecTypeKey") == "NSStringPluralRuleType"
        specifier = str(rule.get("NSStringFormatValueTypeKey") or "").lstrip("%") or None
        variables[name] = Variable(_forms(rule, "plural." if is_plural else ""), specifier)
    return Text(key, file, line, {"": pattern}, variables)


def _forms(rule: dict[Any, Any], prefix: str) -> dict[str, str]:
    return {
        f"{prefix}{name}": form
        for name, form in rule.items()
        if isinstance(form, str) and not str(name).startswith("NSString")
    }
