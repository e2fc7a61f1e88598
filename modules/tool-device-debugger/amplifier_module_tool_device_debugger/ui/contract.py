"""Inputs and outputs of the operations that read and drive the screen."""

from typing import Literal, Self

from pydantic import Field, model_validator

from ..core.contract import Limit, Output, Reply, TargetRequest
from .selector import Selecting


class TreeRequest(TargetRequest):
    path: str | None = Field(None, description="A saved tree, to read instead of a target.")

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
        None, gt=0, le=10, description="With path: pixels per point, which no tree records."
    )

    @model_validator(mode="after")
    def _scale_goes_with_path(self) -> Self:
        if self.scale is not None and self.path is None:
            raise ValueError("scale goes with path; a target reports its own")
        return self


class ScreenReply(Reply):
    target: str | None = None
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
