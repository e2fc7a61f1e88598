"""Expectations of what the command printed, and of how it and the app fared."""

from typing import TYPE_CHECKING, Self

from pydantic import Field, model_validator

from ...core.models import Regex
from ...core.patterns import Pattern
from ...core.text import counted
from ..pattern_lint import check_can_match, check_can_miss, likely_meanings
from ..verdict import Check, Verdict
from .base import Expectation

if TYPE_CHECKING:
    from ...core.log.reader import Line
    from ..evidence import Observation

_SHOWN = 3


class _CommandExpectation(Expectation):
    """Judges the command, which has ended before the window begins to settle."""

    reads_command = True

    @property
    def can_end_early(self) -> bool:
        return True

    def is_waiting(self, seen: "Observation", since: int) -> bool:
        return False


class _OutputExpectation(_CommandExpectation):
    def _search(self, seen: "Observation", pattern: Pattern, is_wanted: bool) -> Check:
        def showing(lines: list["Line"], status: Verdict, detail: str, hint: str = "") -> Check:
            check = self.result(status, detail, hint or None)
            check.lines = seen.log.shown(lines)
            return check

        output = seen.output
        first: list[Line] = []
        found = 0
        for found, line in enumerate(output.lines(pattern), 1):
            first += [line] if found <= _SHOWN else []
        matched = f"{counted(found, 'line') if found else 'no line'} of the output matched"
        if found:
            return showing(first, "passed" if is_wanted else "failed", matched)
        if gap := output.gap:
            return self.result("inconclusive", f"{matched}, but {gap}", "Make it print less.")
        if is_wanted:
            is_logged = any(seen.log.lines(pattern))
            hint = "The app logged such a line. To check the app's lines, use log."
            return self.result("failed", matched, hint if is_logged else None)
        for meant, sign, remedy in likely_meanings(pattern, has_labels=False):
            if missed := next(output.lines(meant), None):
                detail = f"line {missed.number} of the output {sign}"
                return showing([missed], "inconclusive", detail, remedy)
        return self.result("passed", matched)


class OutputExpectation(_OutputExpectation):
    usage = "{output:RE}"

    output: Regex = Field(min_length=1, description="A line of the command's output must match.")

    @model_validator(mode="after")
    def _can_fail(self) -> Self:
        check_can_miss(self.output)
        return self

    def judge(self, seen: "Observation") -> Check:
        return self._search(seen, Pattern(self.output), is_wanted=True)


class NoOutputExpectation(_OutputExpectation):
    usage = "{no_output:RE}"

    no_output: Regex = Field(min_length=1, description="None may.")

    @model_validator(mode="after")
    def _can_fail(self) -> Self:
        check_can_match(self.no_output)
        return self

    def judge(self, seen: "Observation") -> Check:
        return self._search(seen, Pattern(self.no_output), is_wanted=False)


class ExitCodeExpectation(_CommandExpectation):
    usage = "{exit_code:N}"
    judges_exit_code = True

    exit_code: int = Field(ge=0, le=255, description="The command's, in place of 0.")

    def judge(self, seen: "Observation") -> Check:
        if seen.command is None:
            return self.result("inconclusive", "no command ran to its end")
        code = seen.command.exit_code
        status: Verdict = "passed" if code == self.exit_code else "failed"
        return self.result(status, f"the command exited with {code}")


class AppExitExpectation(Expectation):
    usage = "{app_exit:N}"

    app_exit: int = Field(ge=0, le=255, description="The app must end with this code.")

    @property
    def can_end_early(self) -> bool:
        return True

    @property
    def expected_exit(self) -> int:
        return self.app_exit

    def judge(self, seen: "Observation") -> Check:
        if seen.window is None:
            return self.result("inconclusive", "no capture is running")
        capture, ending = seen.window.capture, seen.window.capture.ending
        if capture.is_going and not capture.is_out_of_sight:
            hint = f"If it needs longer to end, raise settle_s. Then {seen.call.retry}."
            return self.result("failed", f"{capture.app.name} is still running", hint)
        if ending is None or (ending.exit_code is None and not ending.signal):
            hint = "Its exit code could not be seen. Expect a line that it logs as it ends."
            return self.result("inconclusive", capture.describe(), hint)
        if ending.time < seen.window.opened_at:
            return self.result("inconclusive", f"{capture.describe()} before the window opened")
        status: Verdict = "passed" if ending.exit_code == self.app_exit else "failed"
        if ending.exit_code is None:
            return self.result(status, capture.describe())
        return self.result(status, f"{capture.app.name} exited with code {ending.exit_code}")


class NoIssuesExpectation(Expectation):
    usage = "{no_issues:true}"

    no_issues: bool = Field(description="The runtime may report nothing, not even a warning.")

    @model_validator(mode="after")
    def _can_fail(self) -> Self:
        if not self.no_issues:
            raise ValueError("no_issues can only be true; leave it out to allow warnings")
        return self

    def judge(self, seen: "Observation") -> Check:
        from ...crash.issues import described
        from ..issue_evidence import IssueEvidence

        source = seen.source(IssueEvidence)
        if issues := source.issues:
            detail = f"the runtime reported {source.tally}: {described(issues[0])}"
            if seen.overlap:
                return self.result("inconclusive", f"{detail}, but {seen.overlap.text}")
            return self.result("failed", detail)
        if gap := source.gap:
            return self.result("inconclusive", f"no issue was seen, but {gap}")
        return self.result("passed", "the runtime reported nothing")
