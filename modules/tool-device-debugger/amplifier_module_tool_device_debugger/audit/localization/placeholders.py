"""Which arguments a format string reads, and whether a translation reads the same ones."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ..contract import Severity
from .model import Text

# The space flag is left out on purpose: "100% sure" is prose.
_SPECIFIER = re.compile(
    r"%(?:%|(?P<own>arg)|(?:(?P<position>\d{1,4})\$)?(?:\#@(?P<variable>[^@\s]+)@"
    r"|[-+#0']{0,5}\d{0,4}(?:\.\d{0,4})?(?P<type>(?:hh|ll|[hlqLztj])?[@dDiuUxXoOfFeEgGaAcCsSp])))"
)
_KINDS = {"@": "object", "s": "C string", "S": "wide string", "p": "pointer"}
_KINDS |= dict.fromkeys("fFeEgGaA", "float") | dict.fromkeys("dDiuUxXoOcC", "integer")


class PlaceholderUse(NamedTuple):
    position: int
    type: str  # as written, such as "lld"; empty when nothing says

    @property
    def kind(self) -> str | None:
        return _KINDS.get(self.type[-1:])

    @property
    def is_long(self) -> bool:
        return self.kind == "integer" and self.type[0] in "lqztj"


def uses(text: Text) -> list[PlaceholderUse]:
    """Over all forms, since one form may leave an argument out: "one year", "%d years"."""
    found = []
    expanded = set()
    pending = [(form, 1) for form in text.forms.values()]
    while pending:
        form, first = pending.pop()
        for position, specifier in _numbered(form, first):
            name = specifier["variable"]
            variable = text.variables.get(name)
            if variable:
                position = variable.position or position
                found.append(PlaceholderUse(position, variable.specifier or ""))
                if name not in expanded:
                    expanded.add(name)
                    pending += [(inner, position) for inner in variable.forms.values()]
            else:
                found.append(PlaceholderUse(position, specifier["type"] or ""))
    return found


def _numbered(form: str, following: int) -> Iterator[tuple[int, re.Match[str]]]:
    for specifier in _SPECIFIER.finditer(form):
        if specifier["position"]:
            yield int(specifier["position"]), specifier
        elif specifier[0] != "%%":
            yield following, specifier
            following += 1


def undefined_variables(text: Text) -> set[str]:
    named = (
        found["variable"] for form in text.forms.values() for found in _SPECIFIER.finditer(form)
    )
    return {name for name in named if name and name not in text.variables}


def disagreement(source: Text, translation: Text) -> tuple[Severity, str] | None:
    """The worst difference. Reading an argument as another kind, or one too many, can crash."""
    wanted: dict[int, PlaceholderUse] = {}
    for use in uses(source):
        if use.position not in wanted or not wanted[use.position].kind:
            wanted[use.position] = use
    used = sorted(uses(translation))
    for use in used:
        original = wanted.get(use.position)
        if original is None:
            severity: Severity = "error" if wanted else "warning"  # it may never be formatted
            return severity, f"reads argument {use.position}, which the source does not have"
        if use.kind and original.kind and use.kind != original.kind:
            return "error", _retyped(use, original)
    if dropped := wanted.keys() - {use.position for use in used}:
        return "warning", f"leaves out argument {min(dropped)} (%{wanted[min(dropped)].type})"
    for use in used:
        original = wanted[use.position]
        if use.kind and original.kind and use.is_long != original.is_long:
            return "warning", _retyped(use, original)
    return None


def _retyped(use: PlaceholderUse, original: PlaceholderUse) -> str:
    return f"reads argument {use.position} as %{use.type}, where the source has %{original.type}"
