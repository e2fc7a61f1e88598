"""Reading and writing images."""

import io
import warnings
from pathlib import Path

from PIL import Image, ImageOps, UnidentifiedImageError

from ...core.call import Call
from ...core.errors import DebuggerError
from ...core.files import read_user_file, write_atomically
from ...core.text import one_line

AREA = "media"
MAX_FILE_BYTES = 100 * 2**20
MAX_PIXELS = 50_000_000
_READ_FORMATS = ("PNG", "JPEG", "TIFF", "WEBP", "BMP", "GIF")
_WRITTEN_FORMATS = {".png": "PNG", ".jpg": "JPEG", ".jpeg": "JPEG"}
IMAGE_SUFFIXES = tuple(_WRITTEN_FORMATS)
_EXIF_ORIENTATION = 0x0112

# Our own limit is lower than the one that Pillow warns at.
warnings.simplefilter("ignore", Image.DecompressionBombWarning)


def read_image(path: Path) -> Image.Image:
    return decode_image(read_user_file(path, MAX_FILE_BYTES), str(path))


def decode_image(data: bytes, name: str) -> Image.Image:
    """Decode an image to RGB or RGBA, turned as its EXIF orientation says."""
    try:
        image: Image.Image = Image.open(io.BytesIO(data), formats=_READ_FORMATS)
        if image.width * image.height > MAX_PIXELS:
            raise Image.DecompressionBombError
        image.load()
        if image.getexif().get(_EXIF_ORIENTATION, 1) != 1:
            image = ImageOps.exif_transpose(image) or image
    except Image.DecompressionBombError:
        raise DebuggerError(
            "too_large",
            f"{name} has more than {MAX_PIXELS:,} pixels.",
            "Check that it is the right file.",
        ) from None
    except (OSError, ValueError, SyntaxError) as error:
        is_unknown = isinstance(error, UnidentifiedImageError)
        problem = "not an image" if is_unknown else f"damaged: {one_line(str(error), 80)}"
        is_pointer = data.startswith(b"version https://git-lfs")
        raise DebuggerError(
            "invalid_input",
            f"{name} is {'a Git LFS pointer' if is_pointer else problem}.",
            "Run git lfs pull." if is_pointer else "Pass a whole PNG, JPEG, TIFF or WebP file.",
        ) from None
    if image.mode.startswith("I"):  # 16-bit grey, which `convert` would clip to white
        image = image.convert("I").point(lambda value: value * (1 / 257)).convert("L")
    mode = "RGBA" if image.has_transparency_data else "RGB"
    return image if image.mode == mode else image.convert(mode)


def encode_image(image: Image.Image, suffix: str = ".png") -> bytes:
    buffer = io.BytesIO()
    if _WRITTEN_FORMATS[suffix.lower()] == "JPEG":
        image.convert("RGB").save(buffer, "JPEG", quality=80)
    else:
        image.save(buffer, "PNG", compress_level=1)
    return buffer.getvalue()


def new_media_file(call: Call, name: str) -> Path:
    return call.store.new_entry(AREA, "m") / name


def destination(call: Call, named: str, suffixes: tuple[str, ...]) -> Path:
    """Resolve an output path. Checking the suffix keeps a typo from overwriting source code."""
    path = call.project.path(named)
    if path.suffix.lower() not in suffixes or path.is_dir():
        raise DebuggerError(
            "invalid_input",
            f"{one_line(named)} is not a file name that ends in {' or '.join(suffixes)}.",
            "Name such a file, or leave path out to have one made in the store.",
        )
    return path


def save(path: Path, data: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(path, data)
