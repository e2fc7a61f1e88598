"""Choosing the answer that stands in for the server's: a stub, a recorded one, or none."""

import contextlib
import json
from typing import Any
from urllib.parse import unquote_plus, urlsplit

REDACTED = "<redacted>"
_DEFAULT_PORTS = {"http": ":80", "https": ":443"}

Answer = dict[str, Any]  # `stubbed`, and a stub's fields or an `error`


class Answers:
    def __init__(self, plan: dict[str, Any]) -> None:
        import re2

        self._stubs = [(re2.compile(stub.get("url") or ""), stub) for stub in plan["stubs"]]
        self._is_offline = plan["offline"]
        self._has_replay = plan["replay"] is not None
        self._recorded: dict[tuple[str, str], list[Answer]] = {}
        for entry in plan["replay"] or ():
            place, query = _split(entry["url"])
            known = {"query": query, "sent": _comparable(entry["sent"]), "is_used": False}
            self._recorded.setdefault((entry["method"], place), []).append(entry | known)

    def forwards(self, method: str, url: str) -> bool:
        return not (self._is_offline or self._has_replay or self._stub(method, url))

    def choose(self, method: str, url: str, body: str) -> Answer:
        """Return the answer to a request that is not forwarded."""
        if stub := self._stub(method, url):
            return stub
        if not self._has_replay:
            return {"stubbed": "offline", "drop": True, "error": "offline"}
        place, query = _split(url)
        same_url = [e for e in self._recorded.get((method, place), ()) if _fits(e["query"], query)]
        sent = _comparable(body)
        fitting = [e for e in same_url if not e["sent"] or _fits(e["sent"], sent)]
        if not fitting:
            why = "the HAR has it only with another body" if same_url else "it is not in the HAR"
            return {"stubbed": "replay", "drop": True, "error": why, "is_miss": True}
        # Repeats are answered in their recorded order, and the last answer is then kept.
        entry = next((each for each in fitting if not each["is_used"]), fitting[-1])
        entry["is_used"] = True
        return entry | {"stubbed": "replay"}

    def _stub(self, method: str, url: str) -> Answer | None:
        for number, (pattern, stub) in enumerate(self._stubs, 1):
            if stub.get("method") in (None, method) and pattern.search(url):
                return dict(stub, stubbed="stub", stub=number)
        return None


def _split(url: str) -> tuple[str, str]:
    """Return a URL without its query, and the query, both in one spelling."""
    parts = urlsplit(url)
    host = parts.netloc.rpartition("@")[2].lower()
    host = host.removesuffix(_DEFAULT_PORTS.get(parts.scheme, ""))
    query = "&".join(sorted(map(unquote_plus, parts.query.split("&"))))
    return f"{parts.scheme}://{host}{unquote_plus(parts.path) or '/'}", query


def _comparable(body: str) -> str:
    with contextlib.suppress(ValueError, RecursionError):
        body = json.dumps(json.loads(body), sort_keys=True)
    return body.replace(f'"{REDACTED}"', REDACTED)


def _fits(recorded: str, actual: str) -> bool:
    """Compare two texts. A value that was redacted in the recording stands for any value."""
    first, *others = recorded.split(REDACTED)
    if not others:
        return recorded == actual
    if not actual.startswith(first):
        return False
    position = len(first)
    for part in others[:-1]:
        if (position := actual.find(part, position)) < 0:
            return False
        position += len(part)
    return actual[position:].endswith(others[-1])
