"""An image of the screen, lined up with the tree. This is where points become pixels."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field

from PIL import Image, ImageFilter, ImageStat

from ...core.call import Call
from ...core.errors import DebuggerError
from ...targets.abilities.display import Display
from ...targets.abilities.screen import Screen
from ...targets.tiers import ability_of
from ...tools.accessibility.element import Rect
from ..contract import Box
from ..scene import Scene
from ..viewing import Viewer
from .contract import Size
from .difference import PixelBox
from .files import decode_image

_OPTIONAL_TREE_S = 5.0
_SAME_SHAPE = 0.01
_CLEARLY_BETTER = 1.2
_SAMPLED_ELEMENTS = 100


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


def pixel_box(frame: Rect, scale: float, size: tuple[int, int]) -> PixelBox:
    """Every pixel of the image that the frame touches."""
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
    """Without `needs_tree`, a driver that is missing or stuck costs only a warning."""
    warnings: list[str] = []
    scene = _scene(call, display, Viewer.look, warnings) if needs_tree else None
    data, scale = display.screenshot(), display.scale()
    if scene is None:
        briefly = call.with_scope(call.scope.within(_OPTIONAL_TREE_S))
        try:
            scene = _scene(briefly, display, Viewer.glance, warnings)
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


def _scene(
    call: Call, display: Display, read: Callable[[Viewer], Scene], warnings: list[str]
) -> Scene:
    viewer = Viewer(call, ability_of(call, display.target, Screen))
    scene = read(viewer)
    if viewer.shows_another_app(scene):
        warnings.append(viewer.warnings(scene)[0])
    return scene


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


def _has_shape(screen: Rect, width: int, height: int) -> bool:
    return math.isclose(screen.w / screen.h, width / height, rel_tol=_SAME_SHAPE)


def _upright(image: Image.Image, scene: Scene) -> tuple[Image.Image, bool]:
    """No tree says which way the device was turned; the right way has ink where the labels are."""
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
