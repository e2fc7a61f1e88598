"""A report as one page that loads nothing and runs nothing."""

import base64
from collections.abc import Mapping
from html import escape
from importlib import resources
from pathlib import Path

from ...build.sources import REPORT_POLICY
from .timeline import CheckRow, SideStory, Story, TimelineEntry, compared_checks

_MEDIA_TYPES = {b"\x89P": "image/png", b"\xff\xd8": "image/jpeg"}


class _Markup(str):
    """Text that is already HTML. Any other is escaped on its way into a tag."""


def _tag(name: str, *content: str, **attributes: str) -> _Markup:
    stated = "".join(f' {key.rstrip("_")}="{escape(value)}"' for key, value in attributes.items())
    if name == "img":
        return _Markup(f"<img{stated}>")
    inner = "".join(part if isinstance(part, _Markup) else escape(part) for part in content)
    # A parser drops the first line break of a pre, so it gets one to drop.
    return _Markup(f"<{name}{stated}>{chr(10) if name == 'pre' else ''}{inner}</{name}>")


def as_html(story: Story, pictures: Mapping[Path, bytes]) -> str:
    facts = [
        _tag(t, text)
        for fact in story.facts.items()
        for t, text in zip(("dt", "dd"), fact, strict=True)
    ]
    header = _tag(
        "header",
        _tag("span", story.outcome.lower(), class_="badge"),
        _tag("h1", story.goal),
        _tag("p", story.summary),
        *(_tag("p", warning, class_="quiet") for warning in story.warnings),
        _tag("dl", *facts),
        class_=story.verdict,
    )
    ending = _figures(story.images, pictures)
    sections = {
        "Crash": [_card("failed", _blocks(story.crash))] if story.crash else [],
        "Checks": [_check(check) for check in story.checks],
        "Changed code": [_card("", _blocks(story.changed_code))] if story.changed_code else [],
        "Timeline": [_moment(moment, pictures) for moment in story.moments],
        "Evidence": [_card("", _blocks(story.blocks), ending)] if story.blocks or ending else [],
    }
    body = [
        _tag("section", _tag("h2", title), _tag("ol", *cards))
        for title, cards in sections.items()
        if cards
    ]
    style = resources.files(__package__).joinpath("page.css").read_text("utf-8")
    return "\n".join(
        [
            '<!doctype html>\n<html lang="en">\n<meta charset="utf-8">',
            f'<meta http-equiv="Content-Security-Policy" content="{REPORT_POLICY}">',
            '<meta name="viewport" content="width=device-width, initial-scale=1">',
            _tag("title", f"{story.outcome}: {story.goal}"),
            _tag("style", _Markup(style)),
            _tag("body", header, _tag("main", *_comparison(story.sides, pictures), *body)),
            "</html>\n",
        ]
    )


def _comparison(sides: list[SideStory], pictures: Mapping[Path, bytes]) -> list[_Markup]:
    if not sides:
        return []
    rows = [
        _tag("tr", _tag("td", _tag("code", wanted)), *map(_result, results))
        for wanted, results in compared_checks(sides)
    ]
    heading = _tag("tr", _tag("th", "Check"), *(_tag("th", side.title) for side in sides))
    cards = [
        _card(
            side.verdict,
            [
                _tag("h3", _tag("span", side.verdict.title(), class_="mark"), side.title),
                _tag("p", side.summary, class_="quiet"),
                *([_tag("p", f"Runs: {side.runs}")] if side.runs else []),
                *_figures(side.images, pictures),
                *_blocks(side.blocks),
            ],
        )
        for side in sides
    ]
    table = [_tag("table", heading, *rows)] if rows else []
    title = _tag("h2", "Before and after")
    return [_tag("section", title, *table, _tag("ol", *cards, class_="sides"))]


def _result(check: CheckRow | None) -> _Markup:
    if check is None:
        return _tag("td", "No result", class_="quiet")
    mark = _tag("span", check.status.title(), class_="mark")
    lines = [_tag("pre", check.lines)] if check.lines else []
    return _tag("td", mark, _tag("span", check.detail, class_="quiet"), *lines, class_=check.status)


def _card(tone: str, content: list[_Markup], figures: list[_Markup] | None = None) -> _Markup:
    return _tag("li", _tag("div", *content), *(figures or []), class_=f"card {tone}")


def _blocks(blocks: Mapping[str, str]) -> list[_Markup]:
    return [
        part for title, text in blocks.items() for part in (_tag("h4", title), _tag("pre", text))
    ]


def _check(check: CheckRow) -> _Markup:
    title = _tag(
        "h3", _tag("span", check.status.title(), class_="mark"), _tag("code", check.wanted)
    )
    lines = [_tag("pre", check.lines)] if check.lines else []
    return _card(check.status, [title, _tag("p", check.detail, class_="quiet"), *lines])


def _moment(moment: TimelineEntry, pictures: Mapping[Path, bytes]) -> _Markup:
    title = _tag(
        "h3",
        _tag("span", "OK" if moment.is_ok else "Failed", class_="mark"),
        f"{moment.operation} ",
        _tag("code", moment.arguments),
    )
    timing = f"At {moment.at_s:.1f} s, for {moment.duration_s:.1f} s. "
    content = [title, _tag("p", timing, moment.summary, class_="quiet"), *_blocks(moment.blocks)]
    content += [_tag("ul", *map(_check, moment.checks))] if moment.checks else []
    return _card("passed" if moment.is_ok else "failed", content, _figures(moment.images, pictures))


def _figures(images: Mapping[str, Path], pictures: Mapping[Path, bytes]) -> list[_Markup]:
    figures = []
    for caption, file in images.items():
        if data := pictures.get(file):
            source = f"data:{_MEDIA_TYPES[data[:2]]};base64,{base64.b64encode(data).decode()}"
            image = _tag("img", src=source, alt=caption, tabindex="0")
            figures.append(_tag("figure", _tag("figcaption", caption), image))
    return figures
