"""mitmproxy with our addon, which reports each request as it goes and writes none to disk.

A report is a JSON line on stdout. Those with the same `id` add up to one request.
"""

import asyncio
import base64
import contextlib
import itertools
import json
import logging
import os
import ssl
import sys
import threading
import time
from pathlib import Path
from typing import Any

import certifi
from mitmproxy import ctx, http, options
from mitmproxy.tools.dump import DumpMaster

from .answers import Answer, Answers
from .bodies import MAX_BODY_BYTES, Tee, body_of
from .http1 import mend_http1

_FLUSH_S = 0.02
_MARKS = ("stubbed", "stub", "is_miss")
_NO_BODY = (204, 304)


class Reporter:
    """The addon. mitmproxy calls its public methods by name."""

    def __init__(self, plan: dict[str, Any]) -> None:
        self._answers = Answers(plan)
        self._ids = itertools.count(1)
        self._waiting: list[str] = []

    def say(self, **fields: Any) -> None:
        if not self._waiting:
            asyncio.get_running_loop().call_later(_FLUSH_S, self._flush)
        self._waiting.append(json.dumps(fields) + "\n")

    def confirm(self, token: int) -> None:
        """Tell the supervisor that it has been sent everything up to now."""
        self.say(synced=token)
        self._flush()

    def _flush(self) -> None:
        waiting, self._waiting = self._waiting, []
        sys.stdout.write("".join(waiting))
        sys.stdout.flush()

    def running(self) -> None:
        addresses = ctx.master.addons.get("proxyserver").listen_addrs()
        self.say(port=addresses[0][1] if addresses else 0)

    def requestheaders(self, flow: Any) -> None:
        request = flow.request
        flow.metadata.update(id=next(self._ids), began=time.monotonic())
        method, url = request.method.upper(), request.pretty_url
        flow.metadata["is_forwarded"] = is_forwarded = self._answers.forwards(method, url)
        length = request.headers.get("content-length", "")
        is_chunked = "transfer-encoding" in request.headers
        is_open = is_chunked or (not length and request.is_http2 and method == "POST")
        is_large = length.isdecimal() and int(length) > MAX_BODY_BYTES
        if is_forwarded and (is_open or is_large):
            request.stream = Tee()
        self._tell(
            flow,
            started=time.time(),
            method=method,
            url=url,
            request_headers=_headers(request),
            is_sending=is_open or length not in ("", "0"),
        )

    async def request(self, flow: Any) -> None:
        request = flow.request
        body = body_of(request)
        if body or request.stream or "transfer-encoding" in request.headers:
            self._tell(flow, request_body=body, is_sending=False)
        if flow.metadata["is_forwarded"]:
            return
        text = (body or {}).get("text", "")
        try:
            answer = self._answers.choose(request.method.upper(), request.pretty_url, text)
            self._tell(flow, **{k: answer[k] for k in _MARKS if k in answer})
            await asyncio.sleep(answer.get("delay_s") or 0)
            if answer.get("drop"):
                flow.metadata["error"] = answer.get("error") or "the connection was dropped"
            else:
                flow.response = _response(answer, request.method)
        finally:  # mitmproxy would forward a request whose hook had failed
            if not flow.response and flow.killable:
                flow.kill()

    def responseheaders(self, flow: Any) -> None:
        response = flow.response
        if flow.metadata["is_forwarded"] and response.status_code != 101:
            response.stream = Tee()
        self._tell(flow, status=response.status_code, response_headers=_headers(response))

    def response(self, flow: Any) -> None:
        self._finish(flow)

    def error(self, flow: Any) -> None:
        if "id" not in flow.metadata:
            return
        if flow.metadata.get("error") or flow.client_conn.connected:
            self._finish(flow, error=flow.metadata.get("error") or flow.error.msg)
        else:
            self._finish(flow, error="the app gave up waiting", is_cancelled=True)
        if flow.killable:  # or the app would get a 502 that no server sent
            flow.kill()

    def websocket_message(self, flow: Any) -> None:
        del flow.websocket.messages[:-1]  # mitmproxy would keep them all

    def tls_failed_client(self, data: Any) -> None:
        address = data.context.server.address
        self.say(refused=data.conn.sni or (address[0] if address else "a server"))

    def _finish(self, flow: Any, **fields: Any) -> None:
        duration_ms = round((time.monotonic() - flow.metadata["began"]) * 1000)
        body = flow.response and body_of(flow.response)
        self._tell(flow, duration_ms=duration_ms, response_body=body, **fields)

    def _tell(self, flow: Any, **fields: Any) -> None:
        self.say(id=flow.metadata["id"], **fields)


def _headers(message: Any) -> list[list[str]]:
    return [[part.decode(errors="replace") for part in pair] for pair in message.headers.fields]


def _response(answer: Answer, method: str) -> Any:
    headers = [(name.encode(), value.encode()) for name, value in answer["headers"]]
    response = http.Response.make(answer["status"], base64.b64decode(answer["body"]), headers)
    if method == "HEAD" or answer["status"] in _NO_BODY:
        response.raw_content = b""
    if answer["status"] in _NO_BODY:
        del response.headers["content-length"]
    return response


def _write_trusted(plan: dict[str, Any]) -> None:
    """Gather the authorities that the app would have trusted, for us to trust in its place."""
    texts = [Path(certifi.where()).read_bytes()]
    for file in filter(None, (ssl.get_default_verify_paths().cafile, *plan["trusted"])):
        with contextlib.suppress(OSError):  # one damaged file would spoil the whole bundle
            ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(file)
            texts.append(Path(file).read_bytes())
    Path(plan["bundle"]).write_bytes(b"\n".join(texts))


def _follow_stdin(loop: asyncio.AbstractEventLoop, reporter: Reporter) -> None:
    for line in sys.stdin:
        loop.call_soon_threadsafe(reporter.confirm, int(line))
    os._exit(0)


async def _serve(plan: dict[str, Any]) -> None:
    master = DumpMaster(options.Options(confdir=plan["confdir"]), None, False, False)
    reporter = Reporter(plan)
    master.addons.add(reporter)
    master.options.update(
        mode=[plan["mode"]],
        listen_host="127.0.0.1",
        listen_port=0,
        # Or a stub for a host that cannot be reached would fail before any hook.
        connection_strategy="lazy",
        upstream_cert=False,
        ssl_verify_upstream_trusted_ca=plan["bundle"],
        rawtcp=not (plan["offline"] or plan["replay"] is not None),
        http3=False,
        onboarding=False,
    )
    loop = asyncio.get_running_loop()
    threading.Thread(target=_follow_stdin, args=(loop, reporter), daemon=True).start()
    await master.run()


class _ErrorReporter(logging.Handler):
    """Reports mitmproxy's own errors, since a request may have been lost with one."""

    def emit(self, record: logging.LogRecord) -> None:
        os.write(2, (json.dumps({"trouble": record.getMessage()[:300]}) + "\n").encode())


def main() -> None:
    plan = json.loads(sys.stdin.readline())
    logging.getLogger().addHandler(_ErrorReporter(logging.ERROR))
    _write_trusted(plan)
    mend_http1()
    asyncio.run(_serve(plan))
