"""Reading a HAR file for replay, and writing one."""

import base64
import json
import re
from collections.abc import Sequence
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from ..core.documents import Json, dig
from ..core.errors import DebuggerError
from ..core.files import read_user_file
from ..core.text import decode_saved
from ..tools.mitmproxy.redaction import MessageRedactor
from .exchange import Exchange
from .models import HEADER_NAME

_MAX_BYTES = 200 * 2**20
# These describe how the recorded body travelled. A HAR holds it decoded.
_OF_TRANSPORT = {"content-length", "content-encoding", "transfer-encoding", "connection"}
_OF_TRANSPORT |= {"keep-alive", "alt-svc"}
_CHARSET = re.compile(r"""charset=["']?([\w.:-]+)""", re.IGNORECASE)
_HINT = "Export it again as HAR, or have requests path= write one."


class _MisfitError(Exception):
    """Part of an entry is not as the format says. The text starts with that part's name."""


def read_har(path: Path) -> list[Json]:
    """Return the recorded answers, in the form that the proxy takes."""

    def refused(problem: str) -> DebuggerError:
        return DebuggerError("invalid_input", f"{path} cannot be replayed: {problem}.", _HINT)

    try:
        document = json.loads(decode_saved(read_user_file(path, _MAX_BYTES)), strict=False)
    except json.JSONDecodeError as error:
        raise refused(f"line {error.lineno}, column {error.colno} is not JSON") from None
    except (RecursionError, ValueError):
        raise refused("it is nested too deeply, or has a number that is too long") from None
    entries = dig(document, "log", "entries")
    if not isinstance(entries, list):
        raise refused("it has no list at log.entries")
    answers: list[Json] = []
    for index, entry in enumerate(entries):
        try:
            answers += filter(None, [_answer(entry)])
        except _MisfitError as error:
            raise refused(f"log.entries[{index}].{error}") from None
    if not answers:
        raise refused("log.entries has no HTTP request")
    return answers


def _field(entry: Any, place: str, kind: type, default: Any = None) -> Any:
    value = dig(entry, *place.split("."))
    if value is None and default is not None:
        return default
    if kind is int and isinstance(value, str) and re.fullmatch(r"-?[0-9]{1,12}", value):
        return int(value)
    if kind is int and isinstance(value, float) and value.is_integer():
        return int(value)
    if not isinstance(value, kind):
        wanted = {str: "text", int: "a number", list: "a list"}[kind]
        raise _MisfitError(f"{place} is missing" if value is None else f"{place} is not {wanted}")
    return value


def _answer(entry: Any) -> Json | None:
    method, url = _field(entry, "request.method", str).upper(), _field(entry, "request.url", str)
    if method == "CONNECT" or not url.lower().startswith(("http://", "https://")):
        return None  # a tunnel, a data: URL, a WebSocket or a browser's own page
    try:
        urlsplit(url)
    except ValueError:
        raise _MisfitError("request.url is not a URL") from None
    sent = _field(entry, "request.postData.text", str, "")
    is_multipart = "multipart/" in _field(entry, "request.postData.mimeType", str, "")
    if is_multipart or dig(entry, "request", "postData", "encoding"):
        sent = ""  # a boundary differs each time, and binary bodies are not compared
    # A secret in the recording has expired or been redacted, so any value matches it.
    asked = {"method": method, "url": MessageRedactor().text(url)}
    asked["sent"] = MessageRedactor().body(sent)
    status = _field(entry, "response.status", int, 0)
    if status > 999:
        raise _MisfitError("response.status is not an HTTP status")
    if status < 200:
        return asked | {"drop": True, "error": "it got no answer when it was recorded"}
    headers = _headers(entry)
    body = _body(entry, next((v for name, v in headers if name.lower() == "content-type"), ""))
    size = dig(entry, "response", "content", "size")
    has_body = isinstance(size, int) and size > 0 and method != "HEAD" and not 300 <= status < 400
    if has_body and not body:
        return asked | {"drop": True, "error": "the HAR lacks its body", "is_miss": True}
    # A browser saves what its cache held. The app has no such cache.
    status = 200 if status == 304 and body else status
    return asked | {"status": status, "headers": headers, "body": base64.b64encode(body).decode()}


def _headers(entry: Any) -> list[tuple[str, str]]:
    headers = []
    for index, header in enumerate(_field(entry, "response.headers", list, [])):
        name, value = dig(header, "name"), dig(header, "value")
        if not isinstance(name, str) or isinstance(value, dict | list):
            raise _MisfitError(f"response.headers[{index}] is not a name and a value")
        if HEADER_NAME.fullmatch(name) and name.lower() not in _OF_TRANSPORT:
            # Firefox joins repeated headers with newlines.
            headers += [(name, line) for line in str("" if value is None else value).splitlines()]
    kind = _field(entry, "response.content.mimeType", str, "")
    if kind.isprintable() and kind and all(name.lower() != "content-type" for name, _ in headers):
        headers.append(("Content-Type", kind))
    return headers


def _body(entry: Any, kind: str) -> bytes:
    text: str = _field(entry, "response.content.text", str, "")
    if dig(entry, "response", "content", "encoding") == "base64":
        try:
            return base64.b64decode("".join(text.split()) + "==", validate=False)
        except ValueError:
            raise _MisfitError("response.content.text is not base64") from None
    charset = _CHARSET.search(kind)
    try:
        return text.encode(charset[1] if charset else "utf-8")
    except (LookupError, ValueError):
        return text.encode(errors="replace")


def har_of(exchanges: Sequence[Exchange]) -> Json:
    creator = {"name": "device-debugger", "version": version(__name__.partition(".")[0])}
    return {"log": {"version": "1.2", "creator": creator, "entries": list(map(_entry, exchanges))}}


def _entry(exchange: Exchange) -> Json:
    query = parse_qsl((exchange.url or "").partition("?")[2], keep_blank_values=True)
    request = _message(exchange.request_headers, exchange.request_body)
    request |= {"method": exchange.method, "url": exchange.url, "queryString": _named(query)}
    if exchange.request_body:
        request["postData"] = {"text": ""} | _content(
            exchange.request_headers, exchange.request_body
        )
    response = _message(exchange.response_headers, exchange.response_body)
    is_whole = exchange.duration_ms is not None and not exchange.error
    response |= {
        "status": (exchange.status or 0) if is_whole else 0,
        "statusText": "",
        "redirectURL": _header(exchange.response_headers, "location"),
        "content": {"size": (exchange.response_body or {}).get("size", 0)}
        | _content(exchange.response_headers, exchange.response_body),
    }
    took = exchange.duration_ms or 0
    own = {"_stubbed": bool(exchange.stubbed), "_error": exchange.error}
    return {
        "startedDateTime": datetime.fromtimestamp(exchange.started, UTC).isoformat(),
        "time": took,
        "request": request,
        "response": response,
        "cache": {},
        "timings": {"send": 0, "wait": took, "receive": 0},
    } | {name: value for name, value in own.items() if value}


def _message(headers: Sequence[Sequence[str]], body: Json | None) -> Json:
    sizes = {"headersSize": -1, "bodySize": (body or {}).get("size", 0)}
    return {"httpVersion": "", "cookies": [], "headers": _named(headers), **sizes}


def _content(headers: Sequence[Sequence[str]], body: Json | None) -> Json:
    """Describe a body. One that was not kept whole is left out, so that no half is replayed."""
    body = body or {"text": ""}
    kept = {"comment": body["note"]} if "note" in body else {"text": body["text"]}
    return {"mimeType": _header(headers, "content-type"), **kept}


def _header(headers: Sequence[Sequence[str]], wanted: str) -> str:
    return next((value for name, value in headers if name.lower() == wanted), "")


def _named(pairs: Sequence[Sequence[str]]) -> list[Json]:
    return [{"name": name, "value": value} for name, value in pairs]
