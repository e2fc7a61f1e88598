"""Parsing old-style property lists, the format of project files and of simctl's app lists."""

import re
from typing import Any

from ..core.documents import map_text

_ESCAPE = re.compile(r"\\(?:[Uu]([0-9a-fA-F]{1,4})|([0-7]{1,3})|(.))", re.DOTALL)
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r", "a": "\a", "b": "\b", "f": "\f", "v": "\v"}
# What the library would misread: escapes, most comments, and spaces or quotes that are not ASCII.
_PIECE = re.compile(
    r"""(?P<quoted>"(?:[^"\\]++|\\.)*+")
    |(?P<blank>(?<![\w$/:.-])//[^\n]*|/\*.*?\*/|[^\S \t\n]|[\u200b\ufeff])
    |(?P<stray>["\u201c\u201d]|/\*)""",
    re.DOTALL | re.VERBOSE,
)
# Lone surrogates, which decoded text never holds, hide \, " and newline from the library.
_HIDDEN = str.maketrans('\\"\n', "\ud800\ud801\ud802")
_RESTORED = str.maketrans("\ud800\ud801\ud802", '\\"\n')
_PLACED = re.compile(r" @ (\d+)")


def parse_openstep(text: str) -> dict[str, Any]:
    """Parse the dictionary that the text starts with. Raises only ValueError."""
    from openstep_parser import OpenStepDecoder

    plain = _PIECE.sub(_plain, text)
    start = len(plain) - len(plain.lstrip())
    try:
        found = OpenStepDecoder.ParseFromString(plain[start:])
        restored: dict[str, Any] = map_text(found, lambda each, _: each.translate(_RESTORED))
    except IndexError:
        raise ValueError("it ends too soon") from None
    except Exception as error:  # the library raises bare exceptions
        problem, *place = _PLACED.split(str(error), maxsplit=1)
        line = plain.count("\n", 0, start + int(place[0])) + 1 if place else None
        raise ValueError(f"{problem} on line {line}" if line else problem) from None
    return restored


def unescaped(text: str) -> str:
    """Decode the escapes in the text between a string's quotes."""

    def character(found: re.Match[str]) -> str:
        if found[3]:
            return _ESCAPED.get(found[3], found[3])
        return chr(int(found[1], 16) if found[1] else int(found[2], 8))

    if "\\" not in text:
        return text
    # \UD83D\UDE00 is one character.
    return (
        _ESCAPE.sub(character, text)
        .encode("utf-16-le", "surrogatepass")
        .decode("utf-16-le", "replace")
    )


def _plain(piece: re.Match[str]) -> str:
    if piece["stray"]:
        line = piece.string.count("\n", 0, piece.start()) + 1
        problem = "is never closed" if piece[0].isascii() else "should be a straight quote"
        raise ValueError(f"the {piece[0]} on line {line} {problem}")
    if piece["quoted"] and "\\" not in piece[0]:
        return piece[0]
    meant = " " if piece["blank"] else f'"{unescaped(piece[0][1:-1]).translate(_HIDDEN)}"'
    return meant + "\n" * piece[0].count("\n")  # lines stay in place
