"""Making untrusted text safe to show or to put in a shell line, and decoding saved files."""

import codecs
import re
import sys

# CSI, then the string commands (titles, links), then two-character escapes. None crosses a line.
_ANSI = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|[\]PX^_][^\x07\x1b\n]*(?:\x07|\x1b\\)|[ -/]*[0-~])")
_LINE_END = re.compile(r"(?<!\r)\r+$", re.MULTILINE)
# Controls, line separators, direction overrides and lone surrogates.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_PLAIN = bytes(range(0x20, 0x7F)) + b"\n\t"
_WORD_START = re.compile(r"(?<=[a-z0-9])(?=[A-Z])")


def is_ascii_only() -> bool:
    """Say whether the locale leaves Python unable to pass other text to the system."""
    return sys.getfilesystemencoding() == "ascii"


def clean(text: str | bytes) -> str:
    """Drop ANSI codes and CRs at line ends, and spell out other controls. Keeps the line count."""
    if isinstance(text, bytes):
        text = text.decode("utf-8", "replace")
    if "\x1b" in text:
        text = _ANSI.sub("", text)
    if "\r" in text:
        text = _LINE_END.sub("", text).replace("\r", "\\r")  # a progress bar has millions
    if "\0" in text:
        text = text.replace("\0", "\\x00")
    return _UNSAFE.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def clean_utf8(data: bytes) -> bytes:
    """Apply `clean` to bytes. Plain ASCII is returned at once."""
    return clean(data).encode() if data.translate(None, _PLAIN) else data


def one_line(text: str | bytes, limit: int = 200) -> str:
    """Clean and shorten untrusted text, so that it can go inside a sentence."""
    return cut(" ".join(clean(text).split()), limit)


def cut(text: str, limit: int) -> str:
    if len(text) <= limit:
        return text
    return f"{text[:limit]}... [{len(text) - limit} more characters]"


def kept_length(text: str) -> int:
    """Count a text's characters, without the note that `cut` may have added."""
    return len(re.sub(r"\.\.\. \[\d+ more characters]$", "", text))


def tail(text: str | bytes, lines: int = 15, width: int = 300) -> str:
    """The end of a program's output, safe to show."""
    kept = clean(text[-200_000:]).rstrip().split("\n")[-lines:]
    return "\n".join(cut(line, width) for line in kept)


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count} {noun if count == 1 else plural or noun + 's'}"


def snake_case(name: str) -> str:
    return _WORD_START.sub("_", name.strip()).replace("-", "_").lower()


def decode_saved(data: bytes) -> str:
    """Text of a saved file: UTF-8, -16 or -32, with or without a BOM, with any line ends."""
    if data.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        text = data.decode("utf-32", "replace")
    elif data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        text = data.decode("utf-16", "replace")
    elif data[:4].count(0) == 2:
        text = data.decode("utf-16-be" if data[0] == 0 else "utf-16-le", "replace")
    else:
        try:
            text = data.decode("utf-8")
        except UnicodeDecodeError:
            text = _decode_damaged(data)
    return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def open_quote(line: str) -> str:
    """Return the quote that is still open at the end of this part of a shell line, or ""."""
    quote, is_escaped = "", False
    for character in line:
        if is_escaped:
            is_escaped = False
        elif character == "\\" and quote != "'":
            is_escaped = True
        elif character in "'\"" and quote in ("", character):
            quote = "" if quote else character
    return quote


def _decode_damaged(data: bytes) -> str:
    """Decode invalid UTF-8: as UTF-8 if any non-ASCII part is valid, else as Windows-1252."""
    if data.decode("utf-8", "ignore").isascii():
        return data.decode("cp1252", "replace")
    return data.decode("utf-8", "replace")
