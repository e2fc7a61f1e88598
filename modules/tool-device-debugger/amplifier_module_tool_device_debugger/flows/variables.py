"""`${NAME}` in a flow: expanding it, and writing it in place of a secret."""

import re
from collections.abc import Callable, Mapping

from ..core.redaction import any_of, as_pattern, pattern_spellings
from ..core.roles import Role
from ..core.text import open_quote

NAME = r"[A-Za-z_][A-Za-z0-9_]*"
_REFERENCE = re.compile(rf"\$\$\{{|\$\{{({NAME})\}}")


def expanded(text: str, role: Role, value_of: Callable[[str], str]) -> str:
    """Replace each `${NAME}` with its value, escaped in a pattern. The shell expands its own."""

    def value(found: re.Match[str]) -> str:
        if not found[1]:
            return "${"
        plain = value_of(found[1])
        return as_pattern(plain) if Role.PATTERN in role else plain

    return text if Role.SHELL in role else _REFERENCE.sub(value, text)


def references(text: str) -> list[str]:
    return [name for name in _REFERENCE.findall(text) if name]


def with_names(text: str, role: Role, names: Mapping[str, str]) -> str:
    """Replace each value with `${NAME}`, undoing `expanded`. `names` maps values to names."""
    if Role.SHELL not in role:
        spelled = {"${": "$${"} | {value: f"${{{name}}}" for value, name in names.items()}
        if Role.PATTERN in role:
            spelled |= {
                form: spelled[value] for value in names for form in pattern_spellings(value)
            }
        return any_of(spelled).sub(lambda found: spelled[found[0]], text)

    def quoted(found: re.Match[str]) -> str:
        reference = f"${{{names[found[0]]}}}"
        forms = {"": f'"{reference}"', '"': reference, "'": f"'\"{reference}\"'"}
        return forms[open_quote(text[: found.start()])]

    return any_of(names).sub(quoted, text)
