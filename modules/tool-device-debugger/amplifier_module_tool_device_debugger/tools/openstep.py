"""Old-style property lists, which project files and simctl's lists of apps are."""

import re
from typing import Any

from ..core.bulk import collector_paused
from ..core.json_texts import map_text

_ESCAPE = re.compile(r"\\(?:[Uu]([0-9a-fA-F]{1,4})|([0-7]{1,3})|(.))", re.DOTALL)
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r", "a": "\a", "b": "\b", "f": "\f", "v": "\v"}
# What the library would misread: escapes, most comments, and spaces or quotes that are not ASCII.
_PIECE = re.compile(
    r"""(?P<quoted>"(?:[^"\\]++|\\.)*+")
    |(?P<blank>(?<![\w$/:.-])//[^\n]*|/\*.*?\*/|[^\S \t\n]|[\u200b\ufeff])
    |(?P<stray>["\u201c\u201d]|/\*)""",
    re.DOTALL | re.VERBOSE,
)
# Decoded text holds no lone surrogate, so these can carry the two past the library.
_HIDDEN = str.maketrans('\\"', "\ud800\ud801")
_RESTORED = str.maketrans("\ud800\ud801", '\\"')


def parse_openstep(text: str) -> dict[str, Any]:
    """The dictionary that the text starts with. Raises only ValueError."""
    from openstep_parser import OpenStepDecoder

    plain = _PIECE.sub(_plain, text).lstrip()
    try:
        with collector_paused():
            found = OpenStepDecoder.ParseFromString(plain)
            restored: dict[str, Any] = map_text(found, lambda each, _: each.translate(_RESTORED))
    except IndexError:
        raise ValueError("it ends too soon") from None
    except Exception as error:  # the library raises bare exceptions, with places in `plain`
        raise ValueError(str(error).partition(" @ ")[0]) from None
    return restored


def _plain(piece: re.Match[str]) -> str:
    if piece["stray"]:
        line = piece.string.count("\n", 0, piece.start()) + 1
        problem = "is never closed" if piece[0].isascii() else "should be a straight quote"
        raise ValueError(f"the {piece[0]} on line {line} {problem}")
    if piece["blank"]:
        return " "
    return f'"{unescaped(piece[0][1:-1]).translate(_HIDDEN)}"' if "\\" in piece[0] else piece[0]


def unescaped(text: str) -> str:
    """What stands between the quotes of a string, as the text that it means."""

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
