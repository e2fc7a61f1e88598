"""The one rule that turns checks, faults and doubts into a verdict. It reads nothing itself."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from pydantic import Field

from ..core.models import Failure, NumberedLine, Output
from ..core.text import counted, one_line

Verdict = Literal["passed", "failed", "inconclusive"]


class Check(Output):
    expect: dict[str, Any]
    status: Verdict
    detail: str
    hint: str | None = Field(None, description="What to do about it, where that is not obvious.")
    caveat: str | None = Field(None, description="Why a pass proves less than it seems to.")
    lines: list[NumberedLine] = Field([], description="The lines that decided it.")
    nearest: list[NumberedLine] = Field([], description="The closest lines, when none matched.")
    requests: list[str] = Field([], description="The requests that decided it, or the closest.")


class Reason(NamedTuple):
    """Why a verdict is not `passed`: a clause for the summary, and perhaps the next step."""

    text: str
    hint: str | None = None


@dataclass
class Findings:
    """Everything that the rule decides on. Each source of evidence adds to it."""

    checks: list[Check] = field(default_factory=list)
    faults: list[Reason] = field(default_factory=list)  # any of these fails the verdict
    doubts: list[Reason] = field(default_factory=list)  # any of these prevents a pass
    interruption: Reason | None = None  # we ended the app, which may explain any fault
    notes: list[str] = field(default_factory=list)  # clauses for the summary of a pass
    conditions: list[str] = field(default_factory=list)  # clauses for every summary, such as stubs
    first_hint: str | None = None  # what must be done before any other hint can be followed
    exit_code: int | None = None  # None: no command ran to its end
    new_lines: int = 0
    steps: int = 0  # how many succeeded
    has_proving_step: bool = False  # one of them checked something, or changed the screen
    is_bare_step: bool = False  # this is a command with no expectation, run as another call's step


@dataclass(frozen=True)
class Ruling:
    verdict: Verdict
    reason: str
    hint: str = ""

    @property
    def summary(self) -> str:
        return f"{self.verdict.title()}: {self.reason}."

    @property
    def failure(self) -> Failure | None:
        if self.verdict == "passed":
            return None
        return Failure(code="verification_failed", message=self.summary, hint=self.hint)


def rule(found: Findings, retry: str) -> Ruling:
    """Decide the verdict. `retry` says how the caller tries again, as in "call restart"."""

    def against(verdict: Verdict, reasons: Sequence[Reason], usual_hint: str) -> Ruling:
        texts = list(dict.fromkeys(reason.text for reason in reasons))
        # A failed step may already have reported the crash that another source saw.
        texts = [text for text in texts if sum(text in other for other in texts) == 1]
        hint = found.first_hint or reasons[0].hint or usual_hint
        return Ruling(verdict, "; ".join([*texts, *found.conditions]), hint)

    if found.interruption:
        return against("inconclusive", [found.interruption], "")
    if faults := found.faults + _checks_with(found.checks, "failed", "was not met"):
        return against("failed", faults, f"Fix the cause, then {retry}.")
    if found.is_bare_step and found.exit_code == 0:
        # The call that takes this step watches the app, and has the same doubts if any apply.
        return Ruling("passed", "the command exited with 0")
    if doubts := found.doubts or _checks_with(found.checks, "inconclusive", "is undecided"):
        return against("inconclusive", doubts, f"To capture the app from its launch, {retry}.")
    if not (found.checks or found.has_proving_step or found.new_lines):
        nothing = Reason(
            "nothing could have failed: there was no expectation, and no line was logged"
        )
        hint = 'Add expect, such as [{"log": "saved"}], and check that the command reaches the app.'
        return against("inconclusive", [nothing], hint)
    caveats = dict.fromkeys(check.caveat for check in found.checks if check.caveat)
    return Ruling("passed", "; ".join([_grounds(found), *found.conditions, *caveats, *found.notes]))


def _checks_with(checks: Sequence[Check], status: Verdict, outcome: str) -> list[Reason]:
    """Describe the first check that has this status, and count the rest."""
    matching = [check for check in checks if check.status == status]
    if not matching:
        return []
    first, others = matching[0], len(matching) - 1
    wanted = {key: value for key, value in first.expect.items() if key != "schema"}
    shown = one_line(json.dumps(wanted, ensure_ascii=False), 100)
    more = f" (and {counted(others, 'other check')})" if others else ""
    return [Reason(f"{shown} {outcome}: {first.detail}{more}", first.hint)]


def _grounds(found: Findings) -> str:
    """Say what a pass rests on, and so how much it proves."""
    done = [f"{counted(found.steps, 'step')} succeeded"] if found.steps else []
    if found.checks:
        done += ["the command exited with 0"] if found.exit_code == 0 else []
        return ", and ".join([*done, f"{counted(len(found.checks), 'expectation')} met"])
    if found.has_proving_step:
        return f"{done[0]}, and there was no final expectation"
    logged = f"the app logged {counted(found.new_lines, 'line')}"
    if done:
        return f"{done[0]} and {logged}, but there was no expectation to check them against"
    checked = "the launch" if found.exit_code is None else "the exit code"
    return f"only {checked} was checked, since there was no expectation; {logged}"
