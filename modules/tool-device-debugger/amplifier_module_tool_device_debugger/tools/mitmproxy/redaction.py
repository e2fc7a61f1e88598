"""Redacting the secrets in an HTTP message. Supervisors import this, so it needs no pydantic."""

import contextlib
import functools
import json
import re
from collections.abc import Iterable
from typing import Any
from urllib.parse import unquote_plus

from ...core.redaction import MIN_SECRET_CHARS, Redactor, is_secret_name
from .worker.answers import REDACTED

_MIN_REMEMBERED_CHARS = 8  # a shorter value would also be found where it means something else
_MAX_REMEMBERED = 200
_MORE_NAMES = re.compile(r"(?i)session|signature|jwt|csrf|xsrf|(?:^|[_.-])(?:sid|sig|pwd|cvc|ssn)$")
_PUBLIC_HEADERS = re.compile(r"(?i)access-control-|(?:www|proxy)-authenticate|sec-websocket-key")
_OAUTH_CODE_CHARS = 16
_MAY_HAVE_PAIRS = re.compile("[=\"'<]")
# Ways to write a named value. They also serve for JSON that was cut short, or lies in other text.
_PAIRS = [
    re.compile(pattern)
    for pattern in (
        r"(?<![\w%.\[\]-])(?P<name>[\w%.\[\]-]{1,80})="
        r"(?P<value>[^&\s\"'#<;?]+(?:'+[\w%!*()~.-][^&\s\"'#<;?]*)*+)",
        # Attributes, GraphQL and scripts.
        r'(?<![\w.-])(?P<name>[\w.-]{1,80}) ?[:=] ?"(?P<value>(?:[^"\\\n]|\\.)++)',
        r"(?<![\w.-])(?P<name>[\w.-]{1,80})'? ?[:=] ?'(?P<value>(?:[^'\\\n]|\\.)++)",
        r"""\bname=["'](?P<name>[^"'\n]{1,80})["'][^<>]{0,200}?\s(?:value|content)=["']"""
        r"""(?P<value>[^"']+)""",
        r'"(?P<name>[^"\\\n]{1,80})"\s*:\s*(?:\[\s*)?"(?P<value>(?:[^"\\]|\\.)*+)',
        r'"(?P<name>[^"\\\n]{1,80})"\s*:\s*(?P<value>\d+)',
        r'\bname="(?P<name>[^"\n]{1,80})"[^\n]{0,200}\n(?:[^\r\n]{1,200}\r?\n){0,5}\r?\n'
        r"(?P<value>(?s:.*?))(?=\r?\n--|\Z)",
        r"<(?P<name>[\w:-]{1,80})(?:\s[^<>]{0,500})?>(?P<value>[^<]+)(?=</)",
        r"<(?P<name>[\w:-]{1,80})(?:\s[^<>]{0,500})?>\s*<!\[CDATA\["
        r"(?P<value>(?s:.*?))(?=\]\]>|\Z)",
    )
]
_UNNAMED = re.compile(
    r"(?<=[Bb]earer )[\w.~+/=-]{8,}|(?<=://)[^\s/:@]{0,200}:[^\s/@]{1,200}(?=@)"
    r"|(?<![\w-])(?:(?:sk|gh[pousr]|github_pat|xox[abp])[-_][\w-]{16,}|eyJ[\w-]{8,}\.[\w.-]{16,})"
)


@functools.lru_cache(maxsize=4096)
def _is_secret(name: str) -> bool:
    name = unquote_plus(name)
    return is_secret_name(name) or bool(_MORE_NAMES.search(name))


def _encodes_secret(value: str) -> bool:
    """Return whether a field holds a URL or JSON, percent-encoded, that has a secret in it."""
    if "%" not in value:
        return False
    plain = unquote_plus(unquote_plus(value))
    names = (found["name"] for pattern in _PAIRS for found in pattern.finditer(plain))
    return any(map(_is_secret, names)) or bool(_UNNAMED.search(plain))


def _is_secret_header(name: str, value: str) -> bool:
    if name.lower() == "sec-websocket-protocol":  # a browser has no other place for a token
        return "bearer" in value.lower() or any(map(_is_secret, value.split(",")))
    return _is_secret(name) and not _PUBLIC_HEADERS.match(name)


class MessageRedactor:
    """Redacts by name, and remembers the values, since servers echo them under other names."""

    def __init__(self, secrets: Iterable[str] = ()) -> None:
        known = [value for value in secrets if len(value) >= MIN_SECRET_CHARS]
        self._known = Redactor({f"SECRET{at}": value for at, value in enumerate(known)})
        self._remembered: dict[str, None] = {}

    def headers(self, pairs: list[list[str]]) -> list[list[str]]:
        secret = {name for name, value in pairs if _is_secret_header(name, value)}
        for name, value in pairs:
            if name in secret:
                self._remember_header(name.lower(), value)
        return [[name, REDACTED if name in secret else self.text(value)] for name, value in pairs]

    def body(self, text: str) -> str:
        if text.lstrip("\ufeff \t\r\n").startswith(("{", "[")):
            with contextlib.suppress(ValueError, RecursionError):
                value = json.loads(text.lstrip("\ufeff"))
                redacted = self._json(value, is_secret=False)
                text = text if redacted == value else json.dumps(redacted, ensure_ascii=False)
                return self._without_values(text)
        return self.text(text)

    def text(self, text: str) -> str:
        if _MAY_HAVE_PAIRS.search(text):
            for pattern in _PAIRS:
                text = pattern.sub(self._pair, text)
        return self._without_values(text)

    def _without_values(self, text: str) -> str:
        if self._known.env and (labelled := self._known(text)) != text:
            text = re.sub(r"<env:SECRET\d+>", REDACTED, labelled)
        if len(text) >= _MIN_REMEMBERED_CHARS:
            for value in self._remembered:
                text = text.replace(value, REDACTED)
            text = _UNNAMED.sub(REDACTED, text)
        return text

    def _json(self, value: Any, is_secret: bool) -> Any:
        if isinstance(value, dict):
            label = value.get("name", value.get("key"))  # as in {"name": "pin", "value": "1234"}
            names = {"value": label} if isinstance(label, str) else {}
            return {
                key: self._json(item, is_secret or _is_secret(names.get(key, key)))
                for key, item in value.items()
            }
        if isinstance(value, list):
            return [self._json(item, is_secret) for item in value]
        if is_secret and value not in (None, "") and not isinstance(value, bool):
            self._remember(str(value))
            return REDACTED
        if isinstance(value, str) and _MAY_HAVE_PAIRS.search(value):
            return self.body(value)
        return value

    def _pair(self, found: re.Match[str]) -> str:
        name, value = found["name"], found["value"]
        is_code = name == "code" and len(value) >= _OAUTH_CODE_CHARS and "=" in found[0]
        if not (value and (is_code or _is_secret(name) or _encodes_secret(value))):
            return found[0]
        self._remember(value)
        self._remember(unquote_plus(value))
        return found[0][: found.start("value") - found.start()] + REDACTED

    def _remember_header(self, name: str, value: str) -> None:
        if "cookie" not in name:
            self._remember(value.rpartition(" ")[2])
            return
        for cookie in value.split(";")[: 1 if name == "set-cookie" else None]:
            key, _, text = cookie.strip().partition("=")
            if _is_secret(key):
                self._remember(text)

    def _remember(self, value: str) -> None:
        # A plain word, such as the value of "key": "settings", may well be part of a later URL.
        is_word = value.replace("_", "").isalpha() and value.islower() and len(value) < 20
        if len(value) >= _MIN_REMEMBERED_CHARS and not is_word and value not in REDACTED:
            self._remembered.pop(value, None)
            self._remembered[value] = None
            if len(self._remembered) > _MAX_REMEMBERED:
                del self._remembered[next(iter(self._remembered))]
