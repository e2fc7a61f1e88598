"""`screenshot`: takes an image of the screen, and maps the tree's points to its pixels."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field

from PIL import Image, ImageDraw, ImageFilter, ImageFont, ImageStat

from ...core.call import Call
from ...core.errors import DebuggerError
from ...targets.abilities.screen import Display, Screen
from ...targets.tiers import ability_of
from ...tools.accessibility.element import CONTROLS, Rect
from ..models import Box, Selector
from ..outline import named, outline
from ..queries import whereabouts
from ..reader import SceneReader
from ..scene import Scene
from ..selectors import resolve
from ..text import shown
from .difference import PixelBox
from .files import IMAGE_SUFFIXES, decode_image, destination, encode_image, new_media_file, save
from .models import Screenshot, ScreenshotReply, Size

_OPTIONAL_TREE_S = 5.0
_SAME_SHAPE = 0.01
_CLEARLY_BETTER = 1.2
_SAMPLED_ELEMENTS = 100

# Models' APIs reject an image of over 2,000 pixels a side or, in base64, of over 1 MB.
_MODEL_PIXELS = 2000
_MODEL_BYTES = 740_000
_PREVIEW_PIXELS = 1400
_CONTROL_COLOUR, _OTHER_COLOUR = (215, 0, 110), (0, 95, 200)
_TAG_POINTS = 11
_TEXTS = ("text", "heading")


@dataclass
class Shot:
    image: Image.Image
    scale: float | None = None
    scene: Scene | None = None  # only when its frames lie on this image
    png: bytes | None = None  # the image as the target encoded it, while it is unaltered
    warnings: list[str] = field(default_factory=list)

    def pixels(self, frame: Rect) -> PixelBox:
        assert self.scale
        return pixel_box(frame, self.scale, self.image.size)

    def points(self, box: PixelBox) -> Rect | None:
        return Rect(*(edge / self.scale for edge in frame_of(box))) if self.scale else None


def screenshot(call: Call, request: Screenshot, display: Display) -> ScreenshotReply:
    named_file = destination(call, request.path, IMAGE_SUFFIXES) if request.path else None
    shot = take_shot(call, display, needs_tree=request.annotate or request.selector is not None)
    image = _annotated(shot) if request.annotate else shot.image
    subject, frame = display.target.name, None
    if request.selector:
        subject, frame = _subject(shot, request.selector)
        image = image.crop(shot.pixels(frame))
    size_points = size_of(image, shot.scale) if shot.scale else None
    image, scale = _reduced(image, shot.scale, request.max_pixels or max(image.size))
    file = named_file or new_media_file(call, "screen.png")
    as_taken = shot.png if image is shot.image and file.suffix.lower() == ".png" else None
    data = as_taken or encode_image(image, file.suffix)
    save(file, data)
    reply = ScreenshotReply(
        summary=f"Saved {image.width}x{image.height} px of {subject}.",
        target=display.target.id,
        app=shown(shot.scene.app[:100]) if shot.scene else None,
        path=str(file),
        size_pixels=size_of(image),
        size_points=size_points,
        scale=scale,
        frame_points=box_of(frame) if frame else None,
        outline=outline(shot.scene) if shot.scene and request.annotate else None,
        warnings=shot.warnings,
    )
    if scale is None:
        reply.warnings.append(
            "The target did not state its scale, so the size in points is unknown."
        )
    if max(image.size) > _MODEL_PIXELS or len(data) > _MODEL_BYTES:
        reply.preview_path, reply.preview_scale = _preview(call, image, scale)
        reply.summary = (
            reply.summary[:-1] + "; preview_path has it at a size that a model can take."
        )
    return reply


def pixel_box(frame: Rect, scale: float, size: tuple[int, int]) -> PixelBox:
    """Return the box of every pixel of the image that the frame touches."""
    inside = Rect(*(round(edge * scale, 2) for edge in frame)).overlap(Rect(0, 0, *size))
    if inside.is_empty:
        return 0, 0, 0, 0
    return int(inside.x), int(inside.y), math.ceil(inside.right), math.ceil(inside.bottom)


def frame_of(box: PixelBox) -> Rect:
    return Rect(box[0], box[1], box[2] - box[0], box[3] - box[1])


def box_of(frame: Rect) -> Box:
    return Box(**{name: round(edge, 2) for name, edge in frame._asdict().items()})


def size_of(image: Image.Image, scale: float = 1) -> Size:
    return Size(w=round(image.width / scale, 2), h=round(image.height / scale, 2))


def take_shot(call: Call, display: Display, needs_tree: bool) -> Shot:
    """Take a screenshot and read its tree. Unless `needs_tree`, a failed read is a warning."""
    warnings: list[str] = []
    scene = _scene(call, display, SceneReader.read, warnings) if needs_tree else None
    data, scale = display.screenshot(), display.scale()
    if scene is None:
        briefly = call.with_scope(call.scope.within(_OPTIONAL_TREE_S))
        try:
            scene = _scene(briefly, display, SceneReader.read_once, warnings)
        except DebuggerError as error:
            call.scope.check_cancelled()
            warnings.append(f"With no tree ({error.code}), a landscape screen may lie on its side.")
    try:
        image = decode_image(data, f"The screenshot of {display.target.name}")
    except DebuggerError as error:
        raise DebuggerError("tool_failed", error.message, "Try again.") from None
    shot = lined_up(Shot(image, scale, warnings=warnings), scene)
    shot.png = data if shot.image is image and data.startswith(b"\x89PNG") else None
    if needs_tree and not shot.scene:
        raise DebuggerError(
            "unsupported",
            f"The elements of {display.target.label} have no frames that fit its screenshot.",
            "A plain screenshot works. Frames need a simulator, or WebDriverAgent on a phone.",
        )
    return shot


def lined_up(shot: Shot, scene: Scene | None) -> Shot:
    """Turn the image to match the tree, and take the scale from the two if they agree."""
    if scene is None or not scene.tree.has_geometry:
        return shot
    width, height = shot.image.size
    screen = scene.bounds
    if not _has_shape(screen, width, height) and _has_shape(screen, height, width):
        shot.image, is_sure = _upright(shot.image, scene)
        if not is_sure:
            shot.warnings.append("The image lay on its side and was turned; it may be upside down.")
    if _has_shape(screen, *shot.image.size):
        shot.scale, shot.scene = round(shot.image.width / screen.w, 4), scene
    else:
        shot.warnings.append(
            f"The tree spans {screen.w:g}x{screen.h:g} pt, which is not the shape of the "
            f"{width}x{height} px image, so the two were not lined up."
        )
    return shot


def _scene(
    call: Call, display: Display, read: Callable[[SceneReader], Scene], warnings: list[str]
) -> Scene:
    reader = SceneReader(call, ability_of(call, display.target, Screen))
    scene = read(reader)
    if reader.shows_another_app(scene):
        warnings.append(reader.warnings(scene)[0])
    return scene


def _has_shape(screen: Rect, width: int, height: int) -> bool:
    return math.isclose(screen.w / screen.h, width / height, rel_tol=_SAME_SHAPE)


def _upright(image: Image.Image, scene: Scene) -> tuple[Image.Image, bool]:
    """Turn a sideways image the way that puts ink where the labels are, and say if that is sure."""
    screen = scene.bounds
    reduced = image.convert("L").reduce(max(1, round(image.width / screen.h)))
    ink = reduced.filter(ImageFilter.FIND_EDGES)
    labelled = [e for e in scene.items if e.label.strip() and scene.is_visible(e)]
    frames = sorted(map(scene.showing, labelled), key=lambda frame: frame.area)[:_SAMPLED_ELEMENTS]

    def score(turn: Image.Transpose) -> float:
        turned = ink.transpose(turn)
        boxes = [pixel_box(frame, turned.width / screen.w, turned.size) for frame in frames]
        return sum(ImageStat.Stat(turned.crop(box)).mean[0] for box in boxes if any(box))

    turns = (Image.Transpose.ROTATE_90, Image.Transpose.ROTATE_270)
    (worse, _), (better, turn) = sorted((score(turn), turn) for turn in turns)
    return image.transpose(turn), better > worse * _CLEARLY_BETTER


def _subject(shot: Shot, selector: Selector) -> tuple[str, Rect]:
    assert shot.scene
    element = resolve(shot.scene, selector)
    frame = shot.scene.showing(element)
    if place := whereabouts(shot.scene, element):
        raise DebuggerError(
            "not_found",
            f"The {named(element)} is {place}, so a crop would not show it.",
            "Bring it into view, with scroll_to or by closing what covers it.",
        )
    return named(element), frame


def _reduced(
    image: Image.Image, scale: float | None, side: int
) -> tuple[Image.Image, float | None]:
    factor = side / max(image.size)
    if factor >= 1:
        return image, scale
    size = max(1, round(image.width * factor)), max(1, round(image.height * factor))
    reduced = image.resize(size, Image.Resampling.LANCZOS, reducing_gap=1.5)
    return reduced, scale and round(scale * factor, 4)


def _preview(call: Call, image: Image.Image, scale: float | None) -> tuple[str, float | None]:
    """Save a copy small enough for a model, at one pixel per point where possible."""
    side = min(_PREVIEW_PIXELS, round(max(image.size) / (scale or 1)))
    small, small_scale = _reduced(image, scale, side)
    suffix, data = ".png", encode_image(small)
    while len(data) > _MODEL_BYTES:  # a photograph
        small, small_scale = _reduced(image, scale, side)
        suffix, data, side = ".jpg", encode_image(small, ".jpg"), side * 3 // 4
    file = new_media_file(call, f"preview{suffix}")
    save(file, data)
    return str(file), small_scale


def _annotated(shot: Shot) -> Image.Image:
    scene, scale = shot.scene, shot.scale
    assert scene and scale
    image = shot.image.convert("RGB")
    draw = ImageDraw.Draw(image)
    font = ImageFont.load_default(max(8, _TAG_POINTS * scale))
    tags = []
    for element in filter(scene.is_visible, scene.items):
        box = shot.pixels(scene.showing(element))
        colour = _CONTROL_COLOUR if element.type in CONTROLS else _OTHER_COLOUR
        draw.rectangle(box, outline=colour, width=max(1, round(scale)))
        tags.append((f" {scene.refs[element]} ", box, colour, element.type in _TEXTS))
    taken: set[tuple[float, int]] = set()
    for text, (_, top, right, _), colour, is_text in tags:  # last, so that no frame crosses one
        width = draw.textlength(text, font)
        # Text fills its frame, so its ref goes beside it.
        corner = (min(image.width, max(width, right + width * is_text)), top)
        while corner in taken:
            corner = (corner[0] - round(width), top)
        taken.add(corner)
        draw.rectangle(draw.textbbox(corner, text, font, anchor="rt"), fill=colour)
        draw.text(corner, text, "white", font, anchor="rt")
    return image
