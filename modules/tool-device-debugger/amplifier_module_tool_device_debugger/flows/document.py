"""Reading and writing a flow's YAML, keeping line numbers and avoiding YAML 1.1's surprises."""

import io
import re
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import yaml

from ..core.documents import Place, yaml_excess
from ..core.errors import Code, DebuggerError
from ..core.files import read_user_file
from ..core.roles import Role
from ..core.text import decode_saved, one_line

MAX_FILE_BYTES = 2**20
MAX_VALUES = 50_000
MAX_DEPTH = 40
_WORDS = {"true": True, "false": False, "null": None, "~": None, "": None}
# Only a number that reads back as it was written, so that 007, 1.10 and 12:30 stay text.
_NUMBER = re.compile(r"0|-?[1-9]\d{0,14}|-?(?:0|[1-9]\d{0,8})\.(?:0|\d{0,5}[1-9])", re.ASCII)
_STANDARD_TAG = re.compile(r"tag:yaml\.org,2002:\w+")
# Pasted from a web page or a word processor, these look like syntax and are read as text.
_FALSE_SPACE = re.compile(r"^-?\xa0|:\xa0|\xa0[#\"']|\xa0$")
_FALSE_QUOTES = re.compile("[\u201c\u2018][^\u201c\u201d\u2018]*[\u201d\u2019]")
_QUOTE_HINT = "Check the indentation, and put quotes round text that holds : # [ ] { } or \\."
_SHORT_MAPPING_CHARS = 70


class Document:
    """A YAML file as plain JSON data, with the line on which each value stands."""

    def __init__(self, file: Path, shown: str) -> None:
        self.name = shown
        self._lines: dict[Place, int] = {(): 1}
        self._spellings: dict[Place, str] = {}
        self._values = self._characters = 0
        root = self._compose(decode_saved(read_user_file(file, MAX_FILE_BYTES)))
        self.data: Any = self._value(root, ()) if root else None

    def known(self, place: Sequence[str | int]) -> Place:
        """Return the parts of a path that exist in the file. Validators add parts of their own."""
        found: Place = ()
        for part in place:
            if (*found, part) in self._lines:
                found = (*found, part)
        return found

    def line(self, place: Sequence[str | int]) -> int:
        return self._lines[self.known(place)]

    def read_as_text(self, place: Sequence[str | int]) -> bool:
        """Turn a bare number, boolean or null back into its text. Returns whether there was one."""
        *parents, last = known = self.known(place) or ("",)
        if known not in self._spellings:
            return False
        holder = self.data
        for part in parents:
            holder = holder[part]
        holder[last] = self._spellings.pop(known)
        return True

    def error(
        self, place: Sequence[str | int], problem: str, hint: str, code: Code = "invalid_input"
    ) -> DebuggerError:
        step = step_name(place)
        error = self._at(self.line(place), problem, hint, code, f", {step}" if step else "")
        return error.with_evidence(step=int(place[1]) + 1) if step else error

    def _at(
        self, line: int, problem: str, hint: str, code: Code = "invalid_input", step: str = ""
    ) -> DebuggerError:
        message = f"{self.name}, line {line}{step}: {problem.removesuffix('.')}."
        return DebuggerError(code, message, hint, file=self.name, line=line)

    def _compose(self, text: str) -> yaml.Node | None:
        # The limit is doubled because this count includes keys.
        if excess := yaml_excess(text, MAX_DEPTH + 1, 2 * MAX_VALUES, yaml.BaseLoader):
            problem = f"it exceeds {MAX_VALUES:,} values, or is nested too deeply"
            raise self._at(excess, problem, "Flatten it, or split the flow.", "too_large")
        try:
            root: yaml.Node | None = yaml.compose(text, yaml.BaseLoader)
        except RecursionError:
            raise self._at(1, "it is nested too deeply", "Flatten it.", "too_large") from None
        except yaml.MarkedYAMLError as error:
            unclosed = error.context_mark if "scanning a" in (error.context or "") else None
            mark = unclosed or error.problem_mark
            line = mark.line + 1 if mark else 1
            if "'\\t'" in (error.problem or ""):
                raise self._at(line, "YAML allows no tab here", "Use spaces.") from None
            if re.search(r"(?m)(?:^ *-?|:)\xa0", text):
                line = text.count("\n", 0, text.index("\xa0")) + 1
                raise self._at(line, "it has a non-breaking space", "Use a plain one.") from None
            problem = one_line(", ".join(filter(None, [error.context, error.problem])))
            raise self._at(line, f"it is not valid YAML ({problem})", _QUOTE_HINT) from None
        except yaml.reader.ReaderError as error:
            line = text.count("\n", 0, error.position) + 1
            raise self._at(line, "it holds a control character", "Remove it.") from None
        return root

    def _value(self, node: yaml.Node, place: Place) -> Any:
        line = self._lines.setdefault(place, node.start_mark.line + 1)
        self._values += 1
        self._characters += len(node.value)
        if self._values > MAX_VALUES or self._characters > MAX_FILE_BYTES or len(place) > MAX_DEPTH:
            limits = f"{MAX_VALUES:,} values, 1 MB or {MAX_DEPTH} levels"
            problem = f"with its aliases written out, it exceeds {limits}"
            raise self._at(line, problem, "Use fewer aliases, or split the flow.", "too_large")
        if not _STANDARD_TAG.fullmatch(node.tag):
            raise self._at(line, f"{one_line(node.tag, 60)} is a tag", "Quote it, if it is text.")
        if isinstance(node, yaml.SequenceNode):
            return [self._value(item, (*place, index)) for index, item in enumerate(node.value)]
        if isinstance(node, yaml.MappingNode):
            return self._mapping(node, place)
        assert isinstance(node, yaml.ScalarNode)
        text = self._text_of(node)
        if node.style or is_text(text):
            return text
        if text:
            self._spellings[place] = text
        if text.lower() in _WORDS:
            return _WORDS[text.lower()]
        return float(text) if "." in text else int(text)

    def _text_of(self, node: yaml.ScalarNode) -> str:
        """Return a scalar's text, refusing pasted characters that would stop a pattern matching."""
        text: str = node.value
        if not node.style and (mistake := _pasting_mistake(text)):
            hint = "Use the plain character, or put straight quotes round text that is meant so."
            raise self._at(node.start_mark.line + 1, f"it has {mistake}", hint)
        return text

    def _mapping(self, node: yaml.MappingNode, place: Place) -> dict[str, Any]:
        mapping: dict[str, Any] = {}
        for key, value in node.value:
            line = key.start_mark.line + 1
            if not isinstance(key, yaml.ScalarNode):
                raise self._at(line, "a key must be a plain name", _QUOTE_HINT)
            if self._text_of(key) == "<<":
                raise self._at(line, "merge keys are not read", "Write the keys out.")
            if key.value in mapping:
                raise self._at(
                    line,
                    f"{one_line(key.value, 60)} is given twice",
                    "Keep one. Each step starts with a dash.",
                )
            self._lines[(*place, key.value)] = line
            mapping[key.value] = self._value(value, (*place, key.value))
        return mapping


def is_text(word: str) -> bool:
    """Whether a word without quotes is read as text."""
    return word.lower() not in _WORDS and not _NUMBER.fullmatch(word)


def _pasting_mistake(word: str) -> str | None:
    if _FALSE_SPACE.search(word):
        return "a non-breaking space"
    return "curly quotes" if _FALSE_QUOTES.fullmatch(word) else None


def step_name(place: Sequence[str | int]) -> str:
    if len(place) < 2 or place[0] not in ("setup", "steps") or not isinstance(place[1], int):
        return ""
    return f"{'setup ' if place[0] == 'setup' else ''}step {place[1] + 1}"


def as_yaml(data: dict[str, Any], roles: Mapping[Place, Role] | None = None) -> str:
    """Format a flow. Given its `roles`, a short selector or list of arguments takes one line."""

    def compact(node: yaml.Node, value: Any, place: Place) -> None:
        if not roles or not isinstance(node, yaml.CollectionNode):
            return
        role, is_list = roles[place], isinstance(value, list)
        is_part = Role.SELECTOR in role or (is_list and Role.MAY_HOLD_PATH in role)
        if is_part and len(str(value)) < _SHORT_MAPPING_CHARS:
            node.flow_style = True
        for key, child in zip(range(len(value)) if is_list else value, node.value, strict=True):
            compact(child if is_list else child[1], value[key], (*place, key))

    root = _Dumper(io.StringIO(), sort_keys=False).represent_data(data)
    compact(root, data, ())
    return str(yaml.serialize(root, Dumper=_Dumper, allow_unicode=True, width=sys.maxsize))


class _Dumper(yaml.SafeDumper):
    """Indents lists, and quotes any text that would not be read back as it is."""

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, False)

    def ignore_aliases(self, data: Any) -> bool:
        return True

    def represent_data(self, data: Any) -> yaml.Node:
        if data is None:
            return self.represent_scalar("tag:yaml.org,2002:null", "")
        node = super().represent_data(data)
        if isinstance(node, yaml.ScalarNode) and isinstance(data, str):
            is_odd = not data.isprintable() or not is_text(data) or _pasting_mistake(data)
            node.style = '"' if is_odd else None
        return node
