"""A stored run, arranged for both the HTML and the Markdown report."""

import json
import time
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from ...core.text import clean, cut, one_line
from ..runs import Record

_NOT_SHOWN = {"project", "max_bytes", "capture", "target", "goal", "push", "steps", "expect"}
_NOT_SHOWN |= {"settle_s", "timeout_s", "repeat"}
_PLAIN = ("selector", "command", "url", "key", "match", "direction", "program", "baseline")
_BLOCK_CHARS = 8000


@dataclass(frozen=True)
class CheckRow:
    status: str
    wanted: str
    detail: str
    lines: str


@dataclass(frozen=True)
class TimelineEntry:
    operation: str
    arguments: str
    is_ok: bool
    summary: str
    at_s: float
    duration_s: float
    blocks: dict[str, str]  # preformatted text, by caption
    images: dict[str, Path]
    checks: list[CheckRow] = field(default_factory=list)


@dataclass(frozen=True)
class Story:
    goal: str
    verdict: str
    summary: str
    facts: dict[str, str]
    warnings: list[str]
    checks: list[CheckRow]
    crash: dict[str, str]  # blocks
    moments: list[TimelineEntry]
    blocks: dict[str, str]
    images: dict[str, Path]
    sides: list["SideStory"] = field(default_factory=list)  # a proof's: before, then after
    changed_code: dict[str, str] = field(default_factory=dict)  # blocks

    @property
    def outcome(self) -> str:
        return self.verdict.replace("_", " ").capitalize()


@dataclass(frozen=True)
class SideStory:
    """One side of a proof, as much of it as is worth comparing."""

    title: str
    verdict: str
    summary: str
    runs: str | None
    checks: list[CheckRow]  # a step that failed is among them
    blocks: dict[str, str]
    images: dict[str, Path]


def story_of(folder: Path, run: Record) -> Story:
    reply, parameters = run["reply"], run["parameters"]
    calls = list(_in_order(run["steps"]))
    # The run's command is not a nested call, but belongs at the end of the timeline.
    calls += [run] if parameters.get("command") else []
    moments = [_moment(folder, each, run["started"], each is not run) for each in calls]
    began = time.strftime("%Y-%m-%d %H:%M:%S UTC", time.gmtime(run["started"]))
    facts = run["identity"] | {"Flow": reply.get("file"), "Run": f"{folder.name}, {began}"}
    facts["Duration"] = f"{run['duration_s']:.1f} s"
    facts["Runs"] = _runs(reply)
    crashes = (each["reply"].get("crash") for each in (run, *calls))
    blocks = {} if run in calls else _blocks(reply)
    images = {} if run in calls else _images(folder, run)
    shown = [block for moment in moments for block in moment.blocks.values()]
    return Story(
        goal=one_line(reply.get("goal") or parameters.get("goal") or "No goal was stated", 500),
        verdict=reply.get("verdict", "failed"),
        summary=clean(reply["summary"]),
        facts={name: one_line(fact, 300) for name, fact in facts.items() if fact},
        warnings=[clean(warning) for warning in reply.get("warnings", [])],
        checks=_checks(reply),
        crash=_crash(next(filter(None, crashes), {})),
        moments=moments,
        blocks={caption: text for caption, text in blocks.items() if text not in shown},
        images={} if any(not m.is_ok and m.images for m in moments) else images,
        changed_code=_changed_code(reply.get("changed_code", {})),
    )


def proof_story(folder: Path, run: Record, recorded: tuple[Path, Record] | None) -> Story:
    """Arrange a `prove`. `recorded` is the earlier run that served as its old side, if any did."""
    reply, new = run["reply"], run["steps"][-1]
    old = recorded or ((folder, run["steps"][0]) if run["steps"][1:] else None)
    story = story_of(folder, new | {"identity": run["identity"]})
    facts = story.facts | {"Base": reply["base"], "Duration": f"{run['duration_s']:.1f} s"}
    facts.pop("Runs", None)
    if command := new["parameters"].get("command"):
        facts["Command"] = one_line(command, 300)
    if earlier := reply["before"].get("run"):
        facts["Before"] = f"recorded earlier, as run {earlier}"
    return replace(
        story,
        verdict=reply["proof"],
        summary=clean(reply["summary"]),
        facts=facts,
        warnings=[*map(clean, reply.get("warnings", [])), *story.warnings],
        checks=[],
        crash={},
        moments=story.moments if new["steps"] else [],
        blocks={},
        images={},
        sides=[
            _side("Before", reply["before"], old),
            _side("After", reply["after"], (folder, new)),
        ],
    )


def _side(title: str, brief: Record, stored: tuple[Path, Record] | None) -> SideStory:
    """Describe a side from its own record or, once that is pruned, from the proof's reply."""
    reply: Record = brief | {"errors": []}
    checks, images = list[CheckRow](), dict[str, Path]()
    blocks = _blocks(reply)
    if stored:
        folder, run = stored
        reply, calls = run["reply"], [*_in_order(run["steps"]), run]
        # A flow's reply repeats the checks of a step that failed.
        checks = list(dict.fromkeys(check for each in calls for check in _checks(each["reply"])))
        checks += [
            CheckRow("failed", f"step {number}: {step['operation']}", clean(step["summary"]), "")
            for number, step in enumerate(reply.get("steps", []), 1)
            if not step["ok"] and all(check.status == "passed" for check in checks)
        ]
        blocks = _crash(reply.get("crash", {})) | _blocks(reply)
        images = next(filter(None, (_images(folder, each) for each in reversed(calls))), {})
    summary = clean(reply["summary"])
    return SideStory(title, brief["verdict"], summary, _runs(reply), checks, blocks, images)


def compared_checks(sides: list[SideStory]) -> list[tuple[str, list[CheckRow | None]]]:
    """Pair the sides' results for each check. None stands where a side did not reach it."""
    rows: dict[tuple[str, int], list[CheckRow | None]] = {}
    for column, side in enumerate(sides):
        for at, check in enumerate(side.checks):
            earlier = sum(other.wanted == check.wanted for other in side.checks[:at])
            rows.setdefault((check.wanted, earlier), [None] * len(sides))[column] = check
    return [(wanted, results) for (wanted, _), results in rows.items()]


def _runs(reply: Record) -> str | None:
    counts = [f"{count} {verdict}" for verdict, count in reply.get("runs", {}).items() if count]
    return ", ".join(counts) or None


def _in_order(calls: list[Record]) -> Iterator[Record]:
    """Yield each call after its steps, since that is when it is judged."""
    for each in calls:
        yield from _in_order(each["steps"])
        yield each


def _moment(folder: Path, call: Record, origin: float, is_step: bool) -> TimelineEntry:
    reply, parameters = call["reply"], call["parameters"]
    began = max([call["started"], *(s["started"] + s["duration_s"] for s in call["steps"])])
    if not is_step:
        parameters = {"command": parameters["command"]}
        code = reply.get("exit_code")
        said = "It did not finish." if code is None else f"It exited with {code}."
        reply = reply | {"ok": code == 0, "summary": said, "checks": []}
    return TimelineEntry(
        operation=call["operation"] if is_step else "command",
        arguments=_arguments(parameters),
        is_ok=reply["ok"],
        summary=clean(reply["summary"]),
        at_s=began - origin,
        duration_s=max(0.0, call["started"] + call["duration_s"] - began),
        blocks=_blocks(reply),
        images=_images(folder, call),
        checks=_checks(reply),
    )


def _arguments(parameters: dict[str, Any]) -> str:
    words = [
        value if name in _PLAIN and isinstance(value, str) else f"{name}={_json(value)}"
        for name, value in parameters.items()
        if name not in _NOT_SHOWN
    ]
    return one_line(" ".join(words), 400)


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


def _numbered(lines: list[list[Any]]) -> str:
    width = max((len(str(number)) for number, _ in lines), default=0)
    return "\n".join(f"{number:>{width}}  {text}" for number, text in lines)


def _filled(blocks: dict[str, str | None]) -> dict[str, str]:
    return {caption: cut(clean(text), _BLOCK_CHARS) for caption, text in blocks.items() if text}


def _blocks(reply: Record) -> dict[str, str]:
    line = reply.get("line")
    lines = reply.get("logs") or reply.get("lines") or ([line] if isinstance(line, list) else [])
    errors = [
        ":".join(str(error[key]) for key in ("file", "line", "message") if key in error)
        for error in reply.get("errors", [])
    ]
    changed = [name for region in reply.get("regions", []) for name in region.get("elements", [])]
    requests = [r if isinstance(r, str) else _json(r) for r in reply.get("requests", [])]
    found = [f"{finding['rule']}: {finding['message']}" for finding in reply.get("findings", [])]
    return _filled(
        {
            "Changed": "\n".join(changed),
            "Findings": "\n".join(found),
            "Errors": "\n".join(errors),
            "Requests": "\n".join(requests),
            "Output": reply.get("output"),
            "On screen": reply.get("diff") or reply.get("outline"),
            "Log (the last lines)" if reply.get("more") else "Log": _numbered(lines),
        }
    )


def _images(folder: Path, call: Record) -> dict[str, Path]:
    return {caption: folder / name for caption, name in call["images"].items()}


def _checks(reply: Record) -> list[CheckRow]:
    return [
        CheckRow(
            status=check["status"],
            wanted=one_line(_arguments_of_check(check["expect"]), 300),
            detail=clean(check["detail"]),
            lines=clean(_numbered(check.get("lines") or check.get("nearest") or []))
            or clean("\n".join(check.get("requests", []))),
        )
        for check in reply.get("checks", [])
        if "expect" in check
    ]


def _arguments_of_check(expect: dict[str, Any]) -> str:
    return ", ".join(f"{k}: {v if isinstance(v, str) else _json(v)}" for k, v in expect.items())


def _changed_code(code: Record) -> dict[str, str]:
    def row(entry: Record) -> str:
        if "reason" in entry:
            return f"{entry['file']}  ({entry['reason']})"
        lines = ", ".join(map(str, entry.get("unreached_lines", [])))
        unreached = f"  (changed lines not reached: {lines})" if lines else ""
        return f"{entry['file']}:{entry['line']}  {entry['function']}{unreached}"

    def block(name: str) -> str:
        more = code.get("more", {}).get(name)
        return "\n".join([*map(row, code.get(name, [])), *([f"and {more} more"] if more else [])])

    captions = {"Ran": "ran", "Never ran": "not_run", "Not measured": "not_measured"}
    return _filled({caption: block(name) for caption, name in captions.items()})


def _crash(crash: Record) -> dict[str, str]:
    if not crash:
        return {}
    source = crash.get("source", {})
    marked = [[n, ("> " if n == source["line"] else "  ") + t] for n, t in source.get("lines", [])]
    said = [f"{crash['process']} {crash['reason']}", crash.get("message"), crash.get("meaning")]
    return _filled(
        {
            "Cause": "\n".join(filter(None, said)),
            source.get("file", "Source"): _numbered(marked),
            "Thrown from": _stack(crash.get("exception_frames", [])),
            "Stack": _stack(crash.get("frames", [])),
            "Last lines": _numbered(crash.get("last_lines", [])),
        }
    )


def _stack(frames: list[Record]) -> str:
    def described(frame: Record) -> str:
        place = ":".join(str(frame[key]) for key in ("file", "line") if key in frame)
        return "  ".join(filter(None, [frame.get("image"), frame.get("symbol"), place]))

    return _numbered([[frame.get("index", n), described(frame)] for n, frame in enumerate(frames)])
