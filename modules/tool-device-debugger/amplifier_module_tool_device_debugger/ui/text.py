"""Comparing and showing the text of elements, which is the app's and cannot be trusted."""

import functools
import json
import unicodedata

from ..core.text import clean

_LOOK_ALIKES = str.maketrans("‘’“”‐‑", "''\"\"--")
_VARIATION_SELECTORS = ("\ufe0e", "\ufe0f")


def comparable(text: str) -> str:
    """Text as a person would type it: one normal form, plain spaces and quotes, no marks."""
    if text.isascii():
        return " ".join(text.split()) or text
    return _comparable(text)


@functools.lru_cache(maxsize=4096)
def _comparable(text: str) -> str:
    plain = unicodedata.normalize("NFKC", without_marks(text)).translate(_LOOK_ALIKES)
    return " ".join(plain.split()) or text


def without_marks(text: str) -> str:
    return "".join(
        c for c in text if unicodedata.category(c) != "Cf" and c not in _VARIATION_SELECTORS
    )


def shown(text: str) -> str:
    """Text for a field of a reply. It still matches its element in a selector."""
    if text.isascii() and text.isprintable():
        return text
    # A joiner is part of an emoji or a word; the other marks only steer the layout.
    parts = (without_marks(part) for part in unicodedata.normalize("NFC", text).split("\u200d"))
    return clean("\u200d".join(parts).translate({0x2028: "\n", 0x2029: "\n", 0x85: "\n", 13: "\n"}))


def quoted(text: str, limit: int = 200) -> str:
    """Text inside one of our lines. It can end neither its quotes nor the line."""
    return json.dumps(shown(text[:limit]), ensure_ascii=False) + (
        "..." if len(text) > limit else ""
    )
