"""Mending two kinds of HTTP/1 answer on which the pinned mitmproxy leaves the app waiting."""

import re
from typing import Any

_INTERIM = re.compile(rb"HTTP/1\.[01] 1(?!01)\d\d")


def mend_http1() -> None:
    """Drop interim answers, which it takes for final ones, and trailers, on which it crashes."""
    import h11
    from mitmproxy.proxy.layers.http import _http1

    read_headers = _http1.Http1Client.read_headers

    def read_final_headers(client: Any, event: Any) -> Any:
        while _INTERIM.match(bytes(client.buf)) and client.buf.maybe_extract_lines():
            pass
        return read_headers(client, event)

    read_chunk = _http1.ChunkedReader.__call__

    def read_without_trailers(reader: Any, buffer: Any) -> Any:
        event = read_chunk(reader, buffer)
        return h11.EndOfMessage() if isinstance(event, h11.EndOfMessage) else event

    _http1.Http1Client.read_headers = read_final_headers
    _http1.ChunkedReader.__call__ = read_without_trailers
