"""Finds the string literals in a project's code, to tell whether a localization key is used."""

import contextlib
import html
import os
import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from ...core.errors import DebuggerError
from ...core.scope import Scope
from ...tools.xcode.project_files import is_foreign_folder, read_text
from .strings_files import SPECIFIER

_CODE = (".swift", ".m", ".mm", ".h", ".c", ".cpp", ".kt")
_MARKUP = (".storyboard", ".xib", ".plist", ".intentdefinition")
_ARGUMENT = "\0"  # stands for an interpolation in code, and for a placeholder in a key


def _parentheses(depth: int) -> str:
    inner = f"|{_parentheses(depth - 1)}" if depth else ""
    return rf"\((?:[^()\n]++{inner})*+\)"


_ESCAPE = rf"\\(?:{_parentheses(5)}|u\{{[0-9a-fA-F]{{1,6}}\}}|.)"
# An unclosed comment or string matches too. Otherwise the search would take quadratic time.
_LITERAL = re.compile(
    rf'"""(?P<long>.*?)(?:"""|\Z)|\#"(?P<raw>[^\n]*?)(?:"\#|$)'
    rf'|"(?P<short>(?:{_ESCAPE}|[^"\\\n]++)*+)"?|//[^\n]*|/\*.*?(?:\*/|\Z)',
    re.DOTALL | re.MULTILINE,
)
_ESCAPES = re.compile(_ESCAPE, re.DOTALL)
_MARKUP_TEXT = re.compile(r'="([^"<]*)"|<string>([^<]*)</string>')
_OBJECT_KEY = re.compile(r"(\w{3}-\w{2}-\w{3}|\d+)\.\w")  # a storyboard object's id and property
_PREFIX = re.compile(rf"([\w.-]{{2,}}[._-])(?:{_ARGUMENT}\S*)?")
_PARAMETER = re.compile(r"\$\{\w+\}")  # as in App Shortcuts


class CodeStrings:
    """The literals under a folder. They are read when first needed."""

    def __init__(self, scope: Scope, folder: Path) -> None:
        self._scope = scope
        self._folder = folder

    def has(self, key: str) -> bool:
        """Say whether the code spells out the key."""
        return _comparable(key) in self._literals[0]

    def may_use(self, key: str) -> bool:
        """Say whether the code or a storyboard has the key, or the code builds keys like it."""
        in_markup = self._literals[1]
        object_key = _OBJECT_KEY.match(key)
        return (
            self.has(key)
            or key.startswith(self._prefixes)
            or _comparable(key) in in_markup
            or bool(object_key and object_key[1] in in_markup)
        )

    @property
    def is_empty(self) -> bool:
        return not self._literals[0]

    @cached_property
    def _prefixes(self) -> tuple[str, ...]:
        """List the starts of keys that are put together, such as "error.\\(code)"."""
        return tuple(found[1] for found in map(_PREFIX.fullmatch, self._literals[0]) if found)

    @cached_property
    def _literals(self) -> tuple[set[str], set[str]]:
        in_code, in_markup = set[str](), set[str]()
        for parent, folders, names in os.walk(self._folder):
            folders[:] = [name for name in folders if not is_foreign_folder(name)]
            self._scope.check("looking for keys in the code")
            for name in names:
                with contextlib.suppress(DebuggerError):  # a dangling link, or too large
                    if name.endswith(_CODE):
                        in_code.update(_literals_in(read_text(Path(parent, name))))
                    elif name.endswith(_MARKUP):
                        texts = _MARKUP_TEXT.findall(read_text(Path(parent, name)))
                        in_markup.update(html.unescape(a or b) for a, b in texts)
        return set(map(_comparable, in_code)), set(map(_comparable, in_markup))


def _literals_in(code: str) -> Iterator[str]:
    interpolated: list[str] = []

    def meaning(escape: re.Match[str]) -> str:
        text = escape[0][1:]
        if text[0] == "(":
            interpolated.append(text)
            return _ARGUMENT
        if text.startswith("u{"):
            return chr(min(int(text[2:-1], 16), 0x10FFFF))
        return {"n": " ", "t": " ", "r": " ", "\n": ""}.get(text, text)

    for found in _LITERAL.finditer(code):
        if found.lastgroup:
            text = found[found.lastgroup]
            yield text if found.lastgroup == "raw" else _ESCAPES.sub(meaning, text)
    for inner in interpolated:
        if '"' in inner:
            yield from _literals_in(inner)


def _comparable(text: str) -> str:
    """Make `"\\(n) left"` in code equal to the key `%lld left`."""
    text = SPECIFIER.sub(lambda found: "%" if found[0] == "%%" else _ARGUMENT, text)
    return " ".join(_PARAMETER.sub(_ARGUMENT, text).split())
