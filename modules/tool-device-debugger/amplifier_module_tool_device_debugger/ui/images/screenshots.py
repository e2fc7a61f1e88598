"""`screenshot`."""

from PIL import Image, ImageDraw, ImageFont

from ...core.call import Call
from ...core.errors import DebuggerError
from ...targets.abilities.display import Display
from ...tools.accessibility.element import Rect
from ...tools.accessibility.kinds import CONTROLS
from ..lines import named
from ..matching import resolve
from ..outline import outline
from ..reading import whereabouts
from ..selector import Selector
from ..words import shown
from .contract import Screenshot, ScreenshotReply
from .files import IMAGE_SUFFIXES, destination, encode_image, new_media_file, save
from .shot import Shot, box_of, size_of, take_shot

# Models' APIs reject an image of over 2,000 pixels a side or, in base64, of over 1 MB.
_MODEL_PIXELS = 2000
_MODEL_BYTES = 740_000
_PREVIEW_PIXELS = 1400
_CONTROL_COLOUR, _OTHER_COLOUR = (215, 0, 110), (0, 95, 200)
_TAG_POINTS = 11
_TEXTS = ("text", "heading")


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
        reply.summary = reply.summary[:-1] + "; to look at it, open preview_path."
    return reply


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
    """One pixel a point where possible, so that a position read off it needs no conversion."""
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
