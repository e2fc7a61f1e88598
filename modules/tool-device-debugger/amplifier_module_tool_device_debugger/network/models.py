"""The `network` parameter of a launch, and the input and output of `requests`."""

import re
from typing import Annotated, Any, Self

from pydantic import AfterValidator, Field, model_validator

from ..capture.models import CaptureRequest
from ..core.models import Cursor, Input, Limit, Output, Regex, Reply, Seconds, Url
from ..core.roles import PathText, Role, Verbatim

HEADER_NAME = re.compile(r"[A-Za-z0-9!#$%&'*+.^_`|~-]+")


def _check_method(text: str) -> str:
    if not re.fullmatch(r"[A-Za-z-]+", text):
        raise ValueError("must be one method, such as GET")
    return text.upper()


def _check_headers(headers: dict[str, str]) -> dict[str, str]:
    for name, value in headers.items():
        if not HEADER_NAME.fullmatch(name) or re.search("[\r\n]", value):
            raise ValueError("a header's name is one word, and its value one line")
    return headers


Method = Annotated[str, AfterValidator(_check_method), Role.VERBATIM]


class RequestMatch(Input):
    method: Method | None = None
    url: Regex | None = Field(None, min_length=1)
    status: int | None = Field(None, ge=100, le=599)
    body: Regex | None = Field(None, min_length=1)


class Stub(Input):
    method: Method | None = None
    url: Regex | None = None
    status: int = Field(200, ge=200, le=599)
    headers: Annotated[dict[str, str], AfterValidator(_check_headers), Role.VARIABLES] = {}
    body: Any = Field(None, description="Text, or JSON.")
    delay_s: Seconds = 0
    drop: bool = False

    @model_validator(mode="after")
    def _answers_or_drops(self) -> Self:
        if self.drop and (stray := self.model_fields_set & {"status", "headers", "body"}):
            raise ValueError(f"drop sends no answer, so {min(stray)} does not go with it")
        return self


class Network(Input):
    upstream: Url | None = Field(None, description="The server to stand in front of.")
    env: Verbatim | None = Field(
        None, pattern=r"^[^=\s]+$", description="The variable that gives the app our address."
    )
    stubs: list[Stub] = Field([], max_length=200, description="The first that matches answers.")
    replay: PathText | None = Field(None, min_length=1, description="A HAR to answer from.")
    offline: bool = False
    local: bool = Field(False, description="Simulator: intercept an unmodified app.")
    confirm: bool = Field(False, description="With local: let the simulator trust our certificate.")

    @model_validator(mode="after")
    def _has_one_route(self) -> Self:
        if bool(self.upstream) != bool(self.env):
            raise ValueError(
                "upstream and env go together: the server's URL, and the name of the variable "
                "from which the app reads it"
            )
        if self.local and self.upstream:
            raise ValueError("pass local or upstream, not both")
        return self


class Requests(CaptureRequest):
    since: Cursor | None = Field(None, description="The id of the last request already seen.")
    grep: Regex | None = Field(None, description="Only those whose method, URL or status match.")
    limit: Limit = Field(50, description="The most requests to return.")
    id: str | None = Field(None, description="Show this request's headers and bodies.")
    path: PathText | None = Field(None, min_length=1, description="Write them to this HAR file.")


class RequestRow(Output):
    id: int
    method: Verbatim | None = None
    url: str | None = None
    status: int | None = None
    duration_ms: int | None = None
    stubbed: bool | None = None
    error: str | None = None


class RequestsReply(Reply):
    capture: Verbatim | None = None
    requests: list[RequestRow] = []
    request_headers: list[str] = []
    request_body: str | None = None
    response_headers: list[str] = []
    response_body: str | None = None
    cursor: int | None = Field(None, description="Pass it as since to read on.")
    more: bool | None = None
    path: PathText | None = None
    warnings: list[str] = []
