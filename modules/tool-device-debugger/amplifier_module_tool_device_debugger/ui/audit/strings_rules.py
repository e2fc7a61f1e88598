"""What can be wrong with a project's translations and their placeholders."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ...core.text import one_line
from .code_strings import CodeStrings
from .models import Finding, Severity
from .strings_files import SPECIFIER, Catalog, Text

_IDENTIFIER = re.compile(r"[\w-]+(?:[._][\w-]+)+")  # a key that is not fit to be shown
_KINDS = {"@": "object", "s": "C string", "S": "wide string", "p": "pointer"}
_KINDS |= dict.fromkeys("fFeEgGaA", "float") | dict.fromkeys("dDiuUxXoOcC", "integer")

Table = dict[str, dict[str, Text]]  # by language, then by key

# The categories that whole numbers need, where `other` alone reads wrongly (Unicode CLDR).
_CATEGORIES = {
    language: categories.split()
    for languages, categories in {
        "en de nl sv da nb fi et el hu it es ca pt fr bg hi": "one",
        "ru uk be pl": "one few many",
        "cs sk hr sr bs ro lt": "one few",
        "sl": "one two few",
        "ar": "zero one two few many",
    }.items()
    for language in languages.split()
}


class PlaceholderUse(NamedTuple):
    position: int
    type: str  # as written, such as "lld"; empty when nothing says

    @property
    def kind(self) -> str | None:
        return _KINDS.get(self.type[-1:])

    @property
    def is_long(self) -> bool:
        return self.kind == "integer" and self.type[0] in "lqztj"


def check_catalog(catalog: Catalog, languages: set[str], code: CodeStrings) -> Iterator[Finding]:
    for entry in catalog.entries:
        as_key = Text(entry.key, catalog.file, entry.line, {"": entry.key})
        # Xcode also marks a key that only a package, or another platform's code, uses.
        if entry.is_stale and not code.may_use(entry.key):
            message = f"Xcode marked this key as stale{_absence(code)}."
            yield _finding("stale", "warning", as_key, None, message)
            continue
        source = entry.texts.get(catalog.source_language, as_key)
        yield from _check_text(source, catalog.source_language, None)
        if not entry.should_translate or not entry.key.strip():
            continue
        for language in sorted(languages - {catalog.source_language}):
            text = entry.texts.get(language)
            if text is None or not text.forms or "new" in text.states:
                yield _finding("missing", "error", as_key, language, "It is not translated.")
                continue
            if text.states & {"needs_review", "stale"}:
                yield _finding("stale", "warning", text, language, "It is marked for review.")
            yield from _check_text(text, language, source, as_key)


def _absence(code: CodeStrings) -> str:
    return (
        "; no code was found to check" if code.is_empty else ", and no string in the code matches"
    )


def check_table(
    table: Table, source_language: str | None, files: dict[str, Path], code: CodeStrings
) -> Iterator[Finding]:
    """Check a table across languages. With no source language, each needs every key of any."""
    source = table[source_language] if source_language else {}
    wanted = source or {key: text for texts in table.values() for key, text in texts.items()}
    extra = {key for texts in table.values() for key in texts if key not in wanted}
    for key in sorted(extra):
        # Where the source language lacks a key, the app shows the key itself.
        if source_language and _IDENTIFIER.fullmatch(key) and code.has(key):
            absent = Text(key, files[source_language], None, {})
            message = "The code uses this key, and only other languages have it."
            yield _finding("missing", "error", absent, source_language, message)
    for language, texts in sorted(table.items()):
        for key in (key for key in wanted if key not in texts):
            absent = Text(key, files[language], None, {})
            yield _finding("missing", "error", absent, language, "It is not translated.")
        for key, text in texts.items():
            # The source of InfoPlist.strings is Info.plist itself.
            if key in extra and text.file.stem != "InfoPlist" and not code.may_use(key):
                message = f"The source language, {source_language}, does not have this key"
                message += f"{_absence(code)}."
                yield _finding("stale", "warning", text, language, message)
            as_key = Text(key, text.file, None, {"": key})
            original = source.get(key) or (as_key if _uses(as_key) else None)
            yield from _check_text(text, language, None if original is text else original)


def check_repeats(texts: list[Text], language: str | None) -> Iterator[Finding]:
    seen: dict[str, Text] = {}
    for text in texts:
        if (first := seen.setdefault(text.key, text)) is not text:
            other = "the same" if first.forms == text.forms else "another"
            message = f"Line {first.line} has this key too, with {other} value."
            yield _finding("duplicate_key", "warning", text, language, message)


def _uses(text: Text) -> list[PlaceholderUse]:
    """List the arguments that any form reads. One form may omit some: "one year", "%d years"."""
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
    for specifier in SPECIFIER.finditer(form):
        if specifier["position"]:
            yield int(specifier["position"]), specifier
        elif specifier[0] != "%%":
            yield following, specifier
            following += 1


def _undefined_variables(text: Text) -> set[str]:
    named = (
        found["variable"] for form in text.forms.values() for found in SPECIFIER.finditer(form)
    )
    return {name for name in named if name and name not in text.variables}


def _disagreement(source: Text, translation: Text, key: Text | None) -> tuple[Severity, str] | None:
    """Describe the worst placeholder difference. A wrong kind or an extra argument can crash."""
    wanted: dict[int, PlaceholderUse] = {}
    for use in _uses(source):
        if use.position not in wanted or not wanted[use.position].kind:
            wanted[use.position] = use
    # The code passes what a catalog's key names, even if the source text does not show it.
    passed = {use.position: use for use in (_uses(key) if key else [])} | wanted
    used = sorted(_uses(translation))
    novel = [use for use in used if use not in _uses(source)]
    for use in novel:
        original = passed.get(use.position)
        if original is None:
            severity: Severity = "error" if wanted else "warning"  # it may never be formatted
            return severity, f"reads argument {use.position}, which the source does not have"
        if use.kind and original.kind and use.kind != original.kind:
            return "error", _retyped(use, original)
    if dropped := wanted.keys() - {use.position for use in used}:
        return "warning", f"leaves out argument {min(dropped)} (%{wanted[min(dropped)].type})"
    for use in novel:
        original = passed[use.position]
        if use.kind and original.kind and use.is_long != original.is_long:
            return "warning", _retyped(use, original)
    return None


def _retyped(use: PlaceholderUse, original: PlaceholderUse) -> str:
    return f"reads argument {use.position} as %{use.type}, where the source has %{original.type}"


def _check_text(
    text: Text, language: str, source: Text | None, key: Text | None = None
) -> Iterator[Finding]:
    if source and any(source.forms.values()) and not any(text.forms.values()):
        yield _finding("missing", "error", text, language, "Its translation is empty.")
        return
    if names := _undefined_variables(text):
        message = f"It uses %#@{one_line(min(names), 40)}@, which it does not define."
        yield _finding("placeholder_mismatch", "error", text, language, message)
    elif source and (difference := _disagreement(source, text, key)):
        severity, how = difference
        yield _finding("placeholder_mismatch", severity, text, language, f"It {how}.")
    needed = [*_CATEGORIES.get(re.split("[-_]", language)[0], []), "other"]
    for categories in text.plurals():
        if lacking := [category for category in needed if category not in categories]:
            message = f"Its plural has no form for: {', '.join(lacking)}."
            severity = "error" if "other" in lacking else "warning"
            yield _finding("missing_plural", severity, text, language, message)


def _finding(
    rule: str, severity: Severity, text: Text, language: str | None, message: str
) -> Finding:
    return Finding(
        rule=rule,
        severity=severity,
        message=message,
        file=str(text.file),
        line=text.line,
        key=one_line(text.key, 100),
        language=one_line(language or "", 40) or None,
    )
