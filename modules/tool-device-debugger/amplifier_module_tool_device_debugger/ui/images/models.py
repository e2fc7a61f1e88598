"""Inputs and outputs of `screenshot`, `record_video` and `visual_diff`."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from ...core.models import Input, Limit, Output, Reply, TargetRequest
from ...core.roles import PathText, Role, Verbatim
from ..models import Box, ScreenReply, Selecting

MAX_VIDEO_S = 1800
_Coordinate = Annotated[float, Field(ge=-100_000, le=100_000)]
_Length = Annotated[float, Field(gt=0, le=100_000)]


class Screenshot(TargetRequest):
    path: PathText | None = Field(
        None, description="A .png or .jpg to write. Default: in the store."
    )
    selector: Selecting | None = Field(None, description="Crop to this element.")
    annotate: bool = Field(False, description="Draw each element's frame and ref.")
    max_pixels: int | None = Field(None, ge=16, description="Reduce the longer side to this.")


class Size(Output):
    w: float
    h: float


class ScreenshotReply(ScreenReply):
    path: PathText
    size_pixels: Size
    size_points: Size | None = None
    scale: float | None = Field(None, description="Pixels of this file per point.")
    frame_points: Box | None = Field(None, description="The part of the screen in a crop.")
    preview_path: PathText | None = Field(None, description="A copy that a model can be shown.")
    preview_scale: float | None = None
    outline: str | None = None


class RecordVideo(TargetRequest):
    action: Literal["start", "stop"] | None = Field(
        None, description="Leave it out, with duration_s, to record in one call."
    )
    path: PathText | None = Field(
        None, description="An .mp4 or .mov to write. Default: in the store."
    )
    duration_s: float | None = Field(None, gt=0, le=MAX_VIDEO_S, description="When to stop.")

    @model_validator(mode="after")
    def _stop_takes_nothing(self) -> Self:
        if self.action == "stop" and (self.path or self.duration_s):
            raise ValueError("path and duration_s are given at the start, not with action=stop")
        return self


class VideoReply(Reply):
    job: Verbatim
    target: Verbatim
    path: PathText | None = None
    duration_s: float | None = None
    size_bytes: int | None = None


class Rectangle(Input):
    x: _Coordinate
    y: _Coordinate
    w: _Length
    h: _Length


def _as_area(value: Any) -> Any:
    keys = value.keys() if isinstance(value, dict) else set()
    if keys & {"x", "y", "w", "h"}:
        raise ValueError("give a rectangle its unit: {frame_points: {x, y, w, h}} or frame_pixels")
    return value if keys & Area.model_fields.keys() else {"selector": value}


class Area(Input):
    selector: Selecting | None = None
    frame_points: Rectangle | None = None
    frame_pixels: Rectangle | None = None

    @model_validator(mode="after")
    def _is_one_area(self) -> Self:
        if len(self.model_fields_set) != 1:
            raise ValueError("each area is one of a selector, frame_points and frame_pixels")
        return self


class VisualDiff(TargetRequest):
    baseline: PathText = Field(min_length=1, description="The earlier image.")
    path: PathText | None = Field(
        None, min_length=1, description="The later image. Default: the screen."
    )
    tree: PathText | None = Field(
        None, description="With path: its saved tree, to name what changed."
    )
    scale: float | None = Field(None, gt=0, le=10, description="With path: pixels per point.")
    ignore: list[Annotated[Area, BeforeValidator(_as_area), Role.SELECTOR]] = Field(
        [],
        max_length=100,
        description='Selectors, {frame_points: {x, y, w, h}}, frame_pixels, or "status_bar".',
    )
    tolerance: int = Field(
        0, ge=0, le=254, description="The largest colour difference to ignore, out of 255."
    )
    max_percent: float | None = Field(
        None, ge=0, le=100, description="Fail with mismatch if more of the image changed."
    )
    limit: Limit = Field(8, description="How many regions to list.")

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if self.path and self.target:
            raise ValueError("pass path or target, not both")
        if not self.path and (self.tree or self.scale):
            raise ValueError("tree and scale go with path; a target reports its own")
        return self


class Region(Output):
    frame_pixels: Box
    frame_points: Box | None = None
    elements: list[str] = Field([], description="What is there now, as in ui_dump.")


class DiffReply(ScreenReply):
    changed: bool = False
    changed_percent: float = Field(
        0, description="The share that changed, of the pixels not ignored."
    )
    changed_pixels: int = 0
    regions: list[Region] = []
    path: PathText | None = Field(
        None, description="The diff image: red changed, blue was ignored."
    )
    screenshot: PathText | None = Field(None, description="The screen that was compared.")
    size_pixels: Size | None = None
    size_points: Size | None = None
    scale: float | None = None
