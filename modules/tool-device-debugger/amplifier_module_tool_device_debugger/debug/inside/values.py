"""Variables as short text. Nothing here runs code in the process."""

from __future__ import annotations

from typing import Any

import lldb

from . import Refusal

_TEXT_CHARS = 120
_CHILDREN_PER_LEVEL = 12
_VALUES_PER_VARIABLE = 60
_MAX_NESTING = 3


def declarations(frame: Any, depth: int, limit: int) -> tuple[list[str], int]:
    """Describe the frame's arguments and locals, and count those left out."""
    found = list(frame.GetVariables(True, True, False, True, lldb.eDynamicDontRunTarget))
    return [declaration(value, depth) for value in found[:limit]], max(0, len(found) - limit)


def arguments(frame: Any) -> str:
    found = list(frame.GetVariables(True, False, False, True, lldb.eNoDynamicValues))
    shown = [f"{_name(value)}={_cut(_Printer(0).text(value, 0), 40)}" for value in found[:6]]
    return ", ".join(shown + ["..."] * (len(found) > len(shown)))


def find(frame: Any, path: str) -> Any:
    """Find a variable, or a part of one such as `order->items[2].name`."""
    value = frame.GetValueForVariablePath(path, lldb.eDynamicDontRunTarget)
    if not value.IsValid():
        value = _global(frame.GetThread().GetProcess().GetTarget(), path)
    if value.IsValid():
        return value
    names = [each.GetName() for each in frame.GetVariables(True, True, False, True)]
    raise Refusal(
        "not_found",
        f"There is no {_cut(path, 80)} in frame {frame.GetFrameID()}.",
        f"Its variables are: {', '.join(filter(None, names[:20]))}. Or pass another frame."
        if names
        else "It has no variables that lldb knows of. Pass another frame, or build with -g.",
    )


def declaration(value: Any, depth: int, name: str | None = None, width: int = 1) -> str:
    """Write `(type) name = value`, following `depth` pointers. `width` scales the limits."""
    text = _Printer(_VALUES_PER_VARIABLE * width, width).text(value, depth)
    return f"({_cut(value.GetDisplayTypeName() or '?', 60)}) {name or _name(value)} = {text}"


class _Printer:
    """Writes a value within a budget, because it can be a graph of any size, or garbage."""

    def __init__(self, budget: int, width: int = 1) -> None:
        self._budget = budget
        self._width = width

    def text(self, value: Any, depth: int, nesting: int = 0) -> str:
        self._budget -= 1
        if value.GetError().Fail():
            problem = value.GetError().GetCString() or ""
            is_gone = "optimized" in problem or "not available" in problem
            return "<optimized out>" if is_gone else "<unreadable>"
        kind = value.GetType().GetCanonicalType()
        summary = _cut(value.GetSummary() or "", _TEXT_CHARS * self._width)
        if summary.startswith("error: "):  # a formatter's failure, not the value
            return "<unreadable>"
        if kind.IsPointerType() or kind.IsReferenceType():
            return self._pointer(value, summary, depth)
        plain = value.GetValue()
        if summary or (plain and not value.MightHaveChildren()):
            is_container = value.IsSynthetic() and not summary.endswith('"')
            inner = self._children(value, depth, nesting) if is_container else ""
            return " ".join(filter(None, [plain, summary, inner]))
        if plain and not depth:  # a Swift object: a reference that is not a pointer type
            return str(plain)
        inner = self._children(value, depth - bool(plain), nesting)
        return " ".join(filter(None, [plain, inner])) or "{}"

    def _pointer(self, value: Any, summary: str, depth: int) -> str:
        address = value.GetValueAsUnsigned()
        if not address:
            return "NULL"
        problem = lldb.SBError()
        value.GetProcess().ReadMemory(address, 1, problem)
        if problem.Fail() and not summary.strip('"'):
            return f"{address:#x} <unreadable>"
        if summary or not depth:
            return f"{address:#x} {summary}".rstrip()
        pointee = value.Dereference()
        if pointee.GetError().Fail():  # void, or a type with no definition here
            return f"{address:#x}"
        return f"{address:#x} -> {self.text(pointee, depth - 1)}"

    def _children(self, value: Any, depth: int, nesting: int) -> str:
        most = _CHILDREN_PER_LEVEL * self._width
        count = value.GetNumChildren(most + 1)
        parts = []
        for index in range(min(count, most) if nesting < _MAX_NESTING else 0):
            if self._budget <= 0:
                break
            child = value.GetChildAtIndex(index)
            name, text = child.GetName() or "[", self.text(child, depth, nesting + 1)
            parts.append(text if name.startswith("[") else f"{name}={text}")
        return "{" + ", ".join(parts + ["..."] * (count > len(parts))) + "}" if count else ""


def _name(value: Any) -> str:
    return str(value.GetName() or "_")


def _cut(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[:limit] + "..."


def _global(target: Any, path: str) -> Any:
    end = next((at for at, char in enumerate(path) if char in ".[-"), len(path))
    value = target.FindFirstGlobalVariable(path[:end])
    return value.GetValueForExpressionPath(path[end:]) if path[end:] else value
