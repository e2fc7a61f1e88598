"""Which sources a launched app came from, and whether its binary is older than they are."""

import contextlib
import mmap
import os
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Self

from ...build import sources as tracking
from ...build.sources import Sources
from ...core.call import Call
from ...core.errors import DebuggerError
from ...core.files import read_record, write_record
from ...core.text import one_line
from ...targets.abilities.apps import App

HOW_TO_BUILD = "Build it, or pass a build_command that does."
_VERSION = 1
_FILE = "sources.json"
_SHOWN = 5
_SEARCHED = 30  # each search reads the whole binary
_HEADERS = (".h", ".hh", ".hpp")
_INSTALLED = {".venv", "venv", "node_modules"}  # programs in these are not the project's own
_CLOCK_SLACK_NS = 10**7  # unpacking an archive writes a binary and its sources at about one time


@dataclass(frozen=True)
class Origin:
    """What is stored with a capture about its app's code. The field names are a stored format."""

    sources: Sources
    stale: str | None = None  # a clause that says how the binary is, or may be, out of date
    is_surely_stale: bool = False
    written: list[str] = field(default_factory=list)  # see `VerdictRecord`

    @classmethod
    def load(cls, folder: Path) -> Self | None:
        record = read_record(folder / _FILE, _VERSION)
        return cls(sources=Sources(**record.pop("sources")), **record) if record else None

    def save(self, folder: Path) -> None:
        with contextlib.suppress(OSError):  # without it, a verdict covers no sources
            write_record(folder / _FILE, _VERSION, asdict(self))

    @property
    def notes(self) -> list[str]:
        return [f"Note that {self.stale}. {HOW_TO_BUILD}"] if self.stale else []


def sources_now(call: Call) -> Sources:
    return tracking.fingerprint(call.scope, call.store, call.project.root)


def origin_of(
    call: Call, app: App, args: Sequence[str], before: Sources, has_built: bool
) -> Origin:
    """Describe an app that is about to start. `before` is from before any build."""
    if app.path is None and not has_built:
        return Origin(Sources(before.top, doubt="the app was installed already, and not built"))
    origin = Origin(before)
    with contextlib.suppress(DebuggerError, OSError):
        if has_built:
            origin = _after_build(call, before)
        if app.path and "rebuilt" not in app.build:  # a builder that says so has compared contents
            origin = _with_staleness(call, origin, Path(app.path), args)
    call.scope.check_cancelled()
    return origin


def listed(call: Call, sources: Sources, names: Sequence[str]) -> str:
    shown = [os.path.relpath(sources.path(name), call.project.root) for name in names[:_SHOWN]]
    more = f" and {len(names) - _SHOWN} more" if names[_SHOWN:] else ""
    return one_line(", ".join(shown), 300) + more


def _after_build(call: Call, before: Sources) -> Origin:
    """Take in what the build made. Code that was edited meanwhile may have come too late."""
    after = sources_now(call)
    if not (changed := tracking.differences(call.scope, before, after)):
        return Origin(before)
    existed = set(tracking.source_names(call.scope, before))
    made = [name for name in changed if not (tracking.is_code(name) and name in existed)]
    return Origin(tracking.with_files_of(before, after, made), written=made)


def _with_staleness(call: Call, origin: Origin, program: Path, args: Sequence[str]) -> Origin:
    root = call.project.root
    if program.is_dir():  # an .app, whose executable usually has its name
        program = program / program.stem
    # A wrapper, such as valgrind or a shell, may be given the binary. It may also build it.
    wrapped = [root / word for arg in args[:20] for word in arg[:1000].split()[:1]]
    for binary in (program, *wrapped):
        is_own = binary.is_relative_to(root) and _INSTALLED.isdisjoint(binary.parts)
        is_app = binary.parent.suffix == ".app"
        if not ((is_own or is_app) and tracking.is_binary(binary)):
            continue
        sure, likely = _newer_sources(call, origin.sources, binary)
        if sure or likely:
            names = listed(call, origin.sources, sure or likely)
            is_sure = bool(sure) and binary == program
            so = "so it was not built from today's code" if is_sure else "so it may be out of date"
            stale = f"{one_line(binary.name, 60)} is older than {names}, {so}"
            return replace(origin, stale=stale, is_surely_stale=is_sure)
    return origin


def _newer_sources(call: Call, sources: Sources, binary: Path) -> tuple[list[str], list[str]]:
    """Return the newer files that a binary was surely built from, and those that it may be."""
    names = tracking.source_names(call.scope, sources)
    names = [name for name in names if name.lower().endswith(tracking.COMPILED_SUFFIXES)]
    built_ns = binary.stat().st_mtime_ns + _CLOCK_SLACK_NS
    times = {name: _modified_ns(sources.path(name)) for name in names}
    names.sort(key=times.__getitem__, reverse=True)
    newer = [name for name in names if times[name] > built_ns]
    if not newer:
        return [], []
    namesakes = Counter(Path(name).name for name in names)
    with binary.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:

        def is_named(name: str) -> bool:
            """Compilers leave their inputs' names in the symbol table and the debug information."""
            ending = re.escape(os.fsencode(name))
            return bool(re.search(rb"%b(?<=[\0/]%b)[\0/]" % (ending, ending), data))

        def is_input(name: str) -> bool:
            base = Path(name).name
            if name.endswith((".go", ".rs")):  # their standard libraries use all the common names
                return is_named("/".join(sources.path(name).parts[-2:]))
            if namesakes[base] == 1:
                return is_named(base)
            return "/" in name and is_named(name)

        if sure := list(filter(is_input, newer[:_SEARCHED])):
            return sure, []
        # A binary that names its other inputs was not built from a file that it does not name.
        older = [name for name in names[len(newer) :] if not name.endswith(_HEADERS)]
        if not newer[_SEARCHED:] and any(map(is_input, older[:_SEARCHED])):
            # A linker stores main.c only as the tail of domain.c, if it has both.
            is_mentioned = {n: data.find(os.fsencode(Path(n).name) + b"\0") >= 0 for n in newer}
            return [], [name for name in newer if name.endswith(_HEADERS) or is_mentioned[name]]
    return [], newer


def _modified_ns(path: Path) -> int:
    try:
        return path.stat().st_mtime_ns
    except OSError:
        return 0
