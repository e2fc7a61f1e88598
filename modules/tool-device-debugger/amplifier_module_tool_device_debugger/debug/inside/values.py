"""Variables as short text. Nothing here runs code in the process."""

from __future__ import annotations

import json
import re
from typing import Any

import lldb

from . import Refusal, swift_async

_TEXT_CHARS = 120
_CHILDREN_PER_LEVEL = 12
_VALUES_PER_VARIABLE = 60
_MAX_NESTING = 3
_IS_SWIFT = getattr(lldb, "eTypeIsSwift", 1 << 23)  # a type flag that only Swift's lldb sets
_ENUMS = (lldb.eTypeClassUnion, lldb.eTypeClassEnumeration)
_GONE = ("optimized", "not available", "empty constant data")


def declarations(frame: Any, depth: int, limit: int) -> tuple[list[str], int]:
    """Describe the frame's arguments and locals, and count those left out."""
    found = _variables(frame, True, lldb.eDynamicDontRunTarget)
    return [declaration(value, depth) for value in found[:limit]], max(0, len(found) - limit)


def arguments(frame: Any) -> str:
    found = _variables(frame, False, lldb.eNoDynamicValues)
    for value in filter(_is_swift, found):  # a generic one is otherwise shown as an address
        value.SetPreferDynamicValue(lldb.eDynamicDontRunTarget)
    shown = [f"{_name(value)}={_cut(_Printer(0).text(value, 0), 40)}" for value in found[:6]]
    return ", ".join(shown + ["..."] * (len(found) > len(shown)))


def find(frame: Any, path: str) -> Any:
    """Find a variable, or a part of one such as `order->items[2].name`."""
    end = next((at for at, char in enumerate(path) if char in ".[-?!"), len(path))
    name, rest = path[:end], path[end:]
    if (start := _swift_variable(frame, name)) is not None:
        value = _swift_part(start, rest)  # lldb's own paths read past a nil, or an array's end
    elif not (value := frame.GetValueForVariablePath(path, lldb.eDynamicDontRunTarget)).IsValid():
        value = frame.GetThread().GetProcess().GetTarget().FindFirstGlobalVariable(name)
        if rest and _is_swift(value):
            value = _swift_part(value, rest)
        elif rest:
            value = value.GetValueForExpressionPath(rest)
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
    kind = value.GetDisplayTypeName() or "?"
    if _is_swift(value):  # lldb gives this one type to every function
        kind = re.sub(r"^\(?\(\) -> \(\)\)?(?=\??$)", "function", kind)
    return f"({_cut(kind, 60)}) {name or _name(value)} = {text}"


class _Printer:
    """Writes a value within a budget, because it can be a graph of any size, or garbage."""

    def __init__(self, budget: int, width: int = 1) -> None:
        self._budget = budget
        self._width = width

    def text(self, value: Any, depth: int, nesting: int = 0) -> str:
        self._budget -= 1
        if value.GetError().Fail():
            problem = value.GetError().GetCString() or ""
            is_gone = any(words in problem for words in _GONE)
            return "<optimized out>" if is_gone else "<unreadable>"
        kind = value.GetType().GetCanonicalType()
        summary = _cut(value.GetSummary() or "", _TEXT_CHARS * self._width)
        if summary.startswith("error: "):  # a formatter's failure, not the value
            return "<unreadable>"
        if _is_swift(value):  # its optionals and enums claim to be references
            return self._swift(value, summary, depth, nesting)
        if value.GetTypeName() == "&str" and not summary:  # Rust's, which no NUL ends
            start, count = (value.GetChildAtIndex(at).GetValueAsUnsigned() for at in (0, 1))
            return _cut(_quoted(_read(value, start, count)), _TEXT_CHARS * self._width)
        if kind.IsPointerType() or kind.IsReferenceType():
            return self._pointer(value, summary, depth)
        plain = value.GetValue()
        if summary or (plain and not value.MightHaveChildren()):
            is_container = value.IsSynthetic() and not summary.endswith('"')
            inner = self._children(value, depth, nesting) if is_container else ""
            return " ".join(filter(None, [plain, summary, inner]))
        if plain and not depth:  # a reference that is not a pointer type
            return str(plain)
        inner = self._children(value, depth - bool(plain), nesting)
        return " ".join(filter(None, [plain, inner])) or "{}"

    def _swift(self, value: Any, summary: str, depth: int, nesting: int) -> str:
        plain, kind = str(value.GetValue() or ""), value.GetType()
        if _is_optional(value):
            if (wrapped := _wrapped(value)) is None:
                return summary or "<unreadable>"
            self._budget += 1
            text = self.text(wrapped, depth, nesting)
            return "some(nil)" if text == "nil" else text
        if kind.IsFunctionType():  # lldb writes: address image`name at file:line
            return _cut(plain.partition("`")[2] or plain, _TEXT_CHARS * self._width)
        if kind.GetTypeClass() in _ENUMS and not summary:
            return self._case(value, plain, depth, nesting)
        if plain.startswith("0x") and value.MightHaveChildren():  # an object, or an unsafe pointer
            address = int(plain.split()[0], 16)
            if summary and not summary.startswith("0x"):
                return f"{address:#x} {summary}"
            inner = self._children(value, depth - 1, 0) if depth and address else ""
            return f"{address:#x} -> {inner}" if inner else f"{address:#x}"
        if summary:
            is_container = value.IsSynthetic() and value.GetChildAtIndex(0).GetName() == "[0]"
            return f"{summary} {self._children(value, depth, nesting)}" if is_container else summary
        if not (inner := plain or self._children(value, depth, nesting)):
            # A formatter with nothing to say has failed, as on a collection not yet initialised.
            inner = "<unreadable>" if value.IsSynthetic() else "{}"
        return f"({inner[1:-1]})" if _is_tuple(value) else inner

    def _case(self, value: Any, name: str, depth: int, nesting: int) -> str:
        """Write an enum's case and payload."""
        if not value.GetNumChildren(1):
            return name or "<unreadable>"
        first = value.GetChildAtIndex(0)
        if not name:  # of an enum with one case, lldb gives only the payload's own fields
            name = (value.GetDisplayTypeName() or "").rpartition(".")[2]
            if first.GetName() == "_guts":
                return f"{name}({_cut(_string_in(first), _TEXT_CHARS * self._width)})"
            if first.GetName() != "_value":
                return f"{name}({self._children(value, depth, nesting)[1:-1]})"
        if self._budget < 0 and first.MightHaveChildren() and not first.GetSummary():
            return f"{name}(...)"
        payload = self.text(first, depth, nesting)
        return name + payload if _is_tuple(first) else f"{name}({payload})"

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
            parts.append(self._child(child, depth, nesting))
        shown = [*filter(None, parts), *["..."] * (count > len(parts))]
        return "{" + ", ".join(shown) + "}" if count else ""

    def _child(self, child: Any, depth: int, nesting: int) -> str:
        name = child.GetName() or "["
        if name == "$defaultActor":  # the runtime's raw bytes, in every actor
            return ""
        if _is_superclass(child):  # its fields are the object's own
            return self._children(child, depth, nesting)[1:-1]
        if name.startswith("[") and (child.GetTypeName() or "").startswith("(key: "):
            pair = (self.text(child.GetChildAtIndex(at), depth, nesting + 1) for at in (0, 1))
            return ": ".join(pair)
        text = self.text(child, depth, nesting + 1)
        return text if name.startswith("[") or name.isdecimal() else f"{name}={text}"


def _variables(frame: Any, with_locals: bool, dynamic: int) -> list[Any]:
    found = list(frame.GetVariables(True, with_locals, False, True, dynamic))
    return swift_async.variables_of(frame, found)


def _is_swift(value: Any) -> bool:
    return bool(value.GetType().GetTypeFlags() & _IS_SWIFT)


def _is_optional(value: Any) -> bool:
    name = value.GetType().GetCanonicalType().GetName() or ""
    return name.startswith("Swift.Optional<") and name.endswith(">")


def _is_tuple(value: Any) -> bool:
    name = value.GetTypeName() or ""
    return name.startswith("(") and not value.GetValue() and not value.GetSummary()


def _is_superclass(child: Any) -> bool:
    is_class = _is_swift(child) and child.GetType().GetTypeClass() == lldb.eTypeClassClass
    return is_class and not child.GetValue() and "." in (child.GetName() or "")


def _wrapped(optional: Any) -> Any:
    """Return what an optional holds, or None."""
    raw = optional.GetNonSyntheticValue()
    if raw.GetValue() == "none" or not (wrapped := raw.GetChildAtIndex(0)).IsValid():
        return None
    if optional.GetSummary() == "nil" and not _is_optional(wrapped):  # a weak reference
        return None
    wrapped.SetPreferSyntheticValue(True)
    wrapped.SetPreferDynamicValue(lldb.eDynamicDontRunTarget)
    return wrapped


def _swift_variable(frame: Any, name: str) -> Any:
    """Return the Swift variable, or else the property of `self`, with this name, or None."""
    for variable, path in ((name, ""), ("self", f".{name}")):
        found = frame.FindVariable(variable, lldb.eDynamicDontRunTarget)
        if found.IsValid() and _is_swift(found):
            value = _swift_part(swift_async.variables_of(frame, [found])[0], path)
            return value if value.IsValid() else None
    return None


def _swift_part(value: Any, path: str) -> Any:
    """Follow a path such as `.owner?.pets[0]`, through optionals. Invalid if it leads nowhere."""
    if not re.fullmatch(r"(?:[?!]|\.\w+|\[\d{1,9}\])*", path):
        return lldb.SBValue()
    for name, index in re.findall(r"\.(\w+)|\[(\d+)\]", path):
        while _is_optional(value):
            if (value := _wrapped(value)) is None:
                return lldb.SBValue()
        if name:
            value = value.GetChildMemberWithName(name)
        elif (value := value.GetChildAtIndex(int(index))).GetName() != f"[{int(index)}]":
            return lldb.SBValue()
    return value


def _string_in(guts: Any) -> str:
    """Read a Swift string from its two words, whose layout is part of Swift's ABI."""
    words = guts.GetChildAtIndex(0)
    first, second = (words.GetChildAtIndex(at).GetValueAsUnsigned() for at in (0, 1))
    if second >> 61 & 1:  # a small string lies in the words themselves
        return _quoted((first | second << 64).to_bytes(16, "little")[: second >> 56 & 15])
    is_native = first >> 60 & 1  # then the text follows a header of 32 bytes
    return _quoted(_read(guts, (second & 2**60 - 1) + 32, first & 2**48 - 1) if is_native else None)


def _read(value: Any, start: int, count: int) -> Any:
    return value.GetProcess().ReadMemory(start, min(count, 4096), lldb.SBError()) if count else b""


def _quoted(data: bytes | None) -> str:
    if data is None:
        return "<unreadable>"
    return json.dumps(data.decode(errors="replace"), ensure_ascii=False)


def _name(value: Any) -> str:
    return str(value.GetName() or "_")


def _cut(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[:limit] + "..."
