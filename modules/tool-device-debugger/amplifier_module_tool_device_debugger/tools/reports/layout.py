"""What Apple's text reports share: `Name: value` fields, and the list of binary images."""

import re

from .model import Image, plain_uuid

_FIELD = re.compile(r"([A-Z][A-Za-z/ ]{1,40}):(?:\s+(.*))?")
_IMAGE = re.compile(
    r"\*?(0x[0-9a-f]{1,16}) +- +(0x[0-9a-f]{1,16}|\?\?\?) +\+?(\S.*)", re.IGNORECASE
)
_UUID = re.compile(r"<([0-9A-Fa-f-]{32,36})>")
_PROCESS = re.compile(r"(.*)\[(\d{1,10})\]")


def field_of(row: str) -> tuple[str, str] | None:
    found = _FIELD.fullmatch(row)
    return (found[1], found[2] or "") if found else None


def name_and_pid(text: str) -> tuple[str, int | None]:
    found = _PROCESS.match(text)
    return (found[1].strip(), int(found[2])) if found else (text, None)


def images_in(rows: list[str]) -> list[Image]:
    images = []
    for row in rows:
        if not (found := _IMAGE.fullmatch(row.strip())):
            continue
        rest = found[3]
        uuid = _UUID.search(rest)
        path = rest[uuid.end() :].strip() if uuid else rest[max(0, rest.find(" /")) :].strip()
        base, end = int(found[1], 16), int(found[2].replace("???", "0"), 16)
        if path.startswith("/"):
            name = path.rpartition("/")[2]
            images.append(Image(name, path, plain_uuid(uuid and uuid[1]), base, end))
        elif uuid:
            images.append(Image(rest.split()[0], None, plain_uuid(uuid[1]), base, end))
    return images


def image_at(images: list[Image], address: int) -> Image | None:
    return next((image for image in images if 0 < image.base <= address <= image.end), None)
