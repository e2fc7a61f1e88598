"""`${NAME}` in a flow: putting names in for values, and values in for names."""

import re
from collections.abc import Callable, Mapping

from ..core.json_texts import Place
from ..core.quoting import open_quote
from ..core.redaction import any_of, as_pattern, pattern_spellings

NAME = r"[A-Za-z_][A-Za-z0-9_]*"
_REFERENCE = re.compile(rf"\$\$\{{|\$\{{({NAME})\}}")
_SHELL_KEY = "command"
_PATTERN_KEYS = ("log", "no_log", "ready", "match", "grep")


def is_shell(place: Place) -> bool:
    return place[-1:] in ((_SHELL_KEY,), ("run",))


def expanded(text: str, place: Place, value_of: Callable[[str], str]) -> str:
    """A value is always plain text: the shell expands its own, and in a pattern it is escaped."""

    def value(found: re.Match[str]) -> str:
        if not found[1]:
            return "${"
        is_pattern = place[-1] in (*_PATTERN_KEYS, "wait")
        plain = value_of(found[1])
        return as_pattern(plain) if is_pattern else plain

    return text if is_shell(place) else _REFERENCE.sub(value, text)


def references(text: str) -> list[str]:
    return [name for name in _REFERENCE.findall(text) if name]


def with_names(text: str, place: Place, names: Mapping[str, str]) -> str:
    """The reverse of `expanded`. `names` holds each variable's name by its value."""
    if not is_shell(place):
        spelled = {"${": "$${"} | {value: f"${{{name}}}" for value, name in names.items()}
        if place and place[-1] in _PATTERN_KEYS:
            spelled |= {
                form: spelled[value] for value in names for form in pattern_spellings(value)
            }
        return any_of(spelled).sub(lambda found: spelled[found[0]], text)

    def quoted(found: re.Match[str]) -> str:
        reference = f"${{{names[found[0]]}}}"
        forms = {"": f'"{reference}"', '"': reference, "'": f"'\"{reference}\"'"}
        return forms[open_quote(text[: found.start()])]

    return any_of(names).sub(quoted, text)
