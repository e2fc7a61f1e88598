"""`requests`: listing a capture's requests, showing one whole, and writing a HAR."""

import json
from collections.abc import Sequence
from pathlib import Path

from ..capture.lookup import require_capture
from ..capture.window import Window
from ..core.call import Call
from ..core.documents import Json, dig
from ..core.errors import DebuggerError
from ..core.files import write_atomically
from ..core.models import reply_size
from ..core.patterns import optional_pattern
from ..core.store import save_details
from ..core.text import clean, counted, cut, decode_saved, one_line
from .exchange import Exchange, Redact
from .har import har_of
from .models import RequestRow, Requests, RequestsReply
from .traffic import USE_NETWORK, Traffic, traffic_of

_URL_CHARS = 300
_OTHER_FIELDS_BYTES = 400


def list_requests(call: Call, request: Requests) -> RequestsReply:
    capture = require_capture(call, request.capture, request.target)
    window = Window.from_launch(capture).extended(call.scope, is_final=False)
    traffic = traffic_of(window, with_parts=bool(request.id or request.path))
    traffic.refresh(window, call.scope)
    redact, pattern = capture.redact, optional_pattern(request.grep, "grep")
    chosen = [
        each
        for each in ([_named(traffic, request.id)] if request.id else traffic.exchanges)
        if each.id > (request.since or 0)
        if not pattern or pattern.matches(f"{each.method or ''} {each.url or ''} {each.outcome}")
    ]
    reply = RequestsReply(summary="", capture=capture.id, warnings=traffic.warnings)
    if traffic.gap:
        reply.warnings.append(f"Some may be missing: {traffic.gap}. {traffic.remedy or ''}".strip())
    stubbed = sum(bool(each.stubbed) for each in chosen)
    tally = counted(len(chosen), "request") + (f" ({stubbed} stubbed)" if stubbed else "")
    if request.path:
        reply.path = str(_write_har(call.project.path(request.path), traffic, chosen))
        reply.summary = f"Wrote {tally} to {call.project.relative(reply.path)}, without secrets."
    elif request.id and chosen:
        _show_whole(call, reply, chosen[0], redact)
    else:
        room = call.max_bytes - _OTHER_FIELDS_BYTES - reply_size(reply.warnings)
        for each in chosen[: request.limit]:
            row = _row(each, redact, _URL_CHARS)
            room -= reply_size(row.model_dump(exclude_defaults=True)) + 2
            if room < 0 and reply.requests:
                break
            reply.requests.append(row)
        reply.more = len(reply.requests) < len(chosen) or None
        reply.cursor = reply.requests[-1].id if reply.requests else request.since or 0
        shown = f"; the first {len(reply.requests)} are shown" if reply.more else ""
        source = ", from the log, which has no URLs" if chosen and not traffic.has_urls else ""
        reply.summary = f"{tally}{source}{shown}."
    return reply


def _named(traffic: Traffic, name: str) -> Exchange:
    for each in traffic.exchanges:
        if str(each.id) == name.removeprefix("#"):
            return each
    raise DebuggerError(
        "not_found",
        f"Capture {traffic.window.capture.id} has no request {one_line(name, 40)}.",
        "Leave out id to list them.",
    )


def _row(exchange: Exchange, redact: Redact, url_chars: int) -> RequestRow:
    return RequestRow(
        id=exchange.id,
        method=exchange.method and one_line(exchange.method, 20),
        url=exchange.url and one_line(redact(exchange.url), url_chars),
        status=exchange.status,
        duration_ms=exchange.duration_ms,
        stubbed=bool(exchange.stubbed) or None,
        error=exchange.error and one_line(redact(exchange.error)),
    )


def _show_whole(call: Call, reply: RequestsReply, exchange: Exchange, redact: Redact) -> None:
    def headers(pairs: Sequence[Sequence[str]]) -> list[str]:
        return [one_line(redact(f"{name}: {value}"), _URL_CHARS) for name, value in pairs]

    def text(body: Json | None) -> str:
        note = f"[{body['note']}]" if body and "note" in body else ""
        return clean(redact("\n".join(filter(None, (note, (body or {}).get("text"))))))

    row = _row(exchange, redact, call.max_bytes // 4)
    reply.request_headers = headers(exchange.request_headers)
    reply.response_headers = headers(exchange.response_headers)
    sent, received = text(exchange.request_body), text(exchange.response_body)
    room = max(100, call.max_bytes // 4)
    reply.request_body, reply.response_body = cut(sent, room), cut(received, room)
    if max(len(sent), len(received)) > room:
        whole = f"Request body:\n{sent}\n\nResponse body:\n{received}\n"
        reply.details = save_details(call.store, whole)
    reply.requests, reply.summary = [row], f"#{exchange.id} {exchange.describe(redact)}."


def _write_har(path: Path, traffic: Traffic, exchanges: Sequence[Exchange]) -> Path:
    if not traffic.has_urls:
        message = "A HAR needs URLs, and this app was launched without network."
        raise DebuggerError("unsupported", message, USE_NETWORK)
    if path.exists() and not _is_har(path):
        message = f"{path} is there already, and is not a HAR."
        raise DebuggerError("invalid_input", message, "Name another file, such as api.har.")
    if not exchanges:
        message = "There is no request to write."
        raise DebuggerError("not_found", message, "Leave out path to see what was recorded.")
    path.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(path, json.dumps(har_of(exchanges), indent=1).encode() + b"\n")
    return path


def _is_har(path: Path) -> bool:
    try:
        text = decode_saved(path.read_bytes()) if path.is_file() else "?"
        return not text or dig(json.loads(text), "log", "entries") is not None
    except (ValueError, RecursionError):
        return False
