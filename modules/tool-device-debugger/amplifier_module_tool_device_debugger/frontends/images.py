"""The images that a reply names, reduced to what a model needs."""

import base64
import io
from dataclasses import dataclass
from typing import Any

# Clients refuse large images, and a model gains nothing from more.
_SIDE_PIXELS = 1000
# Some hosts count an image's base64 as text, so a busy screen gives up quality to stay small.
_WANTED_BYTES = 60_000
_QUALITIES = (80, 60, 40)
_SUFFIXES = (".png", ".jpg", ".jpeg")
MEDIA_TYPE = "image/jpeg"


@dataclass(frozen=True)
class ReducedImage:
    note: str  # which file it shows, and at what scale
    base64: str


def image_paths(reply: dict[str, Any]) -> list[str]:
    """Return the files of a reply's screenshots and diffs, the most telling one last."""
    parts = [*_objects(reply.get("steps")), *_objects([reply.get("after")]), reply]
    paths = [part.get(field) for part in parts for field in ("screenshot", "path")]
    images = [path for path in paths if isinstance(path, str) and path.lower().endswith(_SUFFIXES)]
    return list(dict.fromkeys(images))


def reduced_image(path: str) -> ReducedImage | None:
    """Return a small JPEG of an image file, or None if it cannot be read."""
    from PIL import Image

    try:
        with Image.open(path) as original:
            width = original.width
            image = original.convert("RGB")
    except (OSError, ValueError, Image.DecompressionBombError):
        return None
    image.thumbnail((_SIDE_PIXELS, _SIDE_PIXELS))
    for quality in _QUALITIES:
        data = io.BytesIO()
        image.save(data, "JPEG", quality=quality, optimize=True)
        if data.tell() <= _WANTED_BYTES:
            break
    note = (
        f"The image is {path} at {image.width / width:.3g} of its size "
        f"({image.width}x{image.height} pixels). Tap by selector, not by its coordinates."
    )
    return ReducedImage(note, base64.b64encode(data.getvalue()).decode())


def _objects(items: Any) -> list[dict[str, Any]]:
    return [item for item in items if isinstance(item, dict)] if isinstance(items, list) else []
