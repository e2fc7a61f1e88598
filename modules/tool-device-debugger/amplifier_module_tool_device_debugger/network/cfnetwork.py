"""Reading requests from the lines that CFNetwork logs. They have no method and no URL."""

import re
from collections.abc import Iterable

from ..core.log.reader import Line
from .exchange import Exchange

CUE = r"Task <[0-9A-F-]{36}>\.<\d+> (?:summary for task|finished with error|HTTP load failed)"
_TASK = re.compile(r"(?:^|[\]:] )Task (<[0-9A-F-]{36}>\.<\d{1,12}>) (.*)")
_SUMMARY = re.compile(r"summary for task (success|failure) \{")
_ERROR = re.compile(
    r"(?:finished with error (?:\[|- code: )|HTTP load failed.{0,60}?\(error code: )(-?\d{1,9})"
)
_CANCELLED = -999
_UNTRUSTED = "the server's certificate is not trusted"
_MEANINGS = {
    _CANCELLED: "it was cancelled",
    -1000: "the URL is malformed",
    -1001: "it timed out",
    -1002: "the URL's scheme is not supported",
    -1003: "the host was not found",
    -1004: "the server could not be reached",
    -1005: "the connection was lost",
    -1007: "it was redirected too often",
    -1009: "the device is offline",
    -1022: "App Transport Security blocked it",
    -1200: "the TLS handshake failed",
    -1201: "the server's certificate is out of date",
    -1202: _UNTRUSTED,
    -1203: _UNTRUSTED,
}


def exchanges_in(lines: Iterable[Line]) -> list[Exchange]:
    """Join each task's lines into one request, whose id is the number of its first line."""
    found: list[Exchange] = []
    tasks: dict[str, Exchange] = {}
    for line in lines:
        task = _TASK.search(line.text)
        if not task:
            continue
        summary, error = _SUMMARY.match(task[2]), _ERROR.match(task[2])
        if not (summary or error):
            continue
        exchange = tasks.get(task[1])
        # A task that is redirected or tried again has a summary for each attempt.
        if exchange is None or (summary and exchange.duration_ms is not None):
            exchange = tasks[task[1]] = Exchange(line.number, line.time, log_line=line.number)
            found.append(exchange)
        if error:
            code = int(error[1])
            exchange.error = f"{_MEANINGS.get(code, 'error')} ({code})"
            exchange.is_cancelled = code == _CANCELLED
        elif summary:
            numbers = dict(re.findall(r"(\w+)=(\d{1,12})\b", task[2]))
            exchange.status = int(numbers.get("response_status", 0)) or None
            if "transaction_duration_ms" in numbers:
                exchange.duration_ms = int(numbers["transaction_duration_ms"])
            if summary[1] == "failure":
                exchange.error = exchange.error or "no reason was logged"
    return found
