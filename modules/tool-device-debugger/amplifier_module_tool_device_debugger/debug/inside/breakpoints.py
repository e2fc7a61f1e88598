"""Breakpoints and watchpoints. A watchpoint's id starts with w, as lldb counts them apart."""

from __future__ import annotations

import re
from typing import Any

import lldb

from . import Json, Refusal, lldb_said, values


def create(target: Any, location: str) -> Any:
    """Set a breakpoint at `file:line`, or on a function."""
    if found := re.fullmatch(r"(.+?):(\d{1,9})(?::\d+)?", location):
        return target.BreakpointCreateByLocation(found[1], int(found[2]))
    return target.BreakpointCreateByName(location)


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


def _breakpoint_row(point: Any) -> Json:
    row = _common_fields(point, "")
    row["places"] = point.GetNumLocations()
    if row["places"]:
        address = point.GetLocationAtIndex(0).GetAddress()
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
