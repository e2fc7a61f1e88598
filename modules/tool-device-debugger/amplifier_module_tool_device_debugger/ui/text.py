"""Compares and displays the text of elements, which comes from the app and is not trusted."""

import functools
import json
import unicodedata

from ..core.text import clean

_LOOK_ALIKES = str.maketrans("‘’“”‐‑", "''\"\"--")
_VARIATION_SELECTORS = ("\ufe0e", "\ufe0f")


def comparable(text: str) -> str:
    """Normalize text to what a person would type: plain spaces and quotes, no invisible marks."""
    if text.isascii():
        return " ".join(text.split()) or text
    return _comparable(text)


@functools.lru_cache(maxsize=4096)
def _comparable(text: str) -> str:
    plain = unicodedata.normalize("NFKC", _without_marks(text)).translate(_LOOK_ALIKES)
    return " ".join(plain.split()) or text


def _without_marks(text: str) -> str:
    return "".join(
        c for c in text if unicodedata.category(c) != "Cf" and c not in _VARIATION_SELECTORS
    )


def shown(text: str) -> str:
    """Clean text for a field of a reply. The result still matches its element in a selector."""
    if text.isascii() and text.isprintable():
        return text
    # A joiner is part of an emoji or a word; the other marks only steer the layout.
    parts = (_without_marks(part) for part in unicodedata.normalize("NFC", text).split("\u200d"))
    return clean("\u200d".join(parts).translate({0x2028: "\n", 0x2029: "\n", 0x85: "\n", 13: "\n"}))


def quoted(text: str, limit: int = 200) -> str:
    """Quote and shorten text, so that it can end neither its quotes nor our line."""
    ellipsis = "..." if len(text) > limit else ""
    return json.dumps(shown(text[:limit]), ensure_ascii=False) + ellipsis
