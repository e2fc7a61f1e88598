"""Regular expressions from callers. RE2 runs in linear time, so none can hang us."""

import re
import unicodedata
from typing import Self

from .errors import DebuggerError
from .text import one_line

MAX_PATTERN_CHARS = 4000
_SPECIAL = frozenset(r"\.^$*+?()[]{}|")
# These mean something else in a block of lines than in one line.
_PER_LINE = re.compile(r"\\[AzC]|\(\?[imsU]*-")


class Pattern:
    """A pattern that is matched against one line at a time, unless it is for a `single_text`."""

    def __init__(self, source: str, parameter: str = "pattern", single_text: bool = False) -> None:
        import re2  # here, as most calls have no pattern

        self.source = source
        self.is_literal = _SPECIAL.isdisjoint(source)
        self.needs_single_lines = bool(_PER_LINE.search(source))
        if len(source) > MAX_PATTERN_CHARS:
            raise DebuggerError(
                "too_large",
                f"{parameter} is longer than {MAX_PATTERN_CHARS} characters.",
                "Match a shorter part of the line.",
            )
        options = re2.Options()
        options.log_errors = False
        options.never_nl = not single_text
        options.never_capture = True
        flags = b"" if single_text else b"(?m)"
        composed = unicodedata.normalize("NFC", source)  # texts are also tried in this form
        try:
            self._regex = re2.compile(flags + composed.encode(errors="replace"), options)
        except re2.error as error:
            reason = one_line(error.args[0]).replace("(?m)", "")
            raise DebuggerError(
                "invalid_input",
                f"{parameter} is not a usable regular expression: {reason}.",
                r"Escape ( [ . * + ? with \ to match them as text. The syntax is RE2's, "
                "which has no lookarounds or backreferences.",
            ) from None
        # The library would keep 128 of them, each with the megabytes that its searches built up.
        re2.purge()

    @classmethod
    def of_text(cls, text: str) -> Self:
        """Make a pattern that matches this text literally. A very long text is cut short."""
        return cls(re.escape(text[: MAX_PATTERN_CHARS // 2]))

    def find(self, data: bytes, start: int = 0) -> int:
        """Where the first match at or after `start` begins, or -1."""
        found = self._regex.search(data, start)
        return int(found.start()) if found else -1

    def matches(self, text: str) -> bool:
        forms = {text, unicodedata.normalize("NFC", text)}
        return any(self.find(form.encode(errors="replace")) >= 0 for form in forms)


def optional_pattern(source: str | None, parameter: str) -> Pattern | None:
    return Pattern(source, parameter) if source else None
