"""Mistakes in the patterns of expectations, and the lines that a pattern may have meant."""

import difflib
import re
from collections.abc import Iterable, Iterator

from ..core.errors import DebuggerError
from ..core.patterns import MAX_PATTERN_CHARS, Pattern

_QUOTED_OR_CLASS = r"\\Q.*?(?:\\E|$)|\[\^?\]?(?:\[:\w+:\]|\\.|[^\]\\])*\]"
# Quoted text, a class, an escape or a character, then whether it may be left out.
_ATOM = re.compile(
    rf"({_QUOTED_OR_CLASS}|\\x[01][0-9a-fA-F]|\\0[0-3][0-7]|\\.|.)"
    r"([?*]?)",
    re.DOTALL,
)
_CONTROL = re.compile(r"[\x00-\x08\x0a-\x1f]|\\[nr]|\\x(?!09)..|\\(?!011)0..")
_REDACTED = re.compile(r"<env:\w+>")
_FOREIGN_EDGE = re.compile(r"(?:^|[(|:])\\b(?![\x00-\x7f])\w|(?![\x00-\x7f])\w\\b(?:$|[)|])")
_TAG = re.compile(r"\[[A-Za-z]{2,}\]")
_FLAGS = re.compile(r"\(\?[a-zA-Z-]*[:)]")
_LABELS = r"(?:\[[^\]]+\] ){1,2}"  # what we put before a message of the system log
# Quoted text, a class, an escape, or a run of non-ASCII characters.
_RUN = re.compile(rf"{_QUOTED_OR_CLASS}|\\[xpP]\{{\w*\}}|\\x..|\\.|[^\x00-\x7f]+")
_NON_ASCII = re.compile(r"[^\x00-\x7f]|\\x[{89a-fA-F]|\\p")
# Some of the bytes may pass for UTF-8, and in Shift JIS or GBK a second byte may pass for ASCII.
_UNDECODED = r"[^\x00-\x7f]*\x{FFFD}[0-~]?(?:[^\x00-\x7f][0-~]?)*"
_COMPARED_CHARS = 200


def check_can_match(source: str) -> None:
    """Raise ValueError if a forbidden pattern could never match, and so could never fail."""
    for atom, is_optional in _ATOM.findall(source):
        if is_optional or not _CONTROL.fullmatch(atom):
            continue
        if atom == "\b":
            reason = r"it holds a backspace, which is what JSON makes of \b. Write \\b"
        elif atom in ("\n", r"\n"):
            reason = "a pattern sees one line at a time. Leave out the line break"
        else:
            reason = "lines are matched without colour codes and control characters. Leave it out"
        raise ValueError(f"the pattern can never match: {reason}")
    if placeholder := _REDACTED.search(source):
        raise ValueError(f"{placeholder[0]} is only how replies show a value. Match the real value")
    if _FOREIGN_EDGE.search(source):
        raise ValueError(r"\b knows only ASCII letters, so it would miss this word. Leave it out")


def check_can_miss(source: str) -> None:
    """Raise ValueError if a required pattern would match almost any line."""
    if _TAG.fullmatch(source):
        raise ValueError(
            rf"{source} matches any one of those letters. For the text, write \{source[:-1]}\]"
        )
    has_words = any(atom.isalnum() for atom, _ in _ATOM.findall(_FLAGS.sub("", source)))
    if has_words and all(map(Pattern(source).matches, ("", "\ue000", " \ue001 "))):
        raise ValueError(
            r"the pattern matches every line, since a part of it matches nothing at all. "
            r"Escape | ? and * with \ to match them as text"
        )


def likely_meanings(pattern: Pattern, has_labels: bool) -> Iterator[tuple[Pattern, str, str]]:
    """Yield what a mistyped pattern may have meant, how a line would show that, and the remedy."""
    source = pattern.source
    if not pattern.is_literal:
        sign = "contains the pattern as plain text, but does not match it as a regular expression"
        yield Pattern.of_text(source), sign, "Escape ( [ * + ? $ with a backslash."
    if blurred := _with_any_encoding(source):
        sign = "is not UTF-8, and may match in its own encoding"
        yield blurred, sign, "Have it printed as UTF-8, or match only its ASCII part."
    is_anchored = source.removeprefix("(?i)").startswith("^")
    if is_anchored and has_labels and len(source) + len(_LABELS) <= MAX_PATTERN_CHARS:
        sign = "would match, but starts with a [level] or [subsystem] label"
        yield Pattern(source.replace("^", f"^{_LABELS}", 1)), sign, "Leave out the ^."


def _with_any_encoding(source: str) -> Pattern | None:
    """Return a pattern that has undecodable bytes wherever this one has non-ASCII text."""

    def blur(found: re.Match[str]) -> str:
        atom = found[0]
        if not _NON_ASCII.search(atom) or atom.startswith("[^"):
            return atom
        return f"(?:{atom}|{_UNDECODED})" if atom[0] in "[\\" else f"(?:{_UNDECODED})"

    blurred = _RUN.sub(blur, source)
    if blurred == source:
        return None
    try:
        return Pattern(blurred)
    except DebuggerError:  # it has grown too long, so any such byte must count
        return Pattern("\ufffd")


def nearest(source: str, texts: Iterable[str], count: int) -> list[int]:
    """Return the positions of the texts that share the most words, then letters, with a pattern."""
    wanted = re.sub(r"\\[a-zA-Z]|[\\.^$*+?()\[\]{}|]", " ", source).lower()[:_COMPARED_CHARS]
    words = set(re.findall(r"\w+", wanted))
    distinct = {text[:_COMPARED_CHARS].lower(): at for at, text in enumerate(texts) if text.strip()}

    def shared_words(text: str) -> int:
        return sum(len(word) for word in words if word in text)

    def likeness(text: str) -> tuple[int, float]:
        return shared_words(text), difflib.SequenceMatcher(None, wanted, text).ratio()

    shortlist = sorted(distinct, key=shared_words, reverse=True)[:50]
    return [distinct[text] for text in sorted(shortlist, key=likeness, reverse=True)[:count]]
