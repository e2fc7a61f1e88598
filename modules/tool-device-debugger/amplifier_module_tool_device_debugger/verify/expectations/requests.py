"""Expectations of the app's HTTP requests."""

import functools
import json
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from pydantic import Field

from ...core.patterns import Pattern
from ...core.text import counted
from ...network.models import RequestMatch
from ..pattern_lint import nearest
from ..verdict import Check
from .base import Expectation

if TYPE_CHECKING:
    from ...network.exchange import Exchange
    from ...network.traffic import Traffic
    from ..evidence import Observation

_SHOWN = 3
_NEAREST_REACH = 500
_SECRETS = "Secrets are redacted before any check. Add method, or a url that is only a path."
_GROUP = re.compile(r"(?<!\\)\([^()]*\)")
_REACHES_QUERY = re.compile(r"[=&]|\\\?|\[\?|(?:(?<!\\)\.|\\S|\[\^[^]/?]*\])[*+][^/]*[^/$?)][^/]*$")
_JSON_ESCAPE = re.compile(r"(?:\\u[0-9a-fA-F]{4})+|\\[\\/]")


def _is_about_path(pattern: str) -> bool:
    """Return whether each alternative of a URL's pattern names a path, and stops at the query."""
    choices = _GROUP.sub(lambda group: group[0].replace("|", ""), pattern).split("|")
    return all("/" in choice and not _REACHES_QUERY.search(choice) for choice in choices)


def _body_spellings(exchange: "Exchange", text: str) -> set[str]:
    """Return a request's body as it was sent, and with the escapes of a form or JSON undone."""
    from urllib.parse import unquote_plus

    if any("x-www-form-urlencoded" in value.lower() for _, value in exchange.request_headers):
        return {text, unquote_plus(text)}
    plain = _JSON_ESCAPE.sub(lambda escape: json.loads(f'"{escape[0]}"'), text)
    return {text, plain.encode(errors="replace").decode()}


class _Matcher:
    """Compares requests with a MATCH. What was not recorded can neither match nor differ."""

    def __init__(self, wanted: RequestMatch) -> None:
        self.wanted = wanted
        self._url = Pattern(wanted.url, single_text=True) if wanted.url else None
        self._body = Pattern(wanted.body, single_text=True) if wanted.body else None

    def outcomes(self, exchange: "Exchange") -> Iterator[bool | str]:
        """Yield, for each part of the MATCH, whether it holds, or why that is unknown."""
        from urllib.parse import unquote, unquote_plus

        from ...tools.mitmproxy.worker.answers import REDACTED

        wanted, url, body = self.wanted, exchange.url, exchange.request_body or {}
        if wanted.status:
            yield "has no answer yet" if exchange.is_pending else exchange.status == wanted.status
        if url is None:
            if wanted.method or self._url or self._body:
                yield "is known only from the log, which has no method, URL or body"
            return
        if wanted.method:
            yield exchange.method == wanted.method
        if self._url:
            path, mark, query = url.partition("?")
            is_hidden = REDACTED in (path if _is_about_path(self._url.source) else url)
            spellings = {url, unquote(url), unquote(path) + mark + unquote_plus(query)}
            is_found = any(map(self._url.matches, spellings))
            yield is_found or (is_hidden and "has a redacted value in its URL")
        if self._body:
            text = body.get("text", "")
            is_partial = "note" in body or exchange.is_sending
            yield (
                any(map(self._body.matches, _body_spellings(exchange, text)))
                or (is_partial and "has a body that was not kept whole")
                or (REDACTED in text and "has a redacted value in its body")
            )

    def split(self, traffic: "Traffic") -> tuple[list["Exchange"], list[tuple["Exchange", str]]]:
        """Return the requests that match, and those that may, each with the reason."""
        sure, unsure = [], []
        for each in traffic.exchanges:
            outcomes = list(self.outcomes(each))
            reasons = [outcome for outcome in outcomes if isinstance(outcome, str)]
            if all(outcomes) and reasons:
                unsure.append((each, reasons[0]))
            elif all(outcomes):
                sure.append(each)
        return sure, unsure

    def nearest(self, traffic: "Traffic") -> list["Exchange"]:
        recent = traffic.exchanges[-_NEAREST_REACH:]
        alike = list(nearest(self.wanted.url or "", (e.url or "" for e in recent), _SHOWN))

        def distance(at: int) -> tuple[int, int]:
            held = sum(outcome is True for outcome in self.outcomes(recent[at]))
            return -held, alike.index(at) if at in alike else _SHOWN

        return [recent[at] for at in sorted(range(len(recent)), key=distance)[:_SHOWN]]


class _CountedRequests(Expectation):
    """Counts the requests of the window that match."""

    def _count(self, seen: "Observation", matcher: _Matcher, wanted: int | None) -> Check:
        """Judge the matching requests. `wanted` is their exact number, or None for at least one."""
        from ..request_evidence import RequestEvidence

        traffic = seen.source(RequestEvidence).traffic
        if traffic is None:
            return self.result("inconclusive", "no capture is running")
        sure, unsure = matcher.split(traffic)
        stubbed = sum(bool(each.stubbed) for each in sure)
        matched = f"{counted(len(sure), 'request')} matched" if sure else "no request matched"
        matched += f" ({stubbed} stubbed)" if stubbed else ""
        miscounted = matched + (f", not {wanted}" if wanted else "")
        needs_urls = bool(matcher.wanted.given().keys() - {"status"}) and not traffic.has_urls
        if wanted is None and sure:
            return self.result("passed", matched)
        if wanted is not None and len(sure) > wanted:
            check = self.result("failed", miscounted)
        elif traffic.gap:
            check = self.result("inconclusive", f"{matched}, but {traffic.gap}", traffic.remedy)
        elif needs_urls:
            detail = "the log has no method, URL or body of a request"
            check = self.result("inconclusive", detail, traffic.remedy)
        elif unsure:
            exchange, why = unsure[0]
            hint = "Raise settle_s." if exchange.is_pending else _SECRETS
            check = self.result("inconclusive", f"{matched}, but #{exchange.id} {why}", hint)
        elif len(sure) != wanted:
            check = self.result("failed", miscounted)
        else:
            check = self.result("passed", matched)
            check.caveat = f"only {traffic.reach} could be seen"
            return check
        shown = sure[:_SHOWN] or matcher.nearest(traffic)
        check.requests = [f"#{each.id} {each.describe(seen.log.redact)}" for each in shown]
        return check


class RequestExpectation(_CountedRequests):
    usage = "{request:{method?,url?,status?,body?},count?}"

    request: RequestMatch = Field(description="An HTTP request of the app must match.")
    count: int | None = Field(None, ge=0, description="With log or request: exactly so many must.")

    @functools.cached_property
    def matcher(self) -> _Matcher:
        return _Matcher(self.request)

    @property
    def reads_request_body(self) -> bool:
        return self.request.body is not None

    @property
    def can_end_early(self) -> bool:
        return self.count is None

    def is_waiting(self, seen: "Observation", since: int) -> bool:
        from ..request_evidence import RequestEvidence

        source = seen.source(RequestEvidence)
        source.look()
        sure = self.matcher.split(source.traffic)[0] if source.traffic else []
        return all(each.is_pending for each in sure)  # the answer is worth waiting for

    def judge(self, seen: "Observation") -> Check:
        return self._count(seen, self.matcher, self.count)


class NoRequestExpectation(_CountedRequests):
    usage = "{no_request:{...}}"

    no_request: RequestMatch = Field(description="None may match.")

    @property
    def reads_request_body(self) -> bool:
        return self.no_request.body is not None

    def judge(self, seen: "Observation") -> Check:
        return self._count(seen, _Matcher(self.no_request), wanted=0)
