"""The rule that turns two verdicts into a proof. It reads nothing itself."""

import json
import math
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import PurePath

from ...core.documents import Json
from ...core.models import Failure, NumberedLine, reply_size
from ...core.text import one_line, tail
from ...verify.repeats import DOUBT
from ...verify.verdict import Reason, Verdict
from .check import PlannedCheck
from .models import Proof, ProveReply, Side

REPLY_BYTES = 1900
# What loaders and shells print when code is missing, which is not the same as wrong.
_COULD_NOT_LOAD = re.compile(
    r"ModuleNotFoundError|ImportError|\.py\", line \d+.{0,400}(?:Syntax|Indentation)Error"
    r"|Cannot find (?:module|package)|does not provide an export|cannot load such file"
    r"|error while loading shared libraries|Library not loaded|can't open file|No module named"
    r"|No rule to make target|Missing script:",
    re.DOTALL,
)
# What compilers and linkers print, when the command builds as `make test` does.
_COULD_NOT_COMPILE = re.compile(
    r"\.(?:[chm]|cc|[ch]pp|cxx|mm|swift):\d+:\d+: (?:fatal )?error: |\d errors? generated"
    r"|ld returned \d+ exit status|linker command failed|error: could not compile"
    r"|\[build failed\]|error TS\d+: |error: cannot find symbol"
)
_NO_ATTRIBUTE = re.compile(r"module '(?:[\w.]+\.)?(\w+)'(?: from .*>)? has no attribute")
_NO_FILE = re.compile(r"no such file|ENOENT|not found|does ?n.t exist|can.{1,4}t open", re.I)
_FAILURE_WORD = re.compile("error|fail|exception|assert|panic|fatal|not ok", re.IGNORECASE)
_NOT_RUNNABLE = (126, 127)
_CHECKING_STEPS = ("wait", "wait_for", "visual_diff", "run", "send_input")
_LINES = 5
_OUTCOMES: dict[tuple[Verdict, Verdict], tuple[Proof, str, str]] = {
    ("failed", "passed"): ("proved", "fails on {base} and passes now", ""),
    ("passed", "passed"): (
        "not_discriminating",
        "passes on {base} too, so it would not have caught the bug",
        "Make the check provoke the bug. If base already has the fix, pass an earlier one.",
    ),
    ("failed", "failed"): (
        "not_fixed",
        "fails on {base} and still fails",
        "Fix what after shows, then call prove again.",
    ),
    ("passed", "failed"): (
        "regressed",
        "passes on {base} and fails now",
        "The change broke this. Fix what after shows, then call prove again.",
    ),
}


@dataclass(frozen=True)
class Judged:
    """One side's reply, and why it says nothing about the check, if it does not."""

    reply: Json
    doubt: Reason | None = None
    run: str | None = None  # set if it was recorded earlier

    @property
    def verdict(self) -> Verdict:
        return "inconclusive" if self.doubt else self.reply["verdict"]


def judge_old(reply: Json, check: PlannedCheck, has_ready: bool, changed: list[str]) -> Judged:
    """Accept a failure only if the old app came up, and it was the check that failed."""
    doubt = _unjudged(reply)
    if not doubt and reply["verdict"] == "failed":
        doubt = _missing_code(reply, changed) or _before_the_check(reply, check, has_ready)
    return Judged(reply, doubt)


def misses_a_file(reply: Json) -> bool:
    return bool(_NO_FILE.search(_printed(reply)))


def judge_control(before: Judged, control: Json) -> Judged:
    """Doubt the old failure unless today's code passes in the same scratch tree."""
    if control.get("verdict") == "passed":
        return before
    hint = (
        "The copy lacks ignored build products, and files outside the repository. "
        "Pass a build_command that makes them, or use absolute paths to those outside."
    )
    return Judged(before.reply, Reason("ran in a scratch copy where today's code fails too", hint))


def judge_new(reply: Json, unknown_sources: str | None) -> Judged:
    if unknown_sources and reply.get("verdict") == "passed":
        hint = "Let prove build the app: leave out bundle_id, or pass build_command."
        return Judged(reply, Reason(f"may not be this code: {unknown_sources}", hint))
    return Judged(reply, _unjudged(reply))


def _unjudged(reply: Json) -> Reason | None:
    error = reply.get("error", {})
    if error.get("code") == "build_failed":
        return Reason("does not build")
    if reply.get("verdict") == "inconclusive":
        return Reason("could not be judged", error["hint"])
    if "verdict" not in reply:
        is_missing = error["code"] == "not_found"
        hint = "If the program must be built, pass build_command." if is_missing else error["hint"]
        return Reason("did not run to a verdict", hint)
    return None


def _printed(reply: Json) -> str:
    return "\n".join([*(text for _, text in reply.get("lines", [])), reply.get("output", "")])


def _missing_code(reply: Json, changed: Iterable[str]) -> Reason | None:
    printed = _printed(reply)
    hint = "Make the check use only what both sides have, or pass another base."
    if _COULD_NOT_COMPILE.search(reply.get("output", "")):
        return Reason("does not build with the check", hint)
    # A name that a changed module lacks is one that the change added.
    modules = {PurePath(name.removesuffix("/__init__.py")).stem for name in changed}
    if (
        _COULD_NOT_LOAD.search(printed)
        or reply.get("exit_code") in _NOT_RUNNABLE
        or modules.intersection(_NO_ATTRIBUTE.findall(printed))
    ):
        return Reason("lacks code or a program that the check needs", hint)
    return None


def _before_the_check(reply: Json, check: PlannedCheck, has_ready: bool) -> Reason | None:
    steps, checks = reply.get("steps", []), reply.get("checks", [])
    if steps and not steps[-1]["ok"] and not reply.get("crash"):
        if _is_the_check(check, len(steps)):
            return None
        hint = (
            "Use steps that work on both sides. If this step is the check, end the check with it."
        )
        return Reason(f"fails at step {len(steps)}, before the check", hint)
    if check.steps or check.parameters.get("command"):
        has_run = bool(steps) or "exit_code" in reply
        is_unseen = bool(checks) and all(each["status"] == "inconclusive" for each in checks)
        if has_run and not (is_unseen and not reply.get("crash")):
            return None
        if not has_run and not reply.get("crash") and any(c["status"] == "failed" for c in checks):
            return None  # a flow's launch has expectations of its own
        return Reason("does not launch")
    # The launch itself is judged, so dying is the bug only if the caller asked how it ends.
    expects = [each for call in (check.launch, *check.trigger) for each in call.get("expect", [])]
    is_about_exit = any("app_exit" in each for each in expects)
    if has_ready:
        return None if checks else Reason("does not launch")
    if (checks and not reply.get("crash")) or (is_about_exit and "capture" in reply):
        return None
    return Reason("does not launch", 'If that is the bug, add {"app_exit": 0} to expect.')


def _is_the_check(check: PlannedCheck, number: int) -> bool:
    """Say whether a step states an expectation, or is the last that checks anything."""
    step, later = check.steps[number - 1], check.steps[number:]
    if step.get("expect") or step["operation"] == "visual_diff":
        return True
    is_last = not (check.has_final_check or any(s["operation"] in _CHECKING_STEPS for s in later))
    return is_last and step["operation"] in _CHECKING_STEPS


def conclude(before: Judged, after: Judged, base: str, label: str) -> ProveReply:
    proof: Proof = "inconclusive"
    if doubt := after.doubt or before.doubt:
        which = "the new code" if after.doubt else f"the old code, at {label},"
        reason = f"{which} {doubt.text}"
        reason += "" if after.doubt else f". The new code {after.verdict}"
        old_hint = "See before. If that commit is broken for another reason, pass another base."
        hint = doubt.hint or (
            "Fix what after shows, then prove again." if after.doubt else old_hint
        )
    else:
        proof, reason, hint = _OUTCOMES[before.verdict, after.verdict]
        reason = f"the check {reason.format(base=label)}"
    if stubbed := after.reply.get("stubbed") or before.reply.get("stubbed"):
        reason += f"; stubs were used ({stubbed} of a run's requests)"
    summary = f"{proof.replace('_', ' ').capitalize()}: {reason}."
    failure = Failure(code="verification_failed", message=summary, hint=hint)
    return ProveReply(
        summary=summary,
        error=None if proof == "proved" else failure,
        proof=proof,
        base=base,
        before=_side(before),
        after=_side(after),
        changed_code=after.reply.get("changed_code"),
        warnings=_luck(before.reply, after.reply) if proof == "proved" else [],
    )


def _luck(before: Json, after: Json) -> list[str]:
    """Warn if a flaky failure could have missed every new run by chance (Fisher's exact test)."""
    old, new = before.get("runs", {}), after.get("runs", {}).get("passed", 1)
    if not old.get("passed"):
        return []
    tried = old["passed"] + old["failed"]
    chance = math.comb(tried, old["failed"]) / math.comb(tried + new, old["failed"])
    if chance <= DOUBT:
        return []
    return [
        f"The old code is flaky: luck gives this result {chance:.0%} of the time. Raise repeat."
    ]


def _side(judged: Judged) -> Side:
    reply = judged.reply
    side = Side(
        verdict=judged.verdict,
        summary=one_line(reply["summary"], 300),
        run=judged.run,
        capture=reply.get("capture"),
        runs=reply.get("runs"),
    )
    if reply["ok"]:
        return side
    crash = reply.get("crash", {})
    said = [crash.get("message"), _joined(crash.get("source", {}), "file", "line")]
    side.crash = one_line(" at ".join(filter(None, said)), 200)
    errors = reply.get("errors", [])[:3]
    side.errors = [one_line(_joined(each, "file", "line", "message"), 160) for each in errors]
    failed = [each for each in reply.get("checks", []) if each["status"] == "failed"]
    deciding = [row for each in failed for row in each.get("lines") or each.get("nearest", [])]
    rows = deciding[:3] + _telling(reply.get("lines") or crash.get("last_lines", []))
    shown = sorted(list(dict(rows).items())[:_LINES])
    side.lines = [(number, one_line(text, 160)) for number, text in shown]
    printed = _telling(list(enumerate(reply.get("output", "").splitlines())))
    side.output = None if errors else "\n".join(one_line(text, 160) for _, text in printed)
    side.screenshot = reply.get("screenshot")
    return side


def _joined(fields: Json, *keys: str) -> str:
    return ":".join(str(fields[key]) for key in keys if key in fields)


def _telling(rows: list[NumberedLine]) -> list[NumberedLine]:
    """Pick the last lines that speak of a failure or, if none does, the last that say anything."""
    rows = [row for row in rows if any(map(str.isalnum, row[1]))]
    return ([row for row in rows if _FAILURE_WORD.search(row[1])] or rows)[-_LINES:]


def shorten(reply: ProveReply, limit: int) -> None:
    """Drop evidence until the reply fits, the old failure's last. The report has all of it."""

    def is_long() -> bool:
        return reply_size(json.loads(reply.model_dump_json(exclude_defaults=True))) > limit

    if is_long():
        reply.goal = None  # the caller wrote it
    for keep in (3, 1, 0):
        if reply.changed_code and is_long():
            reply.changed_code = reply.changed_code.shortened(keep)
        for side in (reply.after, reply.before):
            if is_long():
                side.lines, side.errors = side.lines[:keep], side.errors[:keep]
                side.output = tail(side.output or "", keep, 160).strip() if keep else None
    for width in (160, 80, 30):
        if is_long():
            reply.warnings = [one_line(warning, width) for warning in reply.warnings[:3]]
            for side in (reply.after, reply.before):
                side.summary = one_line(side.summary, width)
                side.crash = side.crash and one_line(side.crash, width)
