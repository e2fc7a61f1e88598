"""Recognising secrets, and redacting them from replies and from what is stored.

`Redactor` handles what an app prints. `secrets_of` and `redact_json` handle the calls that go
into flows and reports. `redact_typed_text` handles the steps that `restart` remembers.
Supervisors import this module, so it must not import pydantic.
"""

import json
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, Protocol

from .documents import Json, Place, texts_in
from .errors import DebuggerError
from .files import read_record, write_record
from .history import CallHistory
from .roles import CallFields, Role, map_by_role, roles_in, texts_by_role

# A shorter value occurs all over any text, and redacting it there would give it away.
MIN_SECRET_CHARS = 3
# The same for an `env` value whose name is not a secret's, such as 1 or 8080.
_MIN_PLAIN_CHARS = 6
# The same for a variable of our own environment, which the call may never have used.
_MIN_INHERITED_CHARS = 8
# The pattern for every encoding of a longer value would be slow to compile.
_MAX_ENCODED_CHARS = 1000
_NOT_SECRETS = {"true", "false", "null", "none", "yes", "no", "0", "1", ""}

_FILE = "masks.json"
_VERSION = 1

_LONG_WORDS = (
    "token|secret|password|passwd|passcode|passphrase|credentials?|api[_-]?key|authori[sz]ation"
)
# A short word counts at the end of a word (DBPASS) or before a known noun (PINCODE), but not
# in the middle of one (GROUPING) or before anything else (AUTHOR).
_SECRET_WORD = (
    r"(?:key|pass|pin|auth|otp|cvv|cookie)"
    r"(?:s|es|n|z|code|num|number|no|id|hash|salt|seed|phrase|pair|data|value|str|string|hex"
    r"|b64|base64|pem|json|pw|pwd|wrd|header|info|entication)?\d*$"
)
_ORDINARY_WORD = r"(?:(?:mon|don|tur|hoc|joc|whis|hot)key|(?:by|com|sur|over)pass|spin)(?:e?s)?\d*"

_VALUE = (
    r"""(?:\\?"(?P<double>[^"$\\]+)\\?"|'(?P<single>[^'$]+)'"""
    r"""|(?P<bare>[^\s"'&;|$<>()\\-][^\s"'&;|<>()\\]*))"""
)
# Ways to write a secret in a command or a URL. Each captures the value, and perhaps its name.
_INLINE_SECRETS = (
    r"(?P<name>bearer|(?<=authorization: )basic) (?P<bare>[\w.~+/=-]{6,})",
    rf"""(?P<name>{_LONG_WORDS})\\?["']?(?:=|\s?:\s?)(?!bearer |basic ){_VALUE}""",
    rf"--[\w-]{{0,30}}?(?P<name>{_LONG_WORDS}) +{_VALUE}",
    r"://[^\s/:@]{0,200}:(?P<bare>[^\s/@$][^\s/@]{0,200})@",
    # curl's -u, and not that of a later command in the line, such as docker's.
    r"""\bcurl\b(?:[^\n;|&]{0,500}?|(?:"[^"]*"|'[^']*'|(?<=\\)\n|[^\n;|&"']){0,2000}?)"""
    r"""\s(?:-[a-z]{0,5}u\s*|--(?:proxy-)?user[\s=]+)"""
    r"""(?:"[^\s:"]{0,200}:(?P<double>[^"$\\]+)"|'[^\s:']{0,200}:(?P<single>[^']+)'"""
    r"""|['"]?[^\s:'"]{0,200}:(?!//)(?P<bare>[^\s$'"][^\s'";|&]*))""",
    r"\b(?P<bare>(?:sk|gh[pousr]|github_pat|xox[abp])[-_][\w-]{16,}|eyJ[\w-]{8,}\.[\w.-]{16,})",
)
_COOKIES = r"""(?:cookie\\?["']?\s?[:=]\s?|\s(?:-b|--cookie)\s+)\\?["']?([\w.-]+=[^"'\\\n]*)"""
_PATTERN_SYNTAX = re.compile(r"[\\^$.|?*+()\[\]{}]")

TYPING_OPERATIONS = ("type_text", "send_input")
# In a stored step, this key holds the id under which `_typed_texts` has the step's text.
_TEXT_ID = "text_withheld"
_MAX_TYPED_TEXTS = 1000
_typed_texts: dict[str, str] = {}


def is_secret_name(name: str) -> bool:
    """Return whether a variable or a field of this name holds a secret."""
    return bool(re.search(_LONG_WORDS, name, re.IGNORECASE)) or any(
        re.search(_SECRET_WORD, word) and not re.fullmatch(_ORDINARY_WORD, word)
        for word in map(str.lower, _words(name))
    )


def _words(text: str) -> list[str]:
    return re.findall(r"[A-Z]+(?![a-z])\d*|[A-Z]?[a-z]+\d*", text[:200])


def _variable_name(text: str) -> str:
    """Make a variable's name from the last words of some text: dbPassword gives DB_PASSWORD."""
    return "_".join(_words(text)[-4:]).upper()


def as_pattern(text: str) -> str:
    """Escape only what a regular expression needs, so that the result stays readable."""
    return _PATTERN_SYNTAX.sub(r"\\\g<0>", text)


def pattern_spellings(value: str) -> set[str]:
    """Return a value, and the ways to write a pattern that matches it."""
    return {value, as_pattern(value), re.escape(value)}


def _encoded(value: str) -> str:
    """Return a pattern for a value as it is, JSON-escaped or URL-encoded.

    Encoders disagree on which characters to escape, so each character may be in any of its forms.
    """

    def forms(character: str) -> str:
        if character.isascii() and character.isalnum():
            return character
        percent = "%" + character.encode(errors="surrogatepass").hex("%")
        units = character.encode("utf-16-be", "surrogatepass").hex(" ", 2).split()
        escaped = {"/": r"\/", " ": "+"}.get(character, json.dumps(character)[1:-1])
        # Accepting a bare backslash too would make a run of them take exponential time.
        plain = dict.fromkeys([escaped] if character == "\\" else [escaped, character])
        coded = percent + "|" + "".join(rf"\\u{unit}" for unit in units)
        return f"(?:(?i:{coded})|{'|'.join(map(re.escape, plain))})"

    if len(value) > _MAX_ENCODED_CHARS:
        return f"{re.escape(json.dumps(value)[1:-1])}|{re.escape(value)}"
    return f"{''.join(map(forms, value))}|{re.escape(value)}"


def _replacer(labels: Mapping[str, str]) -> Callable[[str], str]:
    """Return a function that replaces each value, in any encoding, with its label."""
    values = sorted(labels, key=len, reverse=True)
    # An empty group after each value tells which one matched, and does not slow the search.
    pattern = re.compile("|".join(f"(?:{_encoded(value)})()" for value in values) or "(?!)")
    return lambda text: pattern.sub(lambda found: labels[values[(found.lastindex or 1) - 1]], text)


def any_of(values: Iterable[str]) -> re.Pattern[str]:
    """Compile a pattern that matches any of these texts, and prefers the longest."""
    return re.compile("|".join(map(re.escape, sorted(values, key=len, reverse=True))) or "(?!)")


class Redactor:
    """Replaces each value of an app's `env` with `<env:NAME>` in text that the app printed."""

    def __init__(self, env: Mapping[str, str] | None = None) -> None:
        self.env = dict(env or {})
        self._labels = {
            line: f"<env:{name}>"
            for name, value in self.env.items()
            for line in map(str.strip, value.splitlines())
            if len(line) >= (MIN_SECRET_CHARS if is_secret_name(name) else _MIN_PLAIN_CHARS)
        }

    @cached_property
    def _replace(self) -> Callable[[str], str]:
        return _replacer(self._labels)

    def __call__(self, text: str) -> str:
        return self._replace(text) if self._labels else text

    def save(self, folder: Path) -> None:
        """Store the values in a job's folder, so that any later reader of its log redacts them."""
        if self._labels:
            write_record(folder / _FILE, _VERSION, {"env": self.env})

    @staticmethod
    def load(folder: Path) -> "Redactor":
        if record := read_record(folder / _FILE, _VERSION):
            return Redactor(record["env"]) if "env" in record else BlanketRedactor()
        return BlanketRedactor() if (folder / _FILE).exists() else Redactor()


class BlanketRedactor(Redactor):
    """Redacts all text, because the file that lists the values is damaged."""

    def __call__(self, text: str) -> str:
        return text and f"<withheld: {_FILE} is damaged>"

    def save(self, folder: Path) -> None:
        write_record(folder / _FILE, _VERSION, {"is_lost": True})


def require_redactor(folder: Path) -> Redactor:
    """Load a job's redactor, or fail if it would leave nothing of the log to read."""
    if isinstance(redact := Redactor.load(folder), BlanketRedactor):
        raise DebuggerError(
            "denied",
            f"The lines of {folder.name} cannot be shown: {_FILE}, which lists the env values to "
            "redact in them, is damaged.",
            f"Launch again for a new log. This one, secrets and all, stays in {folder}.",
        )
    return redact


def redact_json(value: Any, annotation: Any, secrets: Mapping[str, str]) -> Any:
    """Copy a call or a reply with each secret replaced by `<its name>`.

    `annotation` is its model, and `secrets` maps values to names. Ids, paths and our own words
    are left alone: a PIN of 1234 must not break the capture id c1234.
    """
    if not secrets:
        return value
    replace = _replacer(
        {
            form: f"<{name}>"
            for secret, name in secrets.items()
            for form in (*pattern_spellings(secret), *secret.splitlines())
            if len(form) >= MIN_SECRET_CHARS
        }
    )

    def redact(text: str, role: Role, place: Place) -> str:
        if role & (Role.VERBATIM | Role.PATH):
            return text
        if text in secrets and Role.SECRET in role:
            return f"<{secrets[text]}>"
        return replace(text)

    return map_by_role(value, annotation, redact)


def secrets_of(history: CallHistory, app_env: Mapping[str, str]) -> dict[str, str]:
    """Find the secrets in a call and in the calls that it made. Maps each to a variable's name."""
    inherited = {
        value: name
        for name, value in os.environ.items()
        if len(value) >= _MIN_INHERITED_CHARS and value[0] != "/" and is_secret_name(name)
    }
    found = inherited | dict(secrets_in_env(app_env))
    calls = list(history.walk())
    for each in calls:
        found |= each.secrets
    shown = {each.reply.get("readback", "") for each in calls if not each.reply.get("secure")}
    for each in calls:
        for value, name in _secrets_in({"operation": each.operation, **each.parameters}, shown):
            if value not in found:
                found[value] = _unused(name, set(found.values()) - set(inherited.values()))
    # An encoded secret gets its own variable, since a replay must send it encoded again.
    written = "\n".join(text for each in calls for text, _ in texts_in(each.parameters))
    for value, name in list(found.items()):
        if len(value) >= MIN_SECRET_CHARS and not (value.isascii() and value.isalnum()):
            for form in re.findall(_encoded(value), written):
                found.setdefault(form, _unused(f"{name}_ENCODED", set(found.values())))
    return found


def _unused(name: str, taken: set[str]) -> str:
    candidates = (name, *(f"{name}_{number}" for number in range(2, len(taken) + 2)))
    return next(candidate for candidate in candidates if candidate not in taken)


def secrets_in_env(env: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    """Yield the value and the name of each variable that holds a secret."""
    for name, value in env.items():
        if is_secret_name(name) and str(value).lower() not in _NOT_SECRETS:
            is_usable = name.isidentifier() and name.isascii()
            yield str(value), name if is_usable else _variable_name(name)


def _secrets_in(call: Json, shown: set[str]) -> Iterator[tuple[str, str]]:
    """Yield each secret in a call, with a name. `shown` is what plain fields were seen to hold."""
    roles = roles_in(call, CallFields)
    own: Json = {}
    steps: list[Json] = []
    for key, value in call.items():
        role = roles[key,]
        if Role.CALL in role and isinstance(value, list):
            steps += [step for step in value if isinstance(step, dict)]
            continue
        if Role.SECRET in role and value:
            yield from _typed_secret(call, str(value), shown)
        elif Role.VARIABLES in role and isinstance(value, dict):
            yield from secrets_in_env(value)
        # Arguments are joined, since `--token` and its value are two of them.
        is_arguments = Role.MAY_HOLD_PATH in role and isinstance(value, list)
        own[key] = " ".join(map(str, [call.get("program", ""), *value])) if is_arguments else value
    for text, role, _ in texts_by_role(own, CallFields):
        if not role & (Role.PROSE | Role.PATTERN | Role.SELECTOR):
            yield from _inline_secrets(text)
    for step in steps:
        yield from _secrets_in(step, shown)


def _typed_secret(call: Json, text: str, shown: set[str]) -> Iterator[tuple[str, str]]:
    """Yield typed text as a secret, unless a field with an ordinary name was seen to show it."""
    selector = call.get("selector") or ""
    words = selector if isinstance(selector, str) else json.dumps(selector)
    name = _variable_name(re.sub(r'"\w+":|"(?:secure|text)_field"|"e\w{4}"', "", words))
    if is_secret_name(name):
        yield text, name
    elif call.get("secure") or not any(text.rstrip("\n") in readback for readback in shown):
        yield text, f"{name}_TEXT".lstrip("_")


def _inline_secrets(text: str) -> Iterator[tuple[str, str]]:
    for pattern in _INLINE_SECRETS:
        for found in re.finditer(pattern, text, re.IGNORECASE):
            groups = found.groupdict()
            value = groups["bare"] or groups.get("double") or groups.get("single") or ""
            if len(value) >= MIN_SECRET_CHARS and value.lower() not in _NOT_SECRETS:
                name = _variable_name(groups.get("name") or "") or "SECRET"
                yield value, "TOKEN" if name in ("BEARER", "BASIC") else name
    for cookies in re.findall(_COOKIES, text, re.IGNORECASE):
        for name, value in re.findall(r"(?:^|;\s*)([\w.-]+)=([^\s;$][^\s;]*)", cookies):
            is_secret = is_secret_name(name) or re.search("sess|sid", name, re.IGNORECASE)
            if len(value) >= (MIN_SECRET_CHARS if is_secret else _MIN_PLAIN_CHARS):
                yield value, _variable_name(f"{name} cookie")


class TypingResult(Protocol):
    """What a step's result says about the field that it typed into."""

    @property
    def ok(self) -> bool: ...
    @property
    def secure(self) -> bool | None: ...


def redact_typed_text(
    steps: Sequence[Json], results: Sequence[TypingResult] = (), known: Sequence[Json] = ()
) -> list[Json]:
    """Return steps in the form that may be stored. `known` are those that are stored already.

    Only the screen tells whether a field is secure, so text is stored only once a step has typed
    it into a plain field. Any other text stays in this process's memory.
    """
    stored = []
    for position, step in enumerate(steps):
        result = results[position] if position < len(results) else None
        is_plain = (result.ok and not result.secure) if result else False
        is_plain |= step in known and not (result and result.secure)
        if step["operation"] in TYPING_OPERATIONS and step.get("text") and not is_plain:
            step = {**step, "text": None, _TEXT_ID: _keep_in_memory(str(step["text"]))}
        stored.append(step)
    return stored


def restore_typed_text(steps: Sequence[Json]) -> list[Json]:
    """Undo `redact_typed_text`. This fails in any process but the one that redacted the steps."""
    restored = []
    for number, stored in enumerate(steps, 1):
        step = dict(stored)
        if text_id := step.pop(_TEXT_ID, None):
            if text_id not in _typed_texts:
                raise DebuggerError(
                    "invalid_input",
                    f"The text of step {number} was not stored, since it may be a secret.",
                    "Pass steps again. With text_env instead of text, a step can be repeated.",
                )
            step["text"] = _typed_texts[text_id]
        restored.append(step)
    return restored


def _keep_in_memory(text: str) -> str:
    text_id = os.urandom(8).hex()
    _typed_texts[text_id] = text
    if len(_typed_texts) > _MAX_TYPED_TEXTS:
        _typed_texts.pop(next(iter(_typed_texts)), None)
    return text_id
