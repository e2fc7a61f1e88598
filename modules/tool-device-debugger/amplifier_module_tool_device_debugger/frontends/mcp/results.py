"""Replies as MCP results."""

import base64
import io
import json
from typing import Any

from mcp import types

# Clients refuse large images, and a model gains nothing from more.
_IMAGE_SIDE_PIXELS = 1000
_IMAGE_FIELDS = ("path", "screenshot")
_SUFFIXES = (".png", ".jpg", ".jpeg")


def tool_result(reply: dict[str, Any]) -> types.CallToolResult:
    text = types.TextContent(text=json.dumps(reply, ensure_ascii=False))
    paths = [str(reply.get(field)) for field in _IMAGE_FIELDS]
    images = [block for path in paths if path.endswith(_SUFFIXES) for block in _image(path)]
    return types.CallToolResult(
        content=[text, *images], structured_content=reply, is_error=not reply["ok"]
    )


def _image(path: str) -> list[types.ContentBlock]:
    """A reduced copy of a screenshot that a reply names, with its scale."""
    from PIL import Image

    try:
        with Image.open(path) as original:
            width = original.width
            image = original.convert("RGB")
    except (OSError, Image.DecompressionBombError):
        return []
    image.thumbnail((_IMAGE_SIDE_PIXELS, _IMAGE_SIDE_PIXELS))
    data = io.BytesIO()
    image.save(data, "JPEG", quality=80)
    note = (
        f"The image is {path} at {image.width / width:.3g} of its size "
        f"({image.width}x{image.height} pixels). Tap by selector, not by its coordinates."
    )
    return [
        types.TextContent(text=note),
        types.ImageContent(data=base64.b64encode(data.getvalue()).decode(), mime_type="image/jpeg"),
    ]
