"""A log's bytes as clean lines, a piece at a time, however a CI system or an editor saved it."""

import codecs
import re

MAX_LINE_CHARS = 20_000
_COLOUR = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]")
_CLOCK = r"\d\d:\d\d:\d\d(?:[.,]\d+)?"
_STAMP = rf"(?:\d{{4}}[-/]\d\d[-/]\d\d[T ])?{_CLOCK}(?:Z| ?[+-]\d\d:?\d\d| UTC)?"
# GitHub, Azure, GitLab, Jenkins and fastlane; `gh run view --log` puts the job and step first.
_CI_PREFIX = re.compile(
    rf"(?:[^\t]{{1,200}}\t[^\t]{{1,200}}\t)?(?:(?:\[{_STAMP}\]:?|{_STAMP})(?: |$))+"
    r"(?:\d\d[OE][ +])?(?:▸ )?(?:##\[\w+\])?"
)


def _encoding(start: bytes) -> str:
    if start.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        return "utf-32"
    if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    if start[:4].count(0) == 2:
        return "utf-16-be" if start[0] == 0 else "utf-16-le"
    return "utf-8"


def _as_windows_text(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


def _decoder_for(start: bytes) -> codecs.IncrementalDecoder:
    """Bytes that are not UTF-8 are read as what Windows calls ANSI."""
    codecs.register_error("windows-text", _as_windows_text)
    encoding = _encoding(start)
    errors = "windows-text" if encoding == "utf-8" else "replace"
    return codecs.getincrementaldecoder(encoding)(errors)


class LogText:
    """Holds at most one line of bounded length, so that memory does not grow with the log."""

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
        self._open_line = lines.pop()[:MAX_LINE_CHARS] + held if data else ""
        return list(map(_plain, lines))


def _plain(line: str) -> str:
    line = line[:MAX_LINE_CHARS]
    if "\x1b" in line:
        line = _COLOUR.sub("", line)
    if not line.isascii():
        line = line.replace("\u200b", "").replace("\ufeff", "")
    return _unprefixed(line)


def without_log_marks(text: str) -> str:
    """A whole document that was copied out of a CI log, as it was before. No line is cut."""
    if "\x1b" in text:
        text = _COLOUR.sub("", text)
    if any(map(_CI_PREFIX.match, text[:4000].split("\n"))):
        text = "\n".join(map(_unprefixed, text.split("\n")))
    return text


def _unprefixed(line: str) -> str:
    prefix = _CI_PREFIX.match(line) if line[:1] in "[0123456789" or "\t" in line else None
    return line[prefix.end() :] if prefix else line
