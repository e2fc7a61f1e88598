"""Seeded odd values, and the ways in which a file gets damaged.

PROPERTY_ROUNDS=20 makes the property tests try twenty times as much, and PROPERTY_SEED varies it.
"""

import copy
import json
import os
import random
import re

ROUNDS = int(os.environ.get("PROPERTY_ROUNDS", 1))
# None of these has a slash or starts with a tilde, so none can lead out of a folder.
ODD_TEXTS = [
    *("", " ", "\n", "-", "--help", "0", "-1", "1e999", "nan", "null", "²", "٣", "9" * 5000),
    *("(", "[", "{", "\\", "'", '"', "%s%n", "{0}", "*", "a\tb\r\nc", "\x1b[31m", "\x7f\x85"),
    *("\x00", "\ud800", "\ufeff", "\u202eabc", "\u2028", "e\u0301" * 40, "İß", "👩‍👩‍👧" * 60),
    *("字" * 1900, "x" * 300, "x" * 70_000, "[" * 3000),
]
ODD_NUMBERS = [0, 1, -1, 2, 255, 10**6, 2**31, 2**53, 2**63, 10**30, 10**400, 0.5, 1e-320, 1e308]
ODD_NUMBERS += [float("inf"), float("nan")]
ODD_SHAPES = [None, True, False, [], {}, [None], [[]], [{}], [1, "x"], {"x": None}, {"": []}]
ODD_VALUES = [*ODD_TEXTS, *ODD_NUMBERS, *ODD_SHAPES]
_ENCODINGS = ["utf-16", "utf-16-be", "utf-32", "utf-8-sig", "cp1252", "cp037", "utf-7"]
_ODD_DIGITS = ["", "0", "-1", "9" * 20, "9" * 400, "9" * 5000, "1e999", "nan", "²", "٣", "1.2.3"]


def seeded(name):
    return random.Random(f"{name} {os.environ.get('PROPERTY_SEED', '')}")


def places(value, path=()):
    """The path of every value inside a JSON value."""
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield (*path, key)
            yield from places(item, (*path, key))


def replaced(document, path, value):
    """A copy with another value at that path, or without the path if `value` is Ellipsis."""
    holder = document = copy.deepcopy(document)
    for key in path[:-1]:
        holder = holder[key]
    if value is ...:
        del holder[path[-1]]
    else:
        holder[path[-1]] = value
    return document


def odd_value(chance):
    return chance.choice(chance.choice([ODD_TEXTS, ODD_NUMBERS, ODD_SHAPES, [...]]))


def _span(chance, data):
    start = chance.randrange(len(data) + 1)
    return start, min(len(data), start + chance.choice([1, 4, 30, 300]))


def _truncated(chance, data):
    at = chance.randrange(len(data) + 1)
    return chance.choice([data[:at], data[:at], data[at:], data[:at].ljust(len(data), b"\0")])


def _spliced(chance, data):
    (start, end), (other_start, other_end) = _span(chance, data), _span(chance, data)
    piece = chance.choice([b"", data[other_start:other_end], chance.randbytes(3), data])
    return data[:start] + piece + data[end:]


def _reordered(chance, data):
    rows = data.split(b"\n")
    row = rows.pop(chance.randrange(len(rows)))
    for _ in range(chance.randrange(3)):
        rows.insert(chance.randrange(len(rows) + 1), row)
    return b"\n".join(rows)


def _recoded(chance, data):
    recoded = data.decode("utf-8", "replace").encode(chance.choice(_ENCODINGS), "replace")
    return chance.choice([recoded, recoded[1:], recoded[:-1], recoded + data])


def _with_other(pattern, choices):
    def damage(chance, data):
        found = list(re.finditer(pattern, data))
        start, end = chance.choice(found).span() if found else (0, 0)
        return data[:start] + chance.choice(choices).encode(errors="surrogatepass") + data[end:]

    return damage


def _retyped(chance, data):
    """One value of one JSON document in it becomes another kind of value."""
    text = data.decode("utf-8", "replace")
    starts = [found.start() for found in re.finditer(r"^[{\[]", text, re.MULTILINE)]
    start = chance.choice(starts or [0])
    try:
        document, end = json.JSONDecoder().raw_decode(text, start)
        path = chance.choice(list(places(document)))
    except (ValueError, IndexError, RecursionError):
        return _reworded(chance, data)
    changed = json.dumps(replaced(document, path, odd_value(chance)))
    return (text[:start] + changed + text[end:]).encode()


def _nested(chance, data):
    """One bracket or tag opens, and perhaps closes, thousands of times."""
    found = list(re.finditer(rb"[\[{(]|<(\w+)[^<>/]*>", data))
    if not found:
        return data
    opening = chance.choice(found)
    pairs = {b"[": b"]", b"{": b"}", b"(": b")"}
    closing = pairs.get(opening[0]) or b"</%s>" % opening[1]
    nest = opening[0] * 3000 + closing * chance.choice([0, 3000, 3000])
    return data[: opening.end()] + nest + data[opening.end() :]


def _overwritten(chance, data):
    """As a length, a count or an offset of a binary format may be."""
    at = chance.randrange(len(data) + 1)
    word = chance.choice([b"\0", b"\1", b"\x7f", b"\xff"]) * chance.choice([1, 2, 4, 8])
    return data[:at] + word + data[at + len(word) :]


_renumbered = _with_other(rb"\d+", _ODD_DIGITS)
_reworded = _with_other(rb"\w+", [text[:5000] for text in ODD_TEXTS])
_WAYS = [_truncated, _spliced, _reordered, _recoded, _renumbered, _reworded, _nested]
_WAYS += [_overwritten, *[_retyped] * 5]


def damaged(chance, data):
    for _ in range(chance.choice([1, 1, 1, 2, 3])):
        data = chance.choice(_WAYS)(chance, data)
    return data
