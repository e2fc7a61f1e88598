"""Finds where two images of one size differ. Pillow makes every pass over pixels, in C."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from PIL import Image, ImageChops, ImageDraw

PixelBox = tuple[int, int, int, int]  # left, top, right, bottom, in pixels

# Changes in touching cells are one region. One pixel must still show in a cell's mean.
_CELL = 16
_RUN = re.compile(rb"[^\0]+(?:\0[^\0]+)*")  # a gap of one cell joins the words of a line
_ANY = [0] + [255] * 255
_PICTURE_SIDE = 1400
_GREYS, _CHANGED, _OUTLINE, _IGNORED = 16, 16, 17, 18
_PALETTE = [
    *(150 + level * 7 for level in range(_GREYS) for _ in "rgb"),
    *(230, 0, 40),
    *(255, 140, 0),
    *(190, 215, 245),
]


@dataclass(frozen=True)
class Difference:
    mask: Image.Image  # 255 where a pixel changed, over `extent` only
    extent: PixelBox
    changed_pixels: int
    regions: list[PixelBox]  # largest first


def compare(
    before: Image.Image, after: Image.Image, tolerance: int, ignored: Iterable[PixelBox]
) -> Difference | None:
    """Find the changed pixels. None if no channel differs by more than the tolerance."""
    if before.mode != after.mode:
        before, after = before.convert("RGBA"), after.convert("RGBA")
    distance = ImageChops.difference(before, after)
    for box in ignored:
        distance.paste((0,) * len(distance.mode), box)
    extent = distance.getbbox(alpha_only=False)
    if extent is None:
        return None
    threshold = [0] * (tolerance + 1) + [255] * (255 - tolerance)
    exceeding = distance.crop(extent).point(threshold * len(distance.mode))
    mask = exceeding.convert("L")
    if exceeding.mode == "RGBA" and exceeding.getbbox():  # the alpha itself changed
        mask = ImageChops.lighter(mask, exceeding.getchannel("A"))
    mask = mask.point(_ANY)
    regions = [_moved(box, extent[0], extent[1]) for box in _regions(mask)]
    regions.sort(key=lambda box: (box[0] - box[2]) * (box[3] - box[1]))
    return Difference(mask, extent, mask.histogram()[255], regions) if regions else None


def covered_pixels(size: tuple[int, int], boxes: list[PixelBox]) -> int:
    if not boxes:
        return 0
    mask = Image.new("L", size)
    for box in boxes:
        mask.paste(255, box)
    return mask.histogram()[255]


def _regions(mask: Image.Image) -> Iterator[PixelBox]:
    for cells in _touching_cells(mask.reduce(_CELL)):
        left, top, right, bottom = (edge * _CELL for edge in cells)
        if tight := mask.crop((left, top, right, bottom)).getbbox():
            yield _moved(tight, left, top)


def _touching_cells(grid: Image.Image) -> Iterator[PixelBox]:
    """Yield the bounds of each connected group of changed cells, from the runs in each row."""
    data, width = grid.tobytes(), grid.width
    rows = [
        {run.span() for run in _RUN.finditer(data[start : start + width])}
        for start in range(0, len(data), width)
    ]
    for top, runs in enumerate(rows):
        while runs:
            left, right = runs.pop()
            bottom, pending = top, [(top, left, right)]
            while pending:
                row, start, end = pending.pop()
                left, right, bottom = min(left, start), max(right, end), max(bottom, row)
                for near in (row - 1, row + 1):
                    if top <= near < len(rows):
                        touching = {run for run in rows[near] if run[0] <= end and start <= run[1]}
                        rows[near] -= touching
                        pending += [(near, *run) for run in touching]
            yield left, top, right, bottom + 1


def _moved(box: PixelBox, x: int, y: int) -> PixelBox:
    return box[0] + x, box[1] + y, box[2] + x, box[3] + y


def picture(after: Image.Image, difference: Difference, ignored: Iterable[PixelBox]) -> Image.Image:
    """Draw the later image, faded and reduced, with changes in red and ignored areas in blue."""
    factor = min(_CELL, -(-max(after.size) // _PICTURE_SIDE))
    canvas = after.convert("L").reduce(factor).point([v * _GREYS // 256 for v in range(256)])
    for box in ignored:
        canvas.paste(_IGNORED, _shrunk(box, factor))
    changed = difference.mask.reduce(factor).point(_ANY)
    canvas.paste(_CHANGED, _shrunk(difference.extent, factor)[:2], changed)
    draw = ImageDraw.Draw(canvas)
    for region in difference.regions:
        left, top, right, bottom = _shrunk(region, factor)
        draw.rectangle((left - 4, top - 4, right + 4, bottom + 4), outline=_OUTLINE, width=2)
    canvas.putpalette(_PALETTE)
    return canvas


def _shrunk(box: PixelBox, factor: int) -> PixelBox:
    return box[0] // factor, box[1] // factor, box[2] // factor, box[3] // factor
