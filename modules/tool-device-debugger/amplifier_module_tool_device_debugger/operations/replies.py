"""Shaping a reply: dropping empty fields, and saving to disk what does not fit."""

import contextlib
import copy
import json
import textwrap
from collections.abc import Iterator
from typing import Any

from pydantic_core import to_jsonable_python

from ..core.documents import Json
from ..core.errors import DebuggerError
from ..core.models import Reply, reply_size
from ..core.store import Store, save_details
from ..core.text import clean

_KEPT = ("ok", "summary", "error", "verdict", "proof", "details", "left_out")
_SHORT_TEXT_BYTES = 62
_SWIFT_CRASH_BYTES = 1400


def success_or_failure(reply: Reply) -> Json:
    return _tidy({"ok": reply.error is None, **reply.model_dump(mode="json", by_alias=True)})


def failure(error: DebuggerError) -> Json:
    message, hint = clean(error.message), clean(error.hint)
    evidence = {key: value for key, value in error.evidence.items() if key not in _KEPT[:3]}
    return _tidy(
        {
            "ok": False,
            "summary": message,
            "error": {"code": error.code, "message": message, "hint": hint},
            **to_jsonable_python(evidence, fallback=str),
        }
    )


def _tidy(fields: Json) -> Json:
    # An echoed expectation is the caller's own JSON, where an empty value has a meaning.
    tidied = {key: item if key == "expect" else _tidy_within(item) for key, item in fields.items()}
    return {
        key: item
        for key, item in tidied.items()
        if item not in (None, "", [], {}) or (item == [] and key in ("ran", "not_run"))  # a finding
    }


def _tidy_within(value: Any) -> Any:
    if isinstance(value, list):
        return [_tidy_within(item) for item in value]
    return _tidy(value) if isinstance(value, dict) else value


def without_repeats(reply: Json) -> Json:
    """Shorten a verdict on a Swift crash, whose message and line several of its fields repeat.

    A reply that is large for other reasons, such as its steps, is left whole.
    """
    kinds = [issue.get("kind") for issue in reply.get("issues", [])]
    if "swift_runtime" not in kinds or not ("verdict" in reply and "crash" in reply):
        return reply
    shorter = copy.deepcopy(reply)
    for _ in _shortenings(shorter):
        if reply_size(tidied := _tidy(shorter)) <= _SWIFT_CRASH_BYTES:
            return tidied
    return reply


def _shortenings(reply: Json) -> Iterator[None]:
    """Take out one thing at a time, the least useful first. `crashes` and `logs` have them all."""
    crash = reply["crash"]
    yield
    while reply.get("lines"):
        reply["lines"], reply["more"] = reply["lines"][1:], True
        yield
    told = {issue.get("log_line") for issue in reply["issues"]}
    crash["last_lines"] = [row for row in crash.get("last_lines", []) if row[0] not in told]
    yield
    if source := crash.get("source"):
        crash["meaning"] = None
        yield
        source["lines"] = [row for row in source["lines"] if abs(row[0] - source["line"]) <= 1]
        yield
    crash["last_lines"] = []
    yield
    if (own := crash.get("first_app_frame")) is not None:
        crash["frames"] = [frame for frame in crash["frames"] if frame.get("index") == own]
        yield
    reply["app"] = {key: reply.get("app", {}).get(key) for key in ("id", "rebuilt")}
    yield
    if source:
        source["lines"] = [row for row in source["lines"] if row[0] == source["line"]]
        yield
    for issue in reply["issues"]:
        issue["message"] = textwrap.shorten(issue["message"], _SHORT_TEXT_BYTES, placeholder="...")
    yield
    if error := reply.get("error"):  # the summary is the same sentence, and stays whole
        error["message"] = error["message"].partition("; ")[0].removesuffix(".") + "."
        yield


def fitted(reply: Json, max_bytes: int, store: Store | None) -> Json:
    """Cut the largest parts until the reply fits, and say which, and where the whole is."""
    if reply_size(reply) <= max_bytes:
        return reply
    if store:
        with contextlib.suppress(OSError):
            reply["details"] = save_details(store, "\n".join(_as_lines(reply)))
    left_out = reply.setdefault("left_out", {})
    sizes: dict[str, int] = {}
    while (excess := reply_size(reply) - max_bytes) > 0:
        parts = [part for part in _parts(reply, "") if not part[0].startswith("left_out")]
        if not parts:
            return _bare(reply, max_bytes)
        path, holder, key = max(parts, key=lambda part: reply_size(part[1][part[2]]))
        value = holder[key]
        sizes.setdefault(path, len(value))
        # By half at the most, so that one part is not emptied to spare another as large.
        keep = min(len(value) - 1, int(len(value) * max(0.5, 1 - excess / reply_size(value))))
        holder[key] = value[: keep - 3] + "..." if isinstance(value, str) else value[:keep]
        unit = "characters" if isinstance(value, str) else "items"
        left_out[path] = f"{sizes[path] - keep} of {sizes[path]} {unit}"
    return reply


def _parts(node: Any, path: str) -> Iterator[tuple[str, Any, Any]]:
    """Yield what can be cut: long text, and lists of several items except [number, text] pairs."""
    for key, value in node.items() if isinstance(node, dict) else enumerate(node):
        name = f"{path}.{key}".lstrip(".") if isinstance(key, str) else path
        is_pair = isinstance(value, list) and len(value) == 2 and isinstance(value[0], int)
        is_long = isinstance(value, str) and reply_size(value) > _SHORT_TEXT_BYTES
        if (is_long and not name.endswith("path")) or (
            isinstance(value, list) and len(value) > 1 and not is_pair
        ):
            yield name, node, key
        elif isinstance(value, list | dict):
            yield from _parts(value, name)


def _bare(reply: Json, max_bytes: int) -> Json:
    """Drop whole fields, largest first, when nothing is left to shorten."""
    reply["left_out"] = {"fields": "several"}
    for key in sorted(reply.keys() - set(_KEPT), key=lambda key: -reply_size(reply[key])):
        if reply_size(reply) > max_bytes:
            del reply[key]
    return reply


def _as_lines(node: Any, path: str = "") -> Iterator[str]:
    """Yield the reply with one item to a line, so that `details` can page and grep it."""
    if isinstance(node, dict):
        for key, value in node.items():
            yield from _as_lines(value, f"{path}.{key}".lstrip("."))
    elif isinstance(node, list):
        yield from (f"{path}: {json.dumps(item, ensure_ascii=False)}" for item in node)
    else:
        yield from (f"{path}: {line}" for line in str(node).split("\n"))
