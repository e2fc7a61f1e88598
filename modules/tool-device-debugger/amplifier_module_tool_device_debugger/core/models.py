"""The base of every operation's input and output, and how validation errors are worded."""

import json
import re
import shlex
import types
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    model_validator,
)
from pydantic_core import PydanticCustomError

from .errors import Code, DebuggerError
from .roles import Role, Verbatim
from .text import one_line

DEFAULT_REPLY_BYTES = 8000
_MAX_TIMEOUT_S = 7 * 24 * 3600
_BROKEN_TEXT = re.compile("[\x00\ud800-\udfff]")


def shapes_of(annotation: Any) -> set[type]:
    """The plain types that an annotation admits. A nested model counts as `dict`."""
    origin = get_origin(annotation)
    if origin is Annotated:
        return shapes_of(get_args(annotation)[0])
    if origin in (Union, types.UnionType):
        return set().union(*map(shapes_of, get_args(annotation))) - {type(None)}
    if origin is Literal:
        return {type(choice) for choice in get_args(annotation)}
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return {dict}
    return {origin or annotation}


def _coerce(name: str, value: Any, shapes: set[type]) -> Any:
    if isinstance(value, bool) and bool not in shapes and shapes & {int, float}:
        raise ValueError(f"{name} must be a number, not {json.dumps(value)}")
    if isinstance(value, str) and shapes & {list, dict} and value.lstrip().startswith(("[", "{")):
        try:
            value = json.loads(value)
        except (ValueError, RecursionError) as error:
            if str not in shapes:
                raise ValueError(f"{name} looks like JSON but is not: {error}") from None
    if _has_broken_text(value):
        raise ValueError(f"{name} holds a NUL or half of a surrogate pair")
    if shapes == {list} and isinstance(value, dict):
        return [value]
    return value


def _has_broken_text(value: Any) -> bool:
    """Look for a NUL or a lone surrogate, which no path or argument can hold."""
    pending = [value]
    while pending:
        item = pending.pop()
        if isinstance(item, str) and _BROKEN_TEXT.search(item):
            return True
        if isinstance(item, list | dict):
            pending += [*item, *item.values()] if isinstance(item, dict) else item
    return False


class _BuiltOnUse(BaseModel):
    """A model whose validator is built on first use, to keep start-up fast."""

    model_config = ConfigDict(extra="forbid", defer_build=True)

    @classmethod
    def model_rebuild(cls, **options: Any) -> bool | None:
        # Pydantic would look for types among its caller's locals. Ours are never there, and
        # reading the locals of a running comprehension can crash Python 3.13.0.
        options["_parent_namespace_depth"] = 0
        return super().model_rebuild(**options)


class Input(_BuiltOnUse):
    """Accepts what models send: "30" for 30, null for unset, and JSON inside a string."""

    model_config = ConfigDict(coerce_numbers_to_str=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _accept_loose_forms(cls, data: Any) -> Any:
        if isinstance(data, str):
            data = _coerce(cls.__name__.lower(), data, {dict, str})
        if not isinstance(data, dict):
            return data
        fields = cls.model_fields
        return {
            name: _coerce(name, value, shapes_of(fields[name].annotation))
            if name in fields
            else value
            for name, value in data.items()
            if value is not None
        }

    def given(self) -> dict[str, Any]:
        """Return the fields that the caller set, in a form that can be sent again."""
        return self.model_dump(mode="json", exclude_unset=True, by_alias=True)


def _split_words(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    words = shlex.shlex(value, posix=True)
    words.whitespace_split, words.commenters = True, ""
    words.whitespace += "\xa0"  # as a line copied from a web page has
    return list(words)


def _variables_as_text(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    for name in value:
        if not name or "=" in str(name):
            raise ValueError("a variable's name cannot be empty or hold '='")
    return {
        name: json.dumps(text) if isinstance(text, bool) else text
        for name, text in value.items()
        if text is not None
    }


def _check_pattern(source: str) -> str:
    from .patterns import Pattern

    try:
        Pattern(source, "it")
    except DebuggerError as error:
        kind = "too_long" if error.code == "too_large" else "value_error"
        raise PydanticCustomError(kind, f"{error.message} {error.hint}") from None
    return source


def _check_bundle_id(text: str) -> str:
    if not re.fullmatch(r"[\w.][\w.-]{0,254}", text):
        raise ValueError("a bundle id is letters, digits, dots and hyphens, as in com.example.App")
    return text


def _check_url(text: str) -> str:
    found = re.fullmatch(r"https?://(?:[\w.-]+|\[[\w:.%]+\])(?::(\d{1,5}))?(?:/[\w./~-]*)?", text)
    if not found or int(found[1] or 0) >= 2**16:
        raise ValueError("give a scheme, a host and a port, as in http://127.0.0.1:8100")
    return text.rstrip("/")


BundleId = Annotated[str, AfterValidator(_check_bundle_id)]
Url = Annotated[str, AfterValidator(_check_url)]
Words = Annotated[list[str], BeforeValidator(_split_words)]
Variables = Annotated[dict[str, str], BeforeValidator(_variables_as_text), Role.VARIABLES]
Arguments = Annotated[Words, Role.MAY_HOLD_PATH]
Environment = Annotated[Variables, Role.MAY_HOLD_PATH]
Regex = Annotated[str, AfterValidator(_check_pattern), Role.PATTERN]
Cursor = Annotated[int, Field(ge=0, le=2**53)]
Limit = Annotated[int, Field(ge=1, le=1_000_000)]
NumberedLine = tuple[int, str]
Seconds = Annotated[float, Field(ge=0, le=_MAX_TIMEOUT_S)]


class Request(Input):
    """The parameters that every operation takes."""

    project: Verbatim | None = Field(None, description="A folder, .xcworkspace or .xcodeproj.")
    timeout_s: float | None = Field(
        None, gt=0, le=_MAX_TIMEOUT_S, description="The time limit, in seconds."
    )
    max_bytes: int = Field(
        DEFAULT_REPLY_BYTES, ge=500, le=100_000_000, description="The reply's size limit."
    )


class TargetRequest(Request):
    target: Verbatim | None = Field(None, description="host, a UDID or a name.")


class Confirmable(Input):
    """Mixed into the request of every destructive operation."""

    confirm: bool = Field(False, description="Must be true: this cannot be undone.")


class Output(_BuiltOnUse):
    pass


class Failure(Output):
    code: Code
    message: str
    hint: str


class Reply(Output):
    """Dispatch adds `ok`, which is true exactly when there is no `error`."""

    summary: str
    error: Failure | None = None
    details: Verbatim | None = Field(None, description="An id for the details operation.")
    left_out: dict[str, str] = Field({}, description="What was cut to fit max_bytes.")


def reply_size(value: Any) -> int:
    """Count bytes as the model sees them: Amplifier escapes everything outside ASCII."""
    return len(json.dumps(value))


def first_problem(error: ValidationError) -> tuple[str, str]:
    """Return the top-level name at fault ("" if none is), and a sentence about the problem.

    The sentence never repeats a value, which may be a secret.
    """
    # Of a union's branches, the one that got furthest is the one that was meant.
    problems = error.errors(include_url=False, include_input=False)
    first = problems[0]["loc"][:1]
    problem = max((p for p in problems if p["loc"][:1] == first), key=lambda p: len(p["loc"]))
    path = "".join(
        f"[{part}]" if isinstance(part, int) else f".{one_line(part, 60)}"
        for part in problem["loc"]
        if isinstance(part, int) or "[" not in part
    ).lstrip(".")
    reason = problem["msg"].removeprefix("Value error, ").removesuffix(".")
    if problem["type"] == "missing":
        sentence = f"{path} is required."
    elif problem["type"] == "extra_forbidden":
        sentence = f"{path} is not a known key."
    elif problem["type"] == "model_type":  # pydantic's message would name one of our classes
        sentence = f"{path or 'It'} should be an object."
    else:
        sentence = f"{path}: {reason[:1].lower()}{reason[1:]}." if path else f"{reason}."
    return str(first[0]) if first else "", sentence
