"""Choosing which frames a reply shows, and how."""

from collections.abc import Iterable
from pathlib import PurePosixPath

from ..core.project import Project
from ..core.text import one_line
from ..tools.reports.model import StackFrame
from .contract import Frame, Source
from .source import source_around

_SOURCE_TRIES = 4


def short(text: str, limit: int) -> str:
    text = one_line(text[: limit * 4], limit * 40)
    return text if len(text) <= limit else f"{text[: limit - 3]}..."


def shown(project: Project, frame: StackFrame, width: int = 120) -> Frame:
    file = frame.file and project.relative(frame.file)
    if file and file.startswith("/"):
        file = PurePosixPath(file).name
    return Frame(
        index=frame.index,
        image=frame.image and short(frame.image.name, 60),
        symbol=frame.symbol and short(frame.symbol, width),
        file=file and short(file, 120),
        line=frame.line,
        image_offset=None if frame.symbol else frame.offset,
    )


def top_and(frames: list[StackFrame], count: int, *kept: StackFrame | None) -> list[StackFrame]:
    chosen = {frame.index: frame for frame in (*frames[:count], *kept) if frame}
    return [chosen[index] for index in sorted(chosen)]


def place_of(frame: StackFrame) -> str:
    """Where a frame is, in as few words as tell it."""
    if frame.file and frame.line:
        return f"{short(PurePosixPath(frame.file).name, 60)}:{frame.line}"
    if frame.symbol and not frame.symbol.startswith("<"):
        return short(frame.symbol, 70)
    image = short(frame.image.name, 60) if frame.image else "an unknown image"
    return image if frame.offset is None else f"{image} + {frame.offset}"


def first_source(
    project: Project, frames: Iterable[StackFrame]
) -> tuple[StackFrame, Source] | tuple[None, None]:
    """The first of these frames that lies in a file of the project, and its source."""
    by_file: dict[str, StackFrame] = {}
    for frame in frames:
        if frame.file and frame.line:
            by_file.setdefault(frame.file, frame)
    for frame in list(by_file.values())[:_SOURCE_TRIES]:
        if source := source_around(project, frame.file, frame.line):
            return frame, source
    return None, None
