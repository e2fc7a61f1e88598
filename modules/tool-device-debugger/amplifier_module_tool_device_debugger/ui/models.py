"""Inputs and outputs of the operations that read and drive the screen, and the selector."""

import json
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, field_validator, model_serializer, model_validator

from ..core.errors import DebuggerError
from ..core.models import Input, Limit, NumberedLine, Output, Reply, TargetRequest
from ..core.roles import PathText, Role, SecretText, Verbatim
from ..core.text import one_line
from ..crash.models import CrashSummary, RuntimeIssue
from ..tools.ui_drivers.base import parse_keys

_Text = Annotated[str | None, Field(max_length=2000)]
_EXAMPLE = 'such as "Save" or {"identifier": "save"}'


def _from_bare_string(value: Any) -> Any:
    if isinstance(value, int | float) and not isinstance(value, bool):
        value = str(value)
    return {"name": value} if isinstance(value, str) else value


class Selector(Input):
    """Every key that is given must match."""

    name: _Text = Field(None, description="An identifier or a label: what a bare string means.")
    identifier: _Text = None
    label: _Text = None
    label_contains: _Text = None
    value: _Text = None
    type: _Text = None
    within: "Annotated[Selector, BeforeValidator(_from_bare_string)] | None" = None
    index: int | None = Field(None, ge=0, description="Which of several, from 0, as they read.")
    ref: _Text = None

    @model_validator(mode="before")
    @classmethod
    def _has_known_keys(cls, data: Any) -> Any:
        if isinstance(data, dict):
            if "id" in data and "identifier" not in data:
                data = {"identifier" if key == "id" else key: data[key] for key in data}
            if unknown := [str(key) for key in data if key not in cls.model_fields]:
                keys = ", ".join(list(cls.model_fields)[1:])
                raise ValueError(f"a selector has no key {one_line(unknown[0], 40)}; use {keys}")
        return data

    @model_validator(mode="after")
    def _names_something(self) -> Self:
        stated = {key: getattr(self, key) for key in self.model_fields_set}
        if not stated.keys() - {"index", "within"}:
            raise ValueError(f"the selector is empty; name an element, {_EXAMPLE}")
        for key, text in stated.items():
            is_blank = isinstance(text, str) and not text.strip(" ")
            if is_blank and key != "value":
                what = "the selector" if key == "name" else f"the selector's {key}"
                raise ValueError(f"{what} is empty; name an element, {_EXAMPLE}")
        if self.ref and len(stated) > 1:
            raise ValueError("a ref names one element, so it takes no other key")
        return self

    @model_serializer
    def as_written(self) -> Any:
        stated = {key: value for key, value in self if value is not None}
        if self.within:
            stated["within"] = self.within.as_written()
        return stated["name"] if stated.keys() == {"name"} else stated

    def __str__(self) -> str:
        return one_line(json.dumps(self.as_written(), ensure_ascii=False), 160)


# The annotation of a parameter that takes a selector.
Selecting = Annotated[Selector, BeforeValidator(_from_bare_string), Role.SELECTOR]


Direction = Literal["up", "down", "left", "right"]


class TreeRequest(TargetRequest):
    path: PathText | None = Field(None, description="A saved tree, to read instead of a target.")

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if self.path is not None and self.target is not None:
            raise ValueError("pass path or target, not both")
        return self


class UiDump(TreeRequest):
    detail: Literal["compact", "full"] = Field(
        "compact", description="full also lists keys and what is hidden or off screen."
    )


class Find(TreeRequest):
    selector: Selecting = Field(description="See topic=selectors.")
    limit: Limit = Field(10, description="How many matches to return.")
    scale: float | None = Field(
        None, gt=0, le=10, description="With path: pixels per point. Saved trees lack it."
    )

    @model_validator(mode="after")
    def _scale_goes_with_path(self) -> Self:
        if self.scale is not None and self.path is None:
            raise ValueError("scale goes with path; a target reports its own")
        return self


class ScreenReply(Reply):
    target: Verbatim | None = None
    app: str | None = Field(None, description="The app that was observed.")
    warnings: list[str] = []


class OutlineReply(ScreenReply):
    outline: str | None = Field(None, description="One element a line, each with its ref.")


class Box(Output):
    x: float
    y: float
    w: float
    h: float


class Spot(Output):
    x: float
    y: float


class Match(Output):
    ref: str
    type: str
    label: str | None = None
    identifier: str | None = None
    value: str | None = None
    placeholder: str | None = None
    enabled: bool
    selected: bool | None = None
    visible: bool
    place: str | None = Field(None, description="Where it is, when it is not visible.")
    frame_points: Box | None = None
    center_points: Spot | None = None
    frame_pixels: Box | None = None
    center_pixels: Spot | None = None


class FindReply(ScreenReply):
    count: int = 0
    matches: list[Match] = []
    scale: float | None = Field(None, description="Pixels per point.")


class ActionRequest(TargetRequest):
    settle_s: float = Field(
        0.8, ge=0, le=60, description="How long to wait for the screen to start changing."
    )


class TouchRequest(ActionRequest):
    wait_s: float = Field(3, ge=0, le=600, description="How long to wait until it can be touched.")


class Press(ActionRequest):
    duration_s: float | None = Field(
        None, gt=0, le=10, description="How long to hold, for a long press."
    )
    count: int = Field(1, ge=1, le=3, description="2 is a double tap.")

    @model_validator(mode="after")
    def _is_one_gesture(self) -> Self:
        if self.duration_s and self.count > 1:
            raise ValueError("pass duration_s for a long press or count for several taps, not both")
        return self


class Tap(Press, TouchRequest):
    selector: Selecting = Field(description="See topic=selectors.")


class TapXy(Press):
    x_points: float = Field(description="From the left edge, in points, not pixels.")
    y_points: float = Field(description="From the top edge, in points, not pixels.")


class TypeText(TouchRequest):
    selector: Selecting = Field(description="The field.")
    text: SecretText | None = Field(None, max_length=10_000, description='"" clears the field.')
    text_env: Annotated[str, Role.VARIABLE_NAME] | None = Field(
        None, min_length=1, description="Instead of text: the variable that holds a secret."
    )
    append: bool = Field(False, description="Add to the field's text instead of replacing it.")
    submit: bool = Field(False, description="Press return once the text is verified.")
    secure: bool = Field(False, description="Treat the text as a secret, in any field.")

    @model_validator(mode="after")
    def _has_one_text(self) -> Self:
        if (self.text is None) == (self.text_env is None):
            raise ValueError("pass exactly one of text and text_env")
        return self


class Key(ActionRequest):
    key: str = Field(
        max_length=100, description="Such as return, delete, tab, up, cmd+a, home or lock."
    )
    count: int = Field(1, ge=1, le=200, description="How many times.")

    @field_validator("key")
    @classmethod
    def _is_known(cls, key: str) -> str:
        try:
            parse_keys(key)
        except DebuggerError as error:
            raise ValueError(f"{error.message} {error.hint}") from None
        return key


class Swipe(ActionRequest):
    direction: Direction | None = Field(
        None, description="How the finger moves: up shows what is below."
    )
    selector: Selecting | None = Field(None, description="With direction: the element to swipe.")
    x_points: float | None = Field(None, description="Instead of direction: where to start.")
    y_points: float | None = None
    to_x_points: float | None = Field(None, description="Where to end.")
    to_y_points: float | None = None
    duration_s: float = Field(0.3, ge=0.05, le=10, description="A slower swipe has less momentum.")

    @property
    def coordinates(self) -> list[float]:
        given = (self.x_points, self.y_points, self.to_x_points, self.to_y_points)
        return [number for number in given if number is not None]

    @model_validator(mode="after")
    def _is_one_stroke(self) -> Self:
        numbers = self.coordinates
        if len(numbers) != (0 if self.direction else 4):
            raise ValueError(
                "pass direction, or else all of x_points, y_points, to_x_points and to_y_points"
            )
        if numbers and self.selector:
            raise ValueError("selector goes with direction, not with coordinates")
        if numbers and numbers[:2] == numbers[2:]:
            raise ValueError("a swipe must end somewhere else than it starts")
        return self


class ScrollTo(ActionRequest):
    selector: Selecting = Field(description="What to bring into view.")
    direction: Direction | None = Field(
        None, description="Where it lies, if it is not in the tree yet. Default: down, then up."
    )
    within: Selecting | None = Field(None, description="The list to search, among several.")
    limit: int = Field(40, ge=1, le=1000, description="The most swipes.")


class Alert(TouchRequest):
    action: Literal["accept", "dismiss"] | None = Field(
        None, description="Press the button with this meaning. Default: only read the alert."
    )
    button: str | None = Field(
        None, min_length=1, description="Instead of action: the button's label."
    )

    @model_validator(mode="after")
    def _is_one_answer(self) -> Self:
        if self.action and self.button:
            raise ValueError("pass action or button, not both")
        return self


class WaitFor(TargetRequest):
    selector: Selecting = Field(description="See topic=selectors.")
    gone: bool = Field(False, description="Wait until it has left the screen instead.")


class ActionReply(ScreenReply):
    selector: dict[str, Any] | None = Field(
        None, description="The element acted on, as a selector that works in a later run."
    )
    changed: bool | None = Field(None, description="Whether the tree changed.")
    diff: str | None = Field(None, description="What appeared (+), disappeared (-) or changed (~).")
    readback: str | None = Field(None, description="What the switch or the field holds now.")
    logs: list[NumberedLine] = Field([], description="The app's last lines since the input.")
    capture: Verbatim | None = None
    since: int | None = Field(None, description="The cursor from before the input.")
    crash: CrashSummary | None = None
    issues: list[RuntimeIssue] = Field([], description="What the runtime reported since the input.")
    requests: list[str] = Field([], description="Its HTTP requests since the input, a line each.")


class TypeReply(ActionReply):
    verified: bool | None = Field(None, description="Whether the field holds the text.")
    secure: bool | None = Field(None, description="True when the text was kept secret.")


class AlertReply(ActionReply):
    text: str | None = None
    buttons: list[str] = []


class WaitForReply(OutlineReply):
    element: Match | None = None
    selector: dict[str, Any] | None = None
    crash: CrashSummary | None = None
