"""`report`: writing a stored run as HTML or Markdown."""

import contextlib
from pathlib import Path

from PIL import Image

from ...build.sources import is_report
from ...core.call import Call
from ...core.errors import DebuggerError
from ...ui.images.files import destination, encode_image, read_image
from ..models import Report, ReportReply
from ..runs import Record, load_run
from .html import as_html
from .markdown import as_markdown
from .timeline import Story, proof_story, story_of

_PICTURE_PIXELS = 900
_PNG_BYTES = 100_000  # beyond this it is a photograph, which JPEG suits


def report(call: Call, request: Report) -> ReportReply:
    named = destination(call, request.path, (".html", ".md")) if request.path else None
    if named and named.exists() and not _is_replaceable(named):
        raise DebuggerError(
            "denied",
            f"{call.project.relative(named)} is not a report, so it was left as it is.",
            "Choose another path.",
        )
    folder, run = load_run(call, request.id)
    story = _story(call, folder, run)
    warnings: list[str] = []
    pictures = _pictures(call, story, warnings)
    files = [named] if named else [folder / "report.html", folder / "report.md"]
    for file in files:
        file.parent.mkdir(parents=True, exist_ok=True)
        if file.suffix.lower() == ".html":
            text = as_html(story, pictures)
        else:
            text = as_markdown(story, _linked(file, pictures))
        file.write_text(text, "utf-8")
    return ReportReply(
        summary=f"Wrote the report of run {folder.name}, whose verdict is {story.verdict}.",
        run=folder.name,
        verdict=run["reply"].get("verdict"),
        path=str(files[0]),
        markdown_path=next((str(file) for file in files if file.suffix.lower() == ".md"), None),
        warnings=warnings,
    )


def _story(call: Call, folder: Path, run: Record) -> Story:
    if "proof" not in run["reply"]:
        return story_of(folder, run)
    recorded = None
    if earlier := run["reply"]["before"].get("run"):
        with contextlib.suppress(DebuggerError):  # it may have been pruned
            recorded = load_run(call, earlier)
    return proof_story(folder, run, recorded)


def _is_replaceable(file: Path) -> bool:
    """Whether a file is empty or an earlier report, and so not someone's README.md."""
    return file.is_file() and (not file.stat().st_size or is_report(file))


def _pictures(call: Call, story: Story, warnings: list[str]) -> dict[Path, bytes]:
    pictures = {}
    parts = [*(side.images for side in story.sides), *(each.images for each in story.moments)]
    for images in (story.images, *parts):
        for file in images.values():
            call.scope.check("reducing the screenshots")
            try:
                image = read_image(file)
            except DebuggerError as error:
                warnings.append(f"An image was left out. {error.message}")
                continue
            image.thumbnail((_PICTURE_PIXELS, _PICTURE_PIXELS), Image.Resampling.LANCZOS)
            data = encode_image(image)
            pictures[file] = data if len(data) <= _PNG_BYTES else encode_image(image, ".jpg")
    return pictures


def _linked(report_file: Path, pictures: dict[Path, bytes]) -> dict[Path, str]:
    """Write the images to a folder beside a Markdown report, and return their links."""
    links: dict[Path, str] = {}
    for file, data in pictures.items():
        suffix = ".png" if data.startswith(b"\x89PNG") else ".jpg"
        link = f"{report_file.stem}.images/{file.stem}{suffix}"
        is_taken = link in links.values()  # by the other run of a proof
        links[file] = f"{link[:-4]}-{file.parent.name}{suffix}" if is_taken else link
        copy = report_file.parent / links[file]
        copy.parent.mkdir(exist_ok=True)
        copy.write_bytes(data)
    return links
