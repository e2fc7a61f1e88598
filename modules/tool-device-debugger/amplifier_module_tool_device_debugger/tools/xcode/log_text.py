"""Splitting a log into lines, whatever its encoding, without the colours and stamps of CI."""

import codecs
import re

_MAX_LINE_CHARS = 20_000
_COLOUR = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]")
_CLOCK = r"\d\d:\d\d:\d\d(?:[.,]\d+)?"
_STAMP = rf"(?:\d{{4}}[-/]\d\d[-/]\d\d[T ])?{_CLOCK}(?:Z| ?[+-]\d\d:?\d\d| UTC)?"
# GitHub, Azure, GitLab, Jenkins and fastlane; `gh run view --log` puts the job and step first.
_CI_PREFIX = re.compile(
    rf"(?:[^\t]{{1,200}}\t[^\t]{{1,200}}\t)?"
    rf"(?:(?:(?:DEBUG|INFO|WARN|ERROR|FATAL) +(?=\[))?(?:\[{_STAMP}\]:?|{_STAMP})(?: |$))+"
    r"(?:\d\d[OE][ +])?(?:▸ )?(?:##\[\w+\])?"
)


class LogText:
    """Splits a log's bytes into clean lines. It keeps one bounded line, so memory stays flat."""

    def __init__(self) -> None:
        self._decoder: codecs.IncrementalDecoder | None = None
        self._open_line = ""

    def lines(self, data: bytes) -> list[str]:
        """The lines that `data` completes. Empty data ends the log."""
        self._decoder = self._decoder or _decoder_for(data)
        text = self._open_line + self._decoder.decode(data, final=not data)
        held = "\r" if data and text.endswith("\r") else ""  # perhaps half of a CRLF
        if "\r" in text:
            text = text.removesuffix(held).replace("\r\n", "\n").replace("\r", "\n")
        lines = text.split("\n")
        self._open_line = lines.pop()[:_MAX_LINE_CHARS] + held if data else ""
        return list(map(_plain, lines))


def without_log_marks(text: str) -> str:
    """Remove colours and CI prefixes from a document copied out of a log. No line is cut."""
    if "\x1b" in text:
        text = _COLOUR.sub("", text)
    if any(map(_CI_PREFIX.match, text[:4000].split("\n"))):
        text = "\n".join(map(_unprefixed, text.split("\n")))
    return text


def _as_windows_text(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


def _decoder_for(start: bytes) -> codecs.IncrementalDecoder:
    """Choose a decoder from a log's first bytes. Invalid UTF-8 is read as Windows-1252."""
    codecs.register_error("windows-text", _as_windows_text)
    if start.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        encoding = "utf-32"
    elif start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        encoding = "utf-16"
    elif start[:4].count(0) == 2:
        encoding = "utf-16-be" if start[0] == 0 else "utf-16-le"
    else:
        return codecs.getincrementaldecoder("utf-8")("windows-text")
    return codecs.getincrementaldecoder(encoding)("replace")


def _plain(line: str) -> str:
    line = line[:_MAX_LINE_CHARS]
    if "\x1b" in line:
        line = _COLOUR.sub("", line)
    if not line.isascii():
        line = line.replace("\u200b", "").replace("\ufeff", "")
    return _unprefixed(line)


def _unprefixed(line: str) -> str:
    prefix = _CI_PREFIX.match(line) if line[:1] in "[0123456789DIWEF" or "\t" in line else None
    return line[prefix.end() :] if prefix else line
