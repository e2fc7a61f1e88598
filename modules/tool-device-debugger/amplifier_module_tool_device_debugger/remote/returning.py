"""On the Mac: putting a reply in the caller's terms, with the files that it names."""

import base64
import os
from itertools import accumulate
from pathlib import Path

from ..core.documents import Json
from ..core.json_texts import Place
from ..core.roles import Role, map_by_role
from .mirror import Mirror

CHUNK_BYTES = 4 * 2**20


def chunk_of(path: str, offset: int) -> str:
    with Path(path).open("rb") as file:
        file.seek(offset)
        return base64.b64encode(file.read(CHUNK_BYTES)).decode()


def with_starts(files: list[Json]) -> list[Json]:
    """Small files go with the reply, and cost no round trip."""
    sizes = accumulate(file["size"] for file in files)
    return [
        file | {"start": chunk_of(file["path"], 0) if total <= CHUNK_BYTES else ""}
        for file, total in zip(files, sizes, strict=True)
    ]


def for_caller(
    reply: Json, annotation: object, mirror: Mirror, root: Path, store: Path, host: str
) -> Json:
    """Translate a reply's paths for the caller, and list the files to bring back.

    A file goes to its `original` place if it has one, and otherwise to the caller's store.
    """
    prefix = str(mirror.folder)
    originals: dict[Path, str | None] = {}

    def change(text: str, role: Role, place: Place) -> str:
        if Role.PATH not in role or "\0" in text:
            return text.replace(prefix, "")
        key, path = place[-1], Path(os.path.normpath(root / text))
        # A log goes on growing, so a copy would mislead; `logs` reads it.
        is_file = os.path.isfile(path) and key != "log_path"  # noqa: PTH113 (never raises)
        wanted = [path] if is_file else []
        if key == "local_path" and not is_file:
            wanted = list(filter(Path.is_file, path.rglob("*")))
        elif key == "markdown_path":
            wanted += path.with_suffix(".images").glob("*")
        if path.is_relative_to(mirror.folder):
            made = mirror.made_here(wanted)
            originals.update({file: str(file).removeprefix(prefix) for file in made})
            return text.replace(prefix, "")
        if is_file and path.is_relative_to(store):
            originals.update(dict.fromkeys(wanted))
            return text
        return f"{host}:{text}" if text.startswith("/") else text

    shown = map_by_role(reply, annotation, change)
    mirror.note_returned([original for original in originals.values() if original])
    files = [
        {"path": str(path), "size": path.stat().st_size, "original": original}
        for path, original in originals.items()
    ]
    return {"reply": shown, "files": files}
