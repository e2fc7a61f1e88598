"""Breakpoints and watchpoints. A watchpoint's id starts with w, as lldb counts them apart."""

from __future__ import annotations

import re
from typing import Any

import lldb

from . import Json, Refusal, lldb_said, values

PANIC = "rust_panic"  # the function that Rust keeps for debuggers, and our breakpoint's name
_AFTER_AWAIT = "resume partial function"
_GENERICS = re.compile(r"(?<=\w)<[^<>]*>")
_DECORATION = re.compile(r"\b(?:static|specialized) ")
_SWIFT_NAME = re.compile(r"[(#]|\w\.\w")


def create(target: Any, location: str) -> Any:
    """Set a breakpoint at `file:line`, or on a function."""
    if found := re.fullmatch(r"(.+?):(\d{1,9})(?::\d+)?", location):
        return target.BreakpointCreateByLocation(found[1], int(found[2]))
    is_swift = _SWIFT_NAME.search(location) and "::" not in location and "[" not in location[:2]
    if is_swift and (names := _swift_symbols(target, location)):
        everywhere = lldb.SBFileSpecList()
        point = target.BreakpointCreateByNames(
            names, lldb.eFunctionNameTypeAuto, everywhere, everywhere
        )
        # An async function matches again at its end, and after each await. Its entry is enough.
        seen = set()
        for place in point:
            name = place.GetAddress().GetSymbol().GetName() or ""
            place.SetEnabled(_AFTER_AWAIT not in name and not (name in seen and " async " in name))
            seen.add(name)
        return point
    # Code that loads later can only be matched without labels, which takes in its overloads.
    found = re.fullmatch(r"([\w.]+)\((?:\w+:)*\)", _plain(location))
    if found and not target.FindFunctions(found[1]).GetSize():
        location = found[1]
    return target.BreakpointCreateByName(location)


def stop_at_panics(target: Any) -> None:
    """Break where a Rust program panics: it would otherwise unwind and exit, with no signal."""
    program = target.FindModule(target.GetExecutable())
    if program.FindSymbol("rust_eh_personality").IsValid():
        target.BreakpointCreateByName(PANIC, program.GetFileSpec().GetFilename()).AddName(PANIC)


def add(target: Any, location: str, condition: str | None) -> Json:
    point = create(target, location)
    if not point.IsValid():
        raise Refusal(
            "invalid_input", f"lldb cannot break at {location}.", "Pass file:line, or a function."
        )
    if condition:
        point.SetCondition(condition)
    return {**_breakpoint_row(point), "location": location}


def watch(frame: Any, variable: str, condition: str | None) -> Json:
    problem = lldb.SBError()
    point = values.find(frame, variable).Watch(True, False, True, problem)
    if problem.Fail() or not point.IsValid():
        raise Refusal(
            "unsupported",
            f"lldb could not watch {variable}: {lldb_said(problem.GetCString())}.",
            "Hardware watches about four values of up to 8 bytes. Watch one field, or remove one.",
        )
    if condition:
        point.SetCondition(condition)
    return {**_watchpoint_row(point), "variable": variable}


def remove(target: Any, point_id: str) -> None:
    found = re.fullmatch(r"(w?)(\d{1,9})", point_id)
    delete = target.DeleteWatchpoint if found and found[1] else target.BreakpointDelete
    if not found or not delete(int(found[2])):
        raise Refusal(
            "not_found", f"There is no breakpoint {point_id}.", "breakpoint action=list shows them."
        )


def rows(target: Any) -> list[Json]:
    return [
        *map(_breakpoint_row, target.breakpoint_iter()),
        *map(_watchpoint_row, target.watchpoint_iter()),
    ]


def _swift_symbols(target: Any, wanted: str) -> list[str]:
    """Find the mangled names of what a frame shows as `wanted`, which lldb cannot look up."""
    wanted = _plain(wanted)
    base = wanted.partition("(")[0].rpartition(".")[2]
    symbols = [each.GetSymbol() for each in target.FindFunctions(base)] if base else []
    # Closures, accessors and private functions are in no index, so the app's code is searched.
    folder = target.GetExecutable().GetDirectory()
    for module in target.module_iter():
        if f"{module.GetFileSpec().GetDirectory()}/".startswith(f"{folder}/"):
            symbols += [each for each in module if each.GetType() == lldb.eSymbolTypeCode]
    return sorted({each.GetMangledName() for each in symbols if _is_named(each, wanted)})


def _is_named(symbol: Any, wanted: str) -> bool:
    if not (symbol.GetMangledName() or "").lstrip("_").startswith("$s"):
        return False
    full, shown = _plain(symbol.GetName()), _plain(symbol.GetDisplayName())
    if _AFTER_AWAIT in full:
        return False
    module = full.partition(".")[0]
    is_method = " " not in shown and shown.endswith(f".{wanted}")
    return is_method or wanted in (shown, full, f"{module}.{shown}")


def _plain(name: str | None) -> str:
    """Drop what tools spell differently: generic parameters, and words such as `static`."""
    name, count = _DECORATION.sub("", name or ""), 1
    while count:
        name, count = _GENERICS.subn("", name)
    return name


def _breakpoint_row(point: Any) -> Json:
    row = _common_fields(point, "")
    places = [place for place in point if place.IsEnabled()] or list(point)
    row["places"] = len(places)
    if places:
        address = places[0].GetAddress()
        entry = address.GetLineEntry()
        row["symbol"] = address.GetSymbol().GetDisplayName()
        if entry.IsValid():
            row.update(file=entry.GetFileSpec().fullpath, line=entry.GetLine())
    return row


def _watchpoint_row(point: Any) -> Json:
    return {**_common_fields(point, "w"), "address": f"{point.GetWatchAddress():#x}"}


def _common_fields(point: Any, prefix: str) -> Json:
    return {
        "id": f"{prefix}{point.GetID()}",
        "condition": point.GetCondition(),
        "hits": point.GetHitCount(),
    }
