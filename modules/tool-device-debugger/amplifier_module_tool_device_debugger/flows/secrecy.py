"""Finding the secrets in a call, so that no record holds one."""

import json
import os
import re
from collections.abc import Iterator, Mapping
from typing import Any

from ..core.hiding import MIN_CHARS
from ..core.json_texts import texts_in
from ..core.trail import Trail

_MIN_AMBIENT_CHARS = 8
_WORDS = "token|secret|password|passwd|passcode|passphrase|credentials?|api_?key|authorization"
_SECRET_NAME = re.compile(rf"{_WORDS}|(?:^|_)(?:key|pass|pin|auth|otp|cvv|cookie)(?:_|$)", re.I)
_VALUE = (
    r"""(?:\\?"(?P<double>[^"$\\]+)\\?"|'(?P<single>[^'$]+)'"""
    r"""|(?P<bare>[^\s"'&;|$<>()\\-][^\s"'&;|<>()\\]*))"""
)
# Each finds a value, and what to call it.
_SPELLED_OUT = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        r"(?P<name>bearer|(?<=authorization: )basic) (?P<bare>[\w.~+/=-]{6,})",
        rf"""(?P<name>{_WORDS}|api-key)\\?["']?(?:=|\s?:\s?)(?!bearer |basic ){_VALUE}""",
        rf"--[\w-]{{0,30}}?(?P<name>{_WORDS}|api-key) +{_VALUE}",
        r"://[^\s/:@]{0,200}:(?P<bare>[^\s/@$][^\s/@]{0,200})@",
        r"""\bcurl\b[^\n;|&]{0,500}? (?:-u|--user) ['"]?[^\s:]{1,200}:(?P<bare>[^\s$'"][^\s'"]*)""",
        r"\b(?P<bare>(?:sk|gh[pousr]|github_pat|xox[abp])[-_][\w-]{16,}|eyJ[\w-]{8,}\.[\w.-]{16,})",
    )
]
_NOT_VALUES = {"true", "false", "null", "none", "yes"}
_TEXT_FOR_PEOPLE = (
    "goal",
    "log",
    "no_log",
    "ready",
    "match",
    "label",
    "label_contains",
    "selector",
)


def is_secret_name(name: str) -> bool:
    return bool(_SECRET_NAME.search(variable_name(name)))


def variable_name(text: str) -> str:
    words = re.findall(r"[A-Z]+(?![a-z])\d*|[A-Z]?[a-z]+\d*", text[:200])
    return "_".join(words[-4:]).upper()


def secrets_of(trail: Trail, usual_env: Mapping[str, str]) -> dict[str, str]:
    """A variable's name for each secret value in a call, or in the calls that it made."""
    ambient = {
        value: name
        for name, value in os.environ.items()
        if len(value) >= _MIN_AMBIENT_CHARS and value[0] != "/" and _SECRET_NAME.search(name)
    }
    found = ambient | dict(secrets_in_env(usual_env))
    for each in trail.walk():
        found |= each.secrets
    shown = {
        each.reply.get("readback", "") for each in trail.walk() if not each.reply.get("secure")
    }
    for each in trail.walk():
        for value, name in _in_call({"operation": each.operation, **each.parameters}, shown):
            if value not in found:
                found[value] = _unused(name, set(found.values()) - set(ambient.values()))
    return found


def _unused(name: str, taken: set[str]) -> str:
    candidates = (name, *(f"{name}_{number}" for number in range(2, len(taken) + 2)))
    return next(candidate for candidate in candidates if candidate not in taken)


def secrets_in_env(env: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    for name, value in env.items():
        if is_secret_name(name) and str(value).lower() not in {*_NOT_VALUES, "", "0", "1", "no"}:
            yield (
                str(value),
                name if name.isidentifier() and name.isascii() else variable_name(name),
            )


def _in_call(call: Mapping[str, Any], shown: set[str]) -> Iterator[tuple[str, str]]:
    if call.get("operation") == "type_text" and (text := str(call.get("text") or "")):
        selector = call.get("selector") or ""
        words = selector if isinstance(selector, str) else json.dumps(selector)
        name = variable_name(re.sub(r'"\w+":|"(?:secure|text)_field"|"e\w{4}"', "", words))
        # Only text that a field was seen to show is known not to be a password.
        if is_secret_name(name):
            yield text, name
        elif call.get("secure") or not any(text.rstrip("\n") in readback for readback in shown):
            yield text, f"{name}_TEXT".lstrip("_")
    for key in ("env", "variables"):
        yield from secrets_in_env(call[key] if isinstance(call.get(key), dict) else {})
    own = {key: value for key, value in call.items() if key not in ("steps", "expect")}
    if isinstance(own.get("args"), list):
        own["args"] = " ".join(map(str, own["args"]))
    for text, place in texts_in(own):
        yield from () if place[-1] in _TEXT_FOR_PEOPLE else _spelled_out(text)
    for step in call.get("steps") or []:
        yield from _in_call(step, shown) if isinstance(step, dict) else ()


def _spelled_out(text: str) -> Iterator[tuple[str, str]]:
    for pattern in _SPELLED_OUT:
        for found in pattern.finditer(text):
            groups = found.groupdict()
            value = groups["bare"] or groups.get("double") or groups.get("single") or ""
            if len(value) >= MIN_CHARS and value.lower() not in _NOT_VALUES:
                name = variable_name(groups.get("name") or "") or "SECRET"
                yield value, "TOKEN" if name in ("BEARER", "BASIC") else name
