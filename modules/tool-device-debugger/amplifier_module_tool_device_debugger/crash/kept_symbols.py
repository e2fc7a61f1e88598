"""Keeping each launched build's symbols by UUID, since the next build overwrites them."""

import contextlib
import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from ..core.call import Call
from ..core.errors import DebuggerError
from ..core.jobs.starting import start_job
from ..core.store import Store
from ..tools.llvm import find_llvm
from ..tools.macho import Slice, slices_of
from .linking_job import LinkOrder, SymbolsSpec, link_symbols

AREA = "symbols"
MAX_BYTES = 2 * 2**30
_FILE = "dwarf"
_NESTED = ("Frameworks/*.framework/*", "PlugIns/*.appex/*", "Contents/MacOS/*")


def kept_file(store: Store, uuid: str) -> Path:
    return store.root / AREA / f"s{uuid[:16]}" / _FILE


def dwarf_files(folder: Path) -> Iterator[Path]:
    """The debug files of the dSYMs in a folder, or one level down, as Xcode lays them out."""
    for pattern in ("*.dSYM", "*/*.dSYM"):
        yield from folder.glob(f"{pattern}/Contents/Resources/DWARF/*")


def keep_symbols(call: Call, app_path: str | None) -> None:
    """Of an app bundle or a program. A failure here must never fail a launch."""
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
        dsyms = {s.uuid: path for path in dwarf_files(built.parent) for s in slices_of(path)}
        _make_room(call.store)
        for found in wanted:
            if found.uuid in dsyms:
                _copy(dsyms[found.uuid], _new_place(call.store, found))
        # A Debug build has no dSYM: its line tables are in object files that will be replaced.
        _link_later(call, [s for s in wanted if s.uuid not in dsyms and s.path not in nested])


def _is_kept(store: Store, found: Slice) -> bool:
    try:
        os.utime(kept_file(store, found.uuid))  # so that it is among the last to go
    except FileNotFoundError:
        return False
    return True


def _new_place(store: Store, found: Slice) -> Path:
    store.area(AREA)
    file = kept_file(store, found.uuid)
    file.parent.mkdir(mode=0o700, exist_ok=True)
    return file


def _copy(source: Path, place: Path) -> None:
    scratch = place.with_suffix(f".{os.getpid()}")
    shutil.copyfile(source, scratch)
    scratch.replace(place)


def _link_later(call: Call, slices: list[Slice]) -> None:
    """In a job, because dsymutil takes many seconds over a large app."""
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
