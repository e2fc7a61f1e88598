"""`visual_diff`: compares an image with a baseline, and names the elements that changed."""

from concurrent.futures import ThreadPoolExecutor

from PIL import Image

from ...capture.lookup import target_for
from ...core.call import Call
from ...core.errors import DebuggerError
from ...core.models import Failure
from ...core.text import counted
from ...targets.abilities.screen import Display
from ...targets.tiers import ability_of
from ...tools.accessibility.element import Rect
from ..outline import line_for
from ..overlays import status_bar_frame
from ..reader import saved_scene
from ..scene import Scene
from ..selectors import matches, no_match
from .difference import PixelBox, compare, covered_pixels, picture
from .files import encode_image, new_media_file, read_image, save
from .models import Area, DiffReply, Region, VisualDiff
from .screenshots import Shot, box_of, frame_of, lined_up, pixel_box, size_of, take_shot

_STATUS_BAR = "status_bar"
_NAMED_ELEMENTS = 3


def visual_diff(call: Call, request: VisualDiff) -> DiffReply:
    reply = DiffReply(summary="")
    before, shot = _saved(call, request) if request.path else _live(call, request, reply)
    after = shot.image
    if before.size != after.size:
        raise _other_size(before, after).with_evidence(screenshot=reply.screenshot)
    ignored = [box for area in request.ignore for box in _boxes(shot, area)]
    compared = after.width * after.height - covered_pixels(after.size, ignored)
    if not compared:
        raise DebuggerError(
            "invalid_input", "ignore covers the whole image.", "Ignore less, so that it can fail."
        )
    reply.size_pixels, reply.scale, reply.warnings = size_of(after), shot.scale, shot.warnings
    reply.size_points = size_of(after, shot.scale) if shot.scale else None
    difference = compare(before, after, request.tolerance, ignored)
    if difference is None:
        reply.summary = f"No pixel changed{_allowances(request)}."
        return reply
    percent = 100 * difference.changed_pixels / compared
    reply.changed, reply.changed_pixels = True, difference.changed_pixels
    reply.changed_percent = float(f"{percent:.3g}")  # one pixel must not round to nothing
    reply.regions = [_region(shot, box) for box in difference.regions[: request.limit]]
    if more := len(difference.regions) - len(reply.regions):
        reply.left_out = {"regions": f"the {more} smallest; raise limit"}
    file = new_media_file(call, "diff.png")
    save(file, encode_image(picture(after, difference, ignored)))
    reply.path = str(file)
    share = f"{reply.changed_percent:g}%" if percent >= 0.01 else "Under 0.01%"
    regions = counted(len(difference.regions), "region")
    reply.summary = f"{share} of the image changed, in {regions}{_allowances(request)}."
    if request.max_percent is not None and percent > request.max_percent:
        reply.summary = f"{reply.summary[:-1]}; max_percent is {request.max_percent:g}."
        hint = "Look at path. If the change is meant, save a new baseline with screenshot."
        reply.error = Failure(code="mismatch", message=reply.summary, hint=hint)
    return reply


def _saved(call: Call, request: VisualDiff) -> tuple[Image.Image, Shot]:
    files = [call.project.path(name or "") for name in (request.baseline, request.path)]
    with ThreadPoolExecutor(2) as pool:  # decoding is most of the work, and releases the GIL
        before, after = pool.map(read_image, files)
    shot = Shot(after, request.scale)
    if request.tree:
        scene = saved_scene(call, request.tree)
        shot, before = lined_up(shot, scene), lined_up(Shot(before), scene).image
    return before, shot


def _live(call: Call, request: VisualDiff, reply: DiffReply) -> tuple[Image.Image, Shot]:
    before = read_image(call.project.path(request.baseline))
    target = target_for(call, Display, request.target)
    selects = any(area.selector and area.selector.name != _STATUS_BAR for area in request.ignore)
    with call.turn(target.id):
        shot = take_shot(call, ability_of(call, target, Display), needs_tree=selects)
    file = new_media_file(call, "screen.png")
    save(file, shot.png or encode_image(shot.image))
    reply.target, reply.screenshot = target.id, str(file)
    return before, shot


def _other_size(before: Image.Image, after: Image.Image) -> DebuggerError:
    is_turned = before.size == after.size[::-1]
    return DebuggerError(
        "mismatch",
        f"The baseline is {before.width}x{before.height} px and the later image is "
        f"{after.width}x{after.height} px, so they cannot be compared.",
        "Take both in one orientation."
        if is_turned
        else "Take both on one model of device, at full size: not a crop or a preview.",
    )


def _allowances(request: VisualDiff) -> str:
    parts = [f"ignoring {counted(len(request.ignore), 'area')}"] if request.ignore else []
    parts += [f"with a tolerance of {request.tolerance}"] if request.tolerance else []
    return "".join(f", {part}" for part in parts)


def _boxes(shot: Shot, area: Area) -> list[PixelBox]:
    if rectangle := area.frame_pixels or area.frame_points:
        scale = 1 if area.frame_pixels else _scale_of(shot, "frame_points")
        box = pixel_box(Rect(**rectangle.model_dump()), scale, shot.image.size)
        if not any(box):
            raise DebuggerError(
                "invalid_input",
                f"An area is outside the {shot.image.width}x{shot.image.height} px image.",
                "Check its unit: frame_points or frame_pixels.",
            )
        return [box]
    assert area.selector
    if area.selector.name == _STATUS_BAR:
        size = size_of(shot.image, _scale_of(shot, _STATUS_BAR))
        return [shot.pixels(status_bar_frame(Rect(0, 0, size.w, size.h)))]
    if shot.scene is None:
        raise DebuggerError(
            "invalid_input",
            "Ignoring by selector needs a tree that fits the image.",
            "Pass tree, or ignore {frame_pixels: {x, y, w, h}}.",
        )
    if not (found := matches(shot.scene, area.selector)):
        raise no_match(shot.scene, area.selector)
    return [shot.pixels(shot.scene.showing(element)) for element in found]


def _scale_of(shot: Shot, what: str) -> float:
    if shot.scale is None:
        raise DebuggerError(
            "invalid_input",
            f"Ignoring {what} needs the image's scale, which is unknown.",
            "With path, pass scale or tree. Or ignore {frame_pixels: {x, y, w, h}}.",
        )
    return shot.scale


def _region(shot: Shot, box: PixelBox) -> Region:
    frame = shot.points(box)
    return Region(
        frame_pixels=box_of(frame_of(box)),
        frame_points=box_of(frame) if frame else None,
        elements=_elements_at(shot.scene, frame) if shot.scene and frame else [],
    )


def _elements_at(scene: Scene, frame: Rect) -> list[str]:
    """Describe the elements that best fit the region, without their containers."""
    if (bar := scene.overlay("status_bar")) and bar.frame.encloses(frame):
        return ["status bar"]
    fits = {}
    for element in filter(scene.is_on_screen, scene.items):
        own = scene.showing(element)
        shared = own.overlap(frame).area
        if shared > 0.2 * min(own.area, frame.area):
            fits[element] = shared / (own.area + frame.area - shared)
    best = sorted(fits, key=fits.__getitem__, reverse=True)[:_NAMED_ELEMENTS]
    return [
        line_for(scene, element, 60)
        for rank, element in enumerate(best)
        if not any(element.frame.encloses(better.frame) for better in best[:rank])
    ]
