"""Choosing, from what a failed program printed, the few lines that say why it failed.

Nothing here knows the program. Lines are ranked by their shape: an error with a place, something
missing, a stated error, a word of failure. Stack frames, traces and advice rank last.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from .build_report import Diagnostic

_SHOWN_LINES = 12
_TELLING_LINES = 6
_CONTEXT_LINES = 4
_LINE_CHARS = 240
_MESSAGE_CHARS = 1000

_PATH = re.compile(r"(?<![\w/:.])/(?:(?:\\ |[^\s/'\"`:,()])++/){3,}+")
_GENERATED = re.compile(
    r"/(?:DerivedData|var/folders|Xcode[^/]*\.app|\w+\.noindex|Build/Products)/"
)
_LONG_FOLDER = 60

_FILE = r"(?:file://)?(?P<file>/[^:]{1,500}?\.\w+|[\w@.][^\s:]{0,500}\.\w+)"
_LINE, _COLUMN = r"(?P<line>\d{1,9})", r"(?P<column>\d{1,9})"
_PLACED = [
    re.compile(shape)
    for shape in (
        # Kotlin, since 1.8 and before.
        rf"e: {_FILE}:{_LINE}:{_COLUMN}:? (?P<message>.+)",
        rf"e: {_FILE}: \({_LINE}, {_COLUMN}\): (?P<message>.+)",
        # Dart, Hermes, linters and most compilers; then TypeScript.
        rf"(?:(?i:error):? )?{_FILE}:{_LINE}(?::{_COLUMN})?(?::| -) (?i:error):? (?P<message>.+)",
        rf"{_FILE}\({_LINE},{_COLUMN}\): error (?P<message>.+)",
        # Babel, under Metro.
        rf"(?:error:? )?(?:\S+: ){{0,3}}?{_FILE}: (?P<message>.+) \({_LINE}:{_COLUMN}\):?",
    )
]
_IMPORTER = re.compile(rf" from {_FILE}:")
_MARKED_ROW = re.compile(rf"> *{_LINE} \|(?P<source>.*)")
_NOISE = re.compile(
    r"at \S.*(?:\)|:\d+|\{)$|#\d+ +\S|from \S+:\d+:in |<asynchronous suspension>|\.\.\. \d+ more"
    r"|\++ |export \w+\\?=|cd /|(?:.*: )?(?i:warning|note|warn)\b[: ]|w: |[\^~\s|=*-]+$|throw \w+;"
    r"|\* (?:Try|Get more help|Exception is)|(?:> )?(?:Run with --|Get more help)|info Run CLI"
    r"|Command \S+ failed with|\*\* [A-Z ]+ \*\*|\(\d+ failures?\)|The following build commands"
    r"|.*IDETestOperationsObserverDebug|Test [Cc]ase .* (?:started|passed)"
    r"|Error output from Xcode build:|Xcode's output:|↳$|\d+ (?:errors?|warnings?).* generated\.$"
    r"|Could not build the (?:precompiled )?application|Error launching application"
    r"|Encountered error while "
)
_MISSING = re.compile(
    r"(?i:command not found|no such file or directory|permission denied|operation not permitted"
    r"|bad interpreter|bad cpu type|no space left|unable to locate|cannot find module"
    r"|is not installed|unbound variable|out of memory)|: not found$|\bdeny\(\d\)|Killed: 9"
)
_STATED = re.compile(
    r"(?:\S+[:\]] ){0,2}?\W{0,3}(?:(?i:error|fatal)\b[:\] ]"
    r"|[\w.]*(?:Error|Exception)(?: \[\w+\])?: )"
    r"|\[!\] |❌|npm ERR! |.*\([\w:]+Error\)$"
)
_FAILING = re.compile(
    r"(?i)(?<![-\w/.])(?:errors?|fail(?:ed|ure)|cannot|can't|could not|couldn't|unable to|not found"
    r"|missing|invalid|denied|timed out|crashed|killed|does not exist)\b(?![-/=])"
)
_ALL_WELL = re.compile(r"\b(?:0|no|No) (?:errors?|failures?)\b")
_ANNOUNCES_CAUSE = "* What went wrong:"
_WEAK, _PLAIN, _SPECIFIC, _LOCATED = 1, 2, 3, 4


@dataclass
class Excerpt:
    text: str
    headline: str | None = None  # the most telling line, if any tells anything
    reason: Diagnostic | None = None  # the same, if it plainly states an error


def excerpt_of(printed: Sequence[str]) -> Excerpt:
    """Choose the lines that state an error, or else the last ones. `printed` is stripped lines."""
    lines = [line for line in printed if not _NOISE.match(line)] or list(printed[-_SHOWN_LINES:])
    ranks = [_rank(line, lines[max(0, at - 2) : at]) for at, line in enumerate(lines)]
    best = max(ranks, default=0)
    shown = set(range(len(lines))[-_SHOWN_LINES:])
    if not best:
        return Excerpt(_joined(lines, shown))
    # An error is followed by its consequences, but a vague word counts for more near the end.
    at = ranks.index(best) if best > _WEAK else len(ranks) - 1 - ranks[::-1].index(best)
    if len(lines) > _SHOWN_LINES:
        telling = sorted((n for n, rank in enumerate(ranks) if rank), key=lambda n: (-ranks[n], -n))
        following = range(at, min(len(lines), at + 1 + _CONTEXT_LINES))
        shown = {*telling[:_TELLING_LINES], *following, len(lines) - 1}
    reason = _diagnostic(lines[at], lines[at + 1 : at + 30]) if best > _WEAK else None
    return Excerpt(_joined(lines, shown), fitted(lines[at], _LINE_CHARS), reason)


def short_paths(text: str, all_long: bool = False) -> str:
    """Shorten the paths of generated files, which nobody opens. `all_long` shortens others too."""

    def shorten(found: re.Match[str]) -> str:
        folders = found[0].split("/")
        if _GENERATED.search(found[0]):
            return f".../{folders[-2]}/"
        is_long = all_long and len(found[0]) > _LONG_FOLDER
        return "/".join(["...", *folders[-3:]]) if is_long else found[0]

    return _PATH.sub(shorten, text)


def fitted(text: str, limit: int) -> str:
    """Fit a line by shortening its paths, and only then by cutting its middle."""
    text = short_paths(text)
    if len(text) > limit:
        text = short_paths(text, all_long=True)
    if len(text) <= limit:
        return text
    end = limit // 3
    return f"{text[: limit - end - 5]} ... {text[-end:]}"


def _rank(line: str, before: Sequence[str]) -> int:
    if _ANNOUNCES_CAUSE in before:  # Gradle names the task, and then the cause
        return _SPECIFIC if before[-1] != _ANNOUNCES_CAUSE and line[0] == ">" else _PLAIN
    may_be_placed = "rror" in line or line.startswith("e: ")
    if may_be_placed and any(shape.fullmatch(line) for shape in _PLACED):
        return _LOCATED
    if _STATED.match(line) or _MISSING.search(line):
        return _SPECIFIC
    return _WEAK if _FAILING.search(line) and not _ALL_WELL.search(line) else 0


def _diagnostic(line: str, following: Sequence[str]) -> Diagnostic:
    if found := next(filter(None, (shape.fullmatch(line) for shape in _PLACED)), None):
        column = int(found["column"] or 0) or None
        return Diagnostic(found["message"], found["file"], int(found["line"]), column)
    message = re.sub(r"^(?:(?i:error):? |> |\[!\] )", "", short_paths(line))
    error = Diagnostic(message[:_MESSAGE_CHARS].rstrip(":"))
    if importer := _IMPORTER.search(line):  # Metro marks the import in a frame of source below
        error.file = importer["file"]
        if row := next(filter(None, map(_MARKED_ROW.match, following)), None):
            error.line, error.source = int(row["line"]), row["source"].strip()[:200]
    return error


def _joined(lines: Sequence[str], shown: set[int]) -> str:
    return "\n".join(dict.fromkeys(fitted(lines[at], _LINE_CHARS) for at in sorted(shown)))
