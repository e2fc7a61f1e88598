"""Bringing back the screenshots, reports and videos that a reply names."""

import base64
import functools
import os
from collections.abc import Callable, Collection
from pathlib import Path

from ..core.documents import Json
from ..core.errors import DebuggerError
from ..core.json_texts import Place, map_text
from ..core.store import FETCHED_AREA
from .link import Link, new_message


def with_local_files(link: Link, result: Json, named: Collection[Path]) -> Json:
    """`named` are the places outside the project that the call itself asked for."""
    reply: Json = result["reply"]
    moved: dict[str, str] = {}
    entry = functools.cache(lambda: link.call.store.new_entry(FETCHED_AREA, "f"))
    for file in result["files"]:
        try:
            place = _place(link, file, named, entry)
            _download(link, file, place)
        except (DebuggerError, OSError) as error:
            # The operation has run, and its reply must not be lost with the file.
            there = f"{link.ssh.host}:{file['path']}"
            moved[file["original"] or file["path"]] = there
            reply.setdefault("warnings", []).append(f"{there} was not brought back: {error}")
        else:
            if str(place) != file["original"]:
                moved[file["original"] or file["path"]] = str(place)

    def change(text: str, where: Place) -> str:
        for old, new in moved.items() if "warnings" not in where else ():
            text = text.replace(old, new)
        return text

    return dict(map_text(reply, change)) if moved else reply


def _place(link: Link, file: Json, named: Collection[Path], entry: Callable[[], Path]) -> Path:
    """The Mac's word is never enough to write outside the project."""
    if original := file["original"]:
        real = Path(os.path.realpath(original))
        beside = [path.with_suffix(".images") for path in named if path.suffix.lower() == ".md"]
        if any(map(real.is_relative_to, (link.call.project.root, *named, *beside))):
            return Path(original)
    # Folders keep two steps' images apart, and a Markdown report's beside it.
    parts = Path(os.path.normpath(f"/{file['path']}")).parts[1:]
    is_illustration = parts[-2].endswith(".images")
    return entry().joinpath(*parts[-3 if is_illustration else -2 :])


def _download(link: Link, file: Json, place: Path) -> None:
    place.parent.mkdir(parents=True, exist_ok=True)
    scratch = place.with_name(f".{place.name}.{os.getpid()}")
    try:
        with scratch.open("wb") as copy:
            copy.write(base64.b64decode(file["start"]))
            while copy.tell() < file["size"]:
                more = link.exchange(new_message("read", path=file["path"], offset=copy.tell()))
                if not copy.write(base64.b64decode(more["data"])):
                    raise OSError("it shrank while it was being read")
        scratch.replace(place)
    finally:
        scratch.unlink(missing_ok=True)
