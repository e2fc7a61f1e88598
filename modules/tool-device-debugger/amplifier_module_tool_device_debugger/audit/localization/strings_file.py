"""Reading `.strings` and `.stringsdict` files.

A plist library would drop the line numbers and the repeated keys of a `.strings` file.
"""

import html
import plistlib
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ...core.files import read_user_file
from ...core.text import decode_saved, one_line
from ...tools.openstep import unescaped
from .model import MAX_FILE_BYTES, Text, Variable, malformed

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


def read_strings(file: Path) -> list[Text]:
    """Every entry in order, repeated keys included."""
    data = read_user_file(file, MAX_FILE_BYTES)
    text = "" if data.startswith(b"bplist") else decode_saved(data)
    if (
        data.startswith(b"bplist")
        or text.lstrip().startswith("<")
        or file.suffix.lower() != ".strings"
    ):
        lines = _key_lines(text)
        return [
            _from_plist(key, value, file, lines.get(key))
            for key, value in _load_plist(file, text, data).items()
        ]
    return list(_assignments(file, text))


def _assignments(file: Path, text: str) -> Iterator[Text]:
    state, key, value = "start", "", ""
    line = key_line = last_line = 1
    for token in _TOKEN.finditer(text):
        word = token[0]
        if token.lastgroup != "blank":
            kind = word if token.lastgroup == "mark" else "text"
            if kind not in _GRAMMAR[state]:
                at = last_line if state == "value" else line
                raise malformed(file, at, _unexpected(state, word, text[token.start() :][:2]))
            previous, state, last_line = state, _GRAMMAR[state][kind], line + word.count("\n")
            if kind == "text":
                value = unescaped(word[1:-1]) if token.lastgroup == "quoted" else word
                key, key_line = (value, line) if state == "key" else (key, key_line)
            elif kind == ";" and previous != "start":
                yield Text(key, file, key_line, {"": value})
        line += word.count("\n")
    if state != "start":
        raise malformed(file, last_line, f"the file ends where {_WANTED[state]} should be")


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
        raise malformed(file, getattr(error, "lineno", None), problem) from None
    if not isinstance(loaded, dict):
        raise malformed(file, None, "it does not hold a dictionary of keys")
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
        raise malformed(file, line, f"{one_line(key, 60)} is neither text nor a dictionary")
    rules = {name: rule for name, rule in value.items() if isinstance(rule, dict)}
    if not isinstance(pattern := value.get("NSStringLocalizedFormatKey"), str):
        # Variants by width or by device have no format of their own.
        forms = {name: form for rule in rules.values() for name, form in _forms(rule, "").items()}
        return Text(key, file, line, forms)
    variables = {}
    for name, rule in rules.items():
        is_plural = rule.get("NSStringFormatSpecTypeKey") == "NSStringPluralRuleType"
        specifier = str(rule.get("NSStringFormatValueTypeKey") or "") or None
        variables[name] = Variable(_forms(rule, "plural." if is_plural else ""), specifier)
    return Text(key, file, line, {"": pattern}, variables)


def _forms(rule: dict[Any, Any], prefix: str) -> dict[str, str]:
    return {
        f"{prefix}{name}": form
        for name, form in rule.items()
        if isinstance(form, str) and not str(name).startswith("NSString")
    }
