"""From what was observed to a verdict and its reason."""

import json
from dataclasses import dataclass, replace

from ..core.contract import Failure
from ..core.text import counted, one_line
from .contract import Check, Verdict


@dataclass(frozen=True)
class Observed:
    checks: list[Check]
    exit_code: int | None = None  # None: there was no command
    new_lines: int = 0
    death: str | None = None  # the app died in the window
    doubt: str | None = None  # why even met expectations would prove nothing
    doubt_hint: str = "Call restart, so that the app is observed."
    unexplained_end: str | None = None  # the app came back from an end that nobody saw the cause of
    clean_exit: str | None = None
    steps: int = 0  # how many succeeded, each of which could have failed
    failed_step: str | None = None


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


def rule(seen: Observed) -> Ruling:
    unmet = [check for check in seen.checks if check.status == "failed"]
    faults = [seen.death] if seen.death else []
    faults += [seen.failed_step] if seen.failed_step else []
    faults += [f"the command exited with {seen.exit_code}"] if seen.exit_code else []
    faults += [_describe(unmet, "not met")] if unmet else []
    if faults:
        return Ruling("failed", "; ".join(faults), "Fix the cause, then call restart.")
    if seen.unexplained_end:
        hint = "No command of this call relaunched it. Look at crashes, then call restart."
        return Ruling("inconclusive", seen.unexplained_end, hint)
    if seen.doubt:
        return Ruling("inconclusive", seen.doubt, seen.doubt_hint)
    if undecided := [check for check in seen.checks if check.status == "inconclusive"]:
        hint = "Run it again with the app under a whole capture: restart or verify starts one."
        if undecided[0].expect.keys() & {"visible", "not_visible"}:
            hint = "Check the outline and the screenshot for what stood in the way."
        return Ruling("inconclusive", _describe(undecided, "undecided"), hint)
    if not seen.checks and not seen.new_lines and not seen.steps:
        return Ruling(
            "inconclusive",
            "nothing could have failed, since there was no expectation and no line was logged",
            'Add expect, such as [{"log": "saved"}], and check that the command reaches the app.',
        )
    return Ruling("passed", _grounds(seen) + (f"; {seen.clean_exit}" if seen.clean_exit else ""))


def _grounds(seen: Observed) -> str:
    if seen.steps:
        rest = _grounds(replace(seen, steps=0)) if seen.checks else "there was no final expectation"
        return f"{counted(seen.steps, 'step')} succeeded, and {rest}"
    if seen.checks:
        met = f"{counted(len(seen.checks), 'expectation')} met"
        return met if seen.exit_code is None else f"the command exited with 0, and {met}"
    checked = "the launch" if seen.exit_code is None else "the exit code"
    logged = counted(seen.new_lines, "line")
    return f"only {checked} was checked, since there was no expectation; the app logged {logged}"


def _describe(checks: list[Check], state: str) -> str:
    first = checks[0]
    wanted = {key: value for key, value in first.expect.items() if key != "schema"}
    others = f" (and {len(checks) - 1} more)" if len(checks) > 1 else ""
    shown = one_line(json.dumps(wanted, ensure_ascii=False), 100)
    return f"{shown} {state}, as {first.detail}{others}"
