"""Hiding known secrets in a reply or a record, however they are spelled there."""

import json
import re
from collections.abc import Iterable, Mapping
from typing import Any

from .json_texts import Place, map_text

# Shorter values are all over any text, and hiding them there would show where they are.
MIN_CHARS = 3
# Fields that hold our own words, ids and paths. A PIN of 1234 must not break the capture c1234.
_OURS = {"operation", "verdict", "status", "code", "capture", "details", "run", "target"}
_OURS |= {"file", "path", "screenshot"}
_PATTERN_SYNTAX = re.compile(r"[\\^$.|?*+()\[\]{}]")


def as_pattern(text: str) -> str:
    return _PATTERN_SYNTAX.sub(r"\\\g<0>", text)


def spellings(value: str) -> set[str]:
    """As it is, and as a pattern that matches it may be written."""
    return {value, as_pattern(value), re.escape(value)}


def any_of(values: Iterable[str]) -> re.Pattern[str]:
    return re.compile("|".join(map(re.escape, sorted(values, key=len, reverse=True))) or "(?!)")


def masked(value: Any, secrets: Mapping[str, str]) -> Any:
    """Some JSON with each secret replaced by its name, for people to read."""
    names = {
        form: name
        for secret, name in secrets.items()
        for plain in (*spellings(secret), *secret.splitlines())
        for form in (plain, json.dumps(plain, ensure_ascii=False)[1:-1], json.dumps(plain)[1:-1])
        if len(form) >= MIN_CHARS
    }
    pattern = any_of(names)

    def hide(text: str, place: Place) -> str:
        if place and place[-1] in _OURS:
            return text
        if text in secrets and place[-1:] == ("text",):
            return f"<{secrets[text]}>"
        return pattern.sub(lambda found: f"<{names[found[0]]}>", text)

    return map_text(value, hide) if secrets else value
