"""Refusing a pattern with which an expectation would hold whatever the app logged."""

import re

from ..core.patterns import Pattern

# Quoted text, a class, an escape or a character, then whether it may be left out.
_ATOM = re.compile(
    r"(\\Q.*?(?:\\E|$)|\[\^?\]?(?:\[:\w+:\]|\\.|[^\]\\])*\]|\\x[01][0-9a-fA-F]|\\0[0-3][0-7]|\\.|.)"
    r"([?*]?)",
    re.DOTALL,
)
_CONTROL = re.compile(r"[\x00-\x08\x0a-\x1f]|\\[nr]|\\x(?!09)..|\\(?!011)0..")
_REDACTED = re.compile(r"<env:\w+>")
_FOREIGN_EDGE = re.compile(r"(?:^|[(|:])\\b(?![\x00-\x7f])\w|(?![\x00-\x7f])\w\\b(?:$|[)|])")
_TAG = re.compile(r"\[[A-Za-z]{2,}\]")
_FLAGS = re.compile(r"\(\?[a-zA-Z-]*[:)]")


def check_can_match(source: str) -> None:
    """For a pattern that no line may match. Raises ValueError."""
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
    """For a pattern that some line must match. Raises ValueError."""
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
