"""Keeping each launched build's symbols by UUID, and naming a stack's frames from them."""

import contextlib
import glob
import os
import re
import shutil
import uuid
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from ..core.call import Call
from ..core.errors import DebuggerError, as_debugger_error
from ..core.jobs.start import start_job
from ..core.store import Store
from ..core.text import one_line
from ..tools.llvm import Slice, find_llvm, resolve, slices_of
from ..tools.reports.model import Image, ReportedProcess, StackFrame
from .symbols_job import LinkOrder, SymbolsSpec, link_symbols

AREA = "symbols"
MAX_BYTES = 2 * 2**30
_FILE = "dwarf"
_NESTED = ("Frameworks/*.framework/*", "PlugIns/*.appex/*", "Contents/MacOS/*")
_MAX_FRAMES = 64
_MAX_FOLDERS = 5000
_DWARF = "Contents/Resources/DWARF"
_XCODE_PLACES = ("Archives/*/*.xcarchive/dSYMs", "DerivedData/*/Build/Products/*")


def keep_symbols(call: Call, app_path: str | None) -> None:
    """Store the symbols of an app bundle or a program, since the next build overwrites them.

    A failure here never fails a launch.
    """
    if not app_path:
        return
    built = Path(app_path)
    with contextlib.suppress(OSError, DebuggerError):
        own = [path for path in built.iterdir() if path.is_file()] if built.is_dir() else [built]
        nested = [path for pattern in _NESTED for path in built.glob(pattern)]
        wanted = [found for path in own + nested for found in slices_of(path)]
        wanted = [found for found in wanted if not _is_kept(call.store, found)]
        if not wanted:
            return
        dsyms = {s.uuid: path for path in _dwarf_files(built.parent) for s in slices_of(path)}
        _make_room(call.store)
        for found in wanted:
            if found.uuid in dsyms:
                _copy(dsyms[found.uuid], _new_place(call.store, found))
        # A Debug build has no dSYM: its line tables are in object files that will be replaced.
        _link_later(call, [s for s in wanted if s.uuid not in dsyms and s.path not in nested])


@dataclass
class Symbolicator:
    """Names a stack's frames, using only symbols whose UUID matches."""

    call: Call
    subject: ReportedProcess
    named: Path | None = None  # the caller's symbols
    beside: Path | None = None  # the folder of the report
    warnings: list[str] = field(default_factory=list)
    _found: dict[str | None, Slice | None] = field(default_factory=dict)

    def named_frames(self, frames: list[StackFrame], top_is_exact: bool) -> list[StackFrame]:
        """Add names and lines to the app's frames.

        Every frame but a thread's top holds a return address, so the byte before it is looked up.
        """
        lacking = [
            frame
            for frame in frames
            if self.subject.is_own(frame) and not frame.line and frame.offset is not None
        ][:_MAX_FRAMES]
        better: dict[StackFrame, StackFrame] = {}
        for image in dict.fromkeys(frame.image for frame in lacking):
            group = [frame for frame in lacking if frame.image == image]
            top = frames[0].offset if top_is_exact and frames[0].image == image else None
            assert image
            try:
                better |= self._resolved(image, group, top)
            except (DebuggerError, OSError) as failure:
                self.call.scope.check_cancelled()
                error = as_debugger_error(failure)
                self._warn(f"{one_line(image.name, 60)} was not symbolicated. {error.message}")
        return [better.get(frame, frame) for frame in frames]

    def _resolved(
        self, image: Image, frames: list[StackFrame], top: int | None
    ) -> dict[StackFrame, StackFrame]:
        is_needed = not frames[0].symbol
        if image.uuid not in self._found:
            self._found[image.uuid] = self._search(image, is_needed)
        if not (symbols := self._found[image.uuid]):
            return {}
        offsets = [max(0, (frame.offset or 0) - (frame.offset != top)) for frame in frames]
        places = resolve(self.call.scope, symbols, offsets, self.call.tool_env)
        if is_needed and not (places[0] and places[0].line):
            self._warn(f"{one_line(image.name, 60)}'s symbols give no line; it may be stripped.")
        return {
            # The report's own name is kept: only Apple's tools demangle Swift.
            frame: replace(
                frame, symbol=frame.symbol or place.symbol, file=place.file, line=place.line
            )
            for frame, place in zip(frames, places, strict=True)
            # Without line tables, a name may be just the nearest one that stripping left.
            if place and (place.line or symbols.has_dwarf)
        }

    def _search(self, image: Image, is_needed: bool) -> Slice | None:
        if not image.uuid:
            return None
        name = Path(image.path or image.name).name
        binary = other = None
        for path in self._candidates(image, name):
            for found in slices_of(path):
                if found.uuid == image.uuid and found.has_dwarf:
                    return found
                if found.uuid == image.uuid:
                    binary = binary or found
                elif path.name == name:
                    other = other or found
        if not binary and (is_needed or self.named):
            lacking = f"No symbols for {one_line(name, 60)} have UUID {_shown(image.uuid)}"
            self._warn(
                f"{lacking}; those of another build ({_shown(other.uuid)}) were not used."
                if other
                else f"{lacking}; pass its dSYM as symbols."
            )
        return binary

    def _candidates(self, image: Image, name: str) -> Iterator[Path]:
        if self.named:
            yield from _debug_files_under(self.named) if self.named.is_dir() else [self.named]
        yield _kept_file(self.call.store, image.uuid or "")
        if self.beside:
            yield from _dwarf_files(self.beside)
            # A Debug build's own binary leads to its line tables, even before dsymutil is done.
            yield from self.beside.glob(f"*.app/{glob.escape(name) or '?'}")
        if image.path and "\0" not in image.path:
            # A report has USER in place of the user's name.
            binary = Path(re.sub(r"^/Users/USER(?=/)", lambda _: str(Path.home()), image.path))
            bundles = [each for each in binary.parents if each.suffix in (".app", ".framework")]
            yield from (Path(f"{each}.dSYM", _DWARF, name) for each in (binary, *bundles))
            yield binary
        yield from _debug_files_under(self.call.project.root)
        for place in _XCODE_PLACES:
            pattern = f"Library/Developer/Xcode/{place}/*.dSYM/{_DWARF}/{glob.escape(name) or '?'}"
            yield from Path.home().glob(pattern)

    def _warn(self, text: str) -> None:
        # The first image matters most, and a warning for each would crowd out the frames.
        self.warnings = self.warnings or [text]


def _kept_file(store: Store, uuid: str) -> Path:
    return store.root / AREA / f"s{uuid[:16]}" / _FILE


def _dwarf_files(folder: Path) -> Iterator[Path]:
    """The debug files of the dSYMs in a folder, or one level down, as Xcode lays them out."""
    for pattern in ("*.dSYM", "*/*.dSYM"):
        yield from folder.glob(f"{pattern}/Contents/Resources/DWARF/*")


def _is_kept(store: Store, found: Slice) -> bool:
    try:
        os.utime(_kept_file(store, found.uuid))  # the oldest files are deleted first
    except FileNotFoundError:
        return False
    return True


def _new_place(store: Store, found: Slice) -> Path:
    store.area(AREA)
    file = _kept_file(store, found.uuid)
    file.parent.mkdir(mode=0o700, exist_ok=True)
    return file


def _copy(source: Path, place: Path) -> None:
    scratch = place.with_suffix(f".{os.getpid()}")
    shutil.copyfile(source, scratch)
    scratch.replace(place)


def _link_later(call: Call, slices: list[Slice]) -> None:
    """Run dsymutil in a job, because it takes many seconds for a large app."""
    if slices and (dsymutil := find_llvm(call.scope, "dsymutil", call.tool_env)):
        files = [LinkOrder(s.path, s.arch, _new_place(call.store, s)) for s in slices]
        start_job(call, "symbols", "keeping symbols", link_symbols, SymbolsSpec(dsymutil, files))


def _make_room(store: Store) -> None:
    files = [(file.stat(), file) for entry in store.entries(AREA) for file in entry.glob(_FILE)]
    total = 0
    for status, file in sorted(files, key=lambda pair: pair[0].st_mtime, reverse=True):
        total += status.st_size
        if total > MAX_BYTES:
            shutil.rmtree(file.parent, ignore_errors=True)


def _debug_files_under(root: Path) -> Iterator[Path]:
    for count, (folder, folders, files) in enumerate(os.walk(root)):
        if count > _MAX_FOLDERS:
            return
        folders[:] = [name for name in folders if name not in (".git", "node_modules", ".venv")]
        if folder.endswith(_DWARF):
            yield from (Path(folder, name) for name in files)


def _shown(digits: str) -> str:
    return str(uuid.UUID(digits)).upper()
