"""The JSON of an .ips file: a crash, or a jetsam event. Any key may be missing or mistyped."""

from typing import Any

from ...core.documents import Json
from .model import (
    CrashReport,
    Image,
    StackFrame,
    parse_time,
    plain_uuid,
    points_at_stack_guard,
    real_place,
    simulator_id_in,
)

_SIMULATOR_PLATFORMS = (7, 8, 9, 12)  # iOS, tvOS, watchOS and visionOS, as Mach-O numbers them


def parse_crash(header: Json, body: Json) -> CrashReport | None:
    exception, termination = _object(body.get("exception")), _object(body.get("termination"))
    threads = _objects(body.get("threads"))
    if not (_text(exception.get("type")) or _text(termination.get("namespace"))):
        return None
    images = [_image(entry) for entry in _objects(body.get("usedImages"))]
    crashed = _number(body.get("faultingThread"))
    if crashed is None:
        crashed = next((n for n, thread in enumerate(threads) if thread.get("triggered")), None)
    thread = threads[crashed] if crashed is not None and 0 <= crashed < len(threads) else {}
    messages = _messages(body)
    path = _text(body.get("procPath"))
    simulator_id = simulator_id_in(path, _text(body.get("coalitionName")), *messages)
    details = [termination.get(key) for key in ("indicator", "reasons", "details")]
    non_fatal = (body.get("isSimulated"), body.get("isNonFatal"), header.get("is_simulated"))
    regions = _first(body.get("vmRegionInfo"), body.get("vmregioninfo")) or ""
    return CrashReport(
        process=_first(body.get("procName"), header.get("name"), header.get("app_name")) or "?",
        pid=_number(body.get("pid")),
        path=path,
        bundle_id=_first(
            _object(body.get("bundleInfo")).get("CFBundleIdentifier"), header.get("bundleID")
        ),
        os_version=_first(header.get("os_version"), _object(body.get("osVersion")).get("train")),
        time=parse_time(_first(body.get("captureTime"), header.get("timestamp"))),
        is_simulator=bool(simulator_id) or _number(header.get("platform")) in _SIMULATOR_PLATFORMS,
        simulator_id=simulator_id,
        is_fatal=not any(map(_number, non_fatal)),
        exception_type=_text(exception.get("type")),
        signal=_text(exception.get("signal")),
        subtype="; ".join(_texts([exception.get("subtype"), exception.get("message")])) or None,
        namespace=_text(termination.get("namespace")),
        code=_number(termination.get("code")),
        termination="; ".join(text for part in details for text in _texts(part)) or None,
        messages=messages,
        crashed_thread=crashed,
        thread_name=_first(thread.get("name"), thread.get("queue")),
        frames=_frames(thread.get("frames"), images),
        exception_frames=_frames(body.get("lastExceptionBacktrace"), images),
        hit_stack_guard=points_at_stack_guard(regions.split("\n")),
    )


def parse_jetsam(header: Json, body: Json) -> list[CrashReport]:
    """One report for each process that was ended, the likeliest app first."""
    page_size = _number(_object(body.get("memoryStatus")).get("pageSize"))
    page_size = page_size or _number(body.get("pageSize"))
    victims = [entry for entry in _objects(body.get("processes")) if _text(entry.get("reason"))]
    victims.sort(
        key=lambda entry: (
            "frontmost" not in _texts(entry.get("states")),
            "idle" in entry["reason"],
            -(_number(entry.get("rpages")) or 0),
        )
    )
    reports = []
    for entry in victims:
        pages = _number(entry.get("rpages"))
        held = f", holding {pages * page_size // 2**20} MB" if pages and page_size else ""
        reports.append(
            CrashReport(
                process=_text(entry.get("name")) or "?",
                pid=_number(entry.get("pid")),
                os_version=_first(header.get("os_version"), body.get("build")),
                time=parse_time(_first(body.get("date"), header.get("timestamp"))),
                namespace="JETSAM",
                termination=entry["reason"] + held,
            )
        )
    return reports


def _messages(body: Json) -> list[str]:
    said = [text for texts in _object(body.get("asi")).values() for text in _texts(texts)]
    thrown = _object(body.get("exceptionReason"))
    if name := _text(thrown.get("name")):
        reason = _text(thrown.get("composed_message")) or ""
        said.insert(0, f"uncaught exception '{name}', reason: '{reason}'")
    return said


def _image(entry: Json) -> Image | None:
    path = _text(entry.get("path"))
    name = _text(entry.get("name")) or (path and path.rpartition("/")[2])
    base = _number(entry.get("base")) or 0
    return Image(name, path, plain_uuid(_text(entry.get("uuid"))), base) if name else None


def _frames(entries: Any, images: list[Image | None]) -> list[StackFrame]:
    frames = []
    for index, entry in enumerate(_objects(entries)):
        position = _number(entry.get("imageIndex"))
        image = images[position] if position is not None and 0 <= position < len(images) else None
        file, line = real_place(_text(entry.get("sourceFile")), _number(entry.get("sourceLine")))
        symbol, offset = _text(entry.get("symbol")), _number(entry.get("imageOffset"))
        frames.append(StackFrame(index, image, symbol, file, line, offset))
    return frames


def _object(value: Any) -> Json:
    return value if isinstance(value, dict) else {}


def _objects(value: Any) -> list[Json]:
    return [_object(item) for item in value] if isinstance(value, list) else []


def _text(value: Any) -> str | None:
    return value.strip() or None if isinstance(value, str) else None


def _texts(value: Any) -> list[str]:
    return list(filter(None, map(_text, value if isinstance(value, list) else [value])))


def _first(*values: Any) -> str | None:
    return next(filter(None, map(_text, values)), None)


def _number(value: Any) -> int | None:
    try:
        number = int(value, 0) if isinstance(value, str) else int(value)
    except (TypeError, ValueError, OverflowError):
        return None
    return number if abs(number) < 2**64 else None
