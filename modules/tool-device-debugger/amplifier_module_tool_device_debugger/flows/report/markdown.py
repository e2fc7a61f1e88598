"""A report for a pull request.

Whatever an app could have written is set as code, where it can be no link, tag or @mention.
"""

import re
from collections.abc import Mapping
from pathlib import Path
from urllib.parse import quote

from .timeline import CheckRow, SideStory, Story, compared_checks


def as_markdown(story: Story, links: Mapping[Path, str]) -> str:
    parts = [f"## {story.outcome}: {_code(story.goal)}", _code(story.summary)]
    facts = [*story.facts.items(), *(("Warning", warning) for warning in story.warnings)]
    parts.append("\n".join(f"- **{name}:** {_code(fact)}" for name, fact in facts))
    if story.sides:
        parts += ["### Before and after", *_comparison(story.sides, links)]
    if story.crash:
        parts += ["### Crash", *_blocks(story.crash)]
    if story.checks:
        parts += ["### Checks", *_checks(story.checks)]
    if story.changed_code:
        parts += ["### Changed code", *_blocks(story.changed_code)]
    if story.moments:
        parts.append("### Timeline")
    for moment in story.moments:
        outcome = "OK" if moment.is_ok else "Failed"
        call = _code(f"{moment.operation} {moment.arguments}")
        title = f"**{outcome}** at {moment.at_s:.1f} s: {call}"
        evidence = [
            *_blocks(moment.blocks),
            *_checks(moment.checks),
            *_images(moment.images, links),
        ]
        if evidence and moment.is_ok:  # so that what failed stands out
            evidence = ["<details><summary>Evidence</summary>", *evidence, "</details>"]
        parts += [title, _code(moment.summary), *evidence]
    if ending := [*_blocks(story.blocks), *_images(story.images, links)]:
        parts += ["### Evidence", *ending]
    return "\n\n".join(parts) + "\n"


def _comparison(sides: list[SideStory], links: Mapping[Path, str]) -> list[str]:
    rows = [
        ["", *(side.title for side in sides)],
        ["---"] * (len(sides) + 1),
        ["Verdict", *(f"**{side.verdict.title()}**" for side in sides)],
    ]
    if any(side.runs for side in sides):
        rows.append(["Runs", *(side.runs or "One" for side in sides)])
    for wanted, results in compared_checks(sides):
        cells = [f"{r.status.title()}: {_code(r.detail)}" if r else "No result" for r in results]
        rows.append([_code(wanted), *cells])
    if any(screens := [" ".join(_images(side.images, links)) for side in sides]):
        rows.append(["Screen", *screens])
    # A bar ends a cell even inside code, unless it is escaped.
    lines = (" | ".join(cell.replace("|", "\\|") for cell in row) for row in rows)
    parts = ["\n".join(f"| {line} |" for line in lines)]
    for side in sides:
        evidence = _blocks(side.blocks)
        if evidence and side.verdict == "passed":
            evidence = ["<details><summary>Evidence</summary>", *evidence, "</details>"]
        parts += [f"**{side.title}:** {_code(side.summary)}", *evidence]
    return parts


def _ticks(text: str, least: int) -> str:
    """Return more backticks than the text has in a row, so that it cannot close them."""
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])


def _code(text: str) -> str:
    ticks = _ticks(text, 1)
    pad = " " if "`" in text else ""
    return f"{ticks}{pad}{' '.join(text.split())}{pad}{ticks}"


def _fenced(text: str) -> str:
    return f"{_ticks(text, 3)}text\n{text}\n{_ticks(text, 3)}"


def _blocks(blocks: Mapping[str, str]) -> list[str]:
    # A caption may be the name of a source file.
    return [
        f"{title if re.fullmatch(r'[A-Za-z ()]+', title) else _code(title)}:\n\n{_fenced(text)}"
        for title, text in blocks.items()
    ]


def _checks(checks: list[CheckRow]) -> list[str]:
    return [
        f"**{check.status.title()}** {_code(check.wanted)}: {_code(check.detail)}"
        + (f"\n\n{_fenced(check.lines)}" if check.lines else "")
        for check in checks
    ]


def _images(images: Mapping[str, Path], links: Mapping[Path, str]) -> list[str]:
    return [f"![{title}]({quote(links[file])})" for title, file in images.items() if file in links]
