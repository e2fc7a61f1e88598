"""The level of a line. Plain output has none, so it is read from the usual words."""

import re

from ..core.log.format import Level
from ..core.log.reader import Keep, Line

_WORDS = {
    Level.DEBUG: "debug trace",
    Level.INFO: "info",
    Level.WARNING: "warn warning",
    Level.ERROR: "err error traceback",
    Level.FAULT: "fault fatal critical panic",
}
_LEVELS = {word: level for level, words in _WORDS.items() for word in words.split()}
_ANY = "|".join(sorted(_LEVELS, key=len, reverse=True))
# ERROR, [error], <Error>, error:, level=error, "level": "error", ValueError:, Traceback (
_LABEL = re.compile(
    rf"\b({_ANY.upper()})\b"
    rf"|(?i:(?:[\[<]|level\W{{1,4}})({_ANY})\b|\b({_ANY})(?::| error:| \(most))"
    r"|[a-z](Error):"
)
_LABEL_REACH = 200


def level_of(line: Line) -> Level:
    if line.level is not Level.UNKNOWN:
        return line.level
    found = _LABEL.search(line.text, 0, _LABEL_REACH)
    return _LEVELS[found[found.lastindex or 0].lower()] if found else Level.DEFAULT


def at_least(name: str) -> Keep:
    least = Level[name.upper()]
    return lambda line: not line.kind.is_marker and level_of(line) >= least
