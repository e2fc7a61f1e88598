"""What one verification observed, the base of every source of evidence, and the plainest three.

A call of `verify` can take the sum of the limits below, and each stage has its own:

    build, launch and `ready`     timeout_s
    the steps                     timeout_s, and at least STEPS_MIN_S; checked between steps
    the command                   timeout_s
    late lines and elements       settle_s, then up to FATAL_WAIT_S if the app seems to be dying
    each source's last look       JUDGING_S
    judging and the reply         JUDGING_S
    ending the app                CLEAN_UP_S

A flow has one timeout_s for its set-up, launch and steps together.
"""

import contextlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, TypeVar, cast

from ..capture.logs import fit_last_lines
from ..capture.window import Window
from ..core.call import Call
from ..core.errors import DebuggerError
from ..core.log.format import Kind
from ..core.log.reader import Line
from ..core.models import NumberedLine, reply_size
from ..core.patterns import Pattern
from ..core.scope import Scope
from ..core.shell import ShellLine, ShellResult
from ..core.text import cut
from ..crash.models import CrashSummary
from ..targets.abilities.screen import Screen
from ..targets.target import Tier
from ..targets.tiers import cannot, implementation
from ..ui.models import Selector
from .expectations import Expectation
from .models import VerifyReply
from .pattern_lint import nearest
from .verdict import Findings, Reason

if TYPE_CHECKING:
    from ..ui.queries import Presence

STEPS_MIN_S = 30.0
CRASH_GRACE_S = 0.2  # even after a pass: an app often logs a line, and dies on the next one
HELD_GRACE_S = 0.5  # for a command to finish by itself once a debugger has stopped the app
FATAL_WAIT_S = 3.0
TRACEBACK_WAIT_S = 1.0  # shorter, since servers print these and carry on
JUDGING_S = 120.0
CLEAN_UP_S = 60.0

_REPLY_LINES = 40
_SHOWN_CHARS = 200
_NEAREST_REACH = 2000
_SCREEN_POLL_S = 0.2
_OUTLINE_SHARE = 3
SomeEvidence = TypeVar("SomeEvidence", bound="Evidence")


@dataclass
class Observation:
    """What the sources of evidence and the expectations of one verification share."""

    call: Call
    target: str | None
    expectations: Sequence[Expectation]
    window: Window | None = None  # None: no capture is running
    is_exercised: bool = False  # there are steps or a command
    launch_failure: str | None = None
    launch_notes: Sequence[str] = ()  # for the summary of a pass
    unconfirmed: str | None = None  # why the log could not be checked for lost lines
    shell: ShellLine | None = None  # the command, once it has been started
    command: ShellResult | None = None  # None: there was none, or a debugger's stop ended it
    has_failed_step: bool = False
    met_exit: int | None = None  # the app's exit code, if a step has already judged it
    met_in_steps: Sequence[tuple[Expectation, range]] = ()  # see `StepRunner.met`
    overlap: Reason | None = None  # another call exercised the app meanwhile
    shown_until: int | None = None  # the head of a crash's report, where the reply's lines end
    sources: dict[type["Evidence"], "Evidence"] = field(default_factory=dict)

    def source(self, kind: type[SomeEvidence]) -> SomeEvidence:
        return cast(SomeEvidence, self.sources[kind])

    @property
    def log(self) -> "LogEvidence":
        return self.source(LogEvidence)

    @property
    def output(self) -> "CommandEvidence":
        return self.source(CommandEvidence)

    @property
    def screen(self) -> "ScreenEvidence":
        return self.source(ScreenEvidence)

    @property
    def is_app_stopped(self) -> bool:
        """Whether a debugger has paused the app, which may yet do all that was expected."""
        hold = self.window.capture.hold if self.window else None
        return hold is not None and not hold.is_fault

    def expects_exit(self, crash: CrashSummary | None) -> bool:
        """Whether the caller asked for the exit that the app made.

        An uncaught exception or a sanitizer exits with a code too, so its line must be expected.
        """
        ending = self.window.capture.ending if self.window else None
        if self.met_exit is not None:
            return ending is not None and ending.exit_code == self.met_exit
        if ending is None or ending.exit_code not in self.call.caller.expected_exits:
            return False
        message = crash.message if crash else None
        return not message or any(each.expects_line(message) for each in self.expectations)


class Evidence:
    """One source of evidence. `SOURCES` lists them, and each hook is called in that order."""

    def __init__(self, seen: Observation) -> None:
        self.seen = seen

    @property
    def gap(self) -> str | None:
        """Why this source may have missed something. None promises that its view was complete."""
        return "it was not observed"

    def start(self, stack: contextlib.ExitStack) -> None:
        """Begin to watch, before the first step. `stack` is closed after the verdict."""

    def settle(self, patience: Scope) -> None:
        """Take a last look before the window closes. `patience` is what is left of settle_s."""

    def report(self, found: Findings, reply: VerifyReply) -> None:
        """Add this source's faults, doubts and notes, and fill in its fields of the reply."""
        raise NotImplementedError


class CommandEvidence(Evidence):
    """How the command ended, and what it printed."""

    @property
    def gap(self) -> str | None:
        if not (self.seen.command and self.seen.shell):
            return "no command ran to its end"
        with self.seen.shell.job.log(self.seen.call.scope) as log:
            has_gap = any(batch.kind == Kind.GAP for _, batch in log.batches(0, log.count))
        return "part of it was dropped, for lack of room" if has_gap else None

    def lines(self, pattern: Pattern) -> Iterator[Line]:
        """Yield the lines that match, of all that the command has printed."""
        if shell := self.seen.shell:
            with shell.job.log(self.seen.call.scope) as log:
                yield from log.lines(pattern=pattern, keep=lambda line: not line.kind.is_marker)

    def report(self, found: Findings, reply: VerifyReply) -> None:
        result = self.seen.command
        if result is None:
            if self.seen.shell:
                reply.warnings.append(
                    "The command was ended, since a stopped app cannot answer it."
                )
            return
        found.exit_code = reply.exit_code = result.exit_code
        reply.duration_s, reply.output = result.duration_s, result.output
        reply.details = result.details
        is_judged = any(each.judges_exit_code for each in self.seen.expectations)
        if result.exit_code and not (is_judged or self.seen.is_app_stopped):
            found.faults.append(Reason(f"the command exited with {result.exit_code}"))


class LogEvidence(Evidence):
    """The lines in the window."""

    @property
    def gap(self) -> str | None:
        window = self.seen.window
        if window is None:
            return "no capture is running"
        with window.capture.job.log(self.seen.call.scope) as log:
            return window.gap(log)

    @property
    def has_labels(self) -> bool:
        return bool(self.seen.window and self.seen.window.capture.target.traits.labels_log_lines)

    def lines(self, pattern: Pattern, since: int = 0) -> Iterator[Line]:
        """Yield the window's lines that match, leaving out those up to the cursor `since`."""
        if window := self.seen.window:
            with window.capture.job.log(self.seen.call.scope) as log:
                yield from replace(window, since=max(since, window.since)).lines(log, pattern)

    def nearest(self, pattern: Pattern, count: int) -> list[Line]:
        window = self.seen.window
        assert window
        with window.capture.job.log(self.seen.call.scope) as log:
            recent = log.last(_NEAREST_REACH, window.since, window.until, keep=window.holds)
        return [recent[at] for at in nearest(pattern.source, (x.text for x in recent), count)]

    def redact(self, text: str) -> str:
        return self.seen.window.capture.redact(text) if self.seen.window else text

    def shown(self, lines: Iterable[Line]) -> list[NumberedLine]:
        return [(line.number, cut(self.redact(line.text), _SHOWN_CHARS)) for line in lines]

    def report(self, found: Findings, reply: VerifyReply) -> None:
        seen, window, call = self.seen, self.seen.window, self.seen.call
        if window is None:
            unseen = "no log was read" if seen.screen.wanted else "no app was observed"
            reply.warnings.append(f"No capture is running, so {unseen}.")
            return

        def is_shown(line: Line) -> bool:
            return line.kind is Kind.GAP or (line.kind is Kind.APP and window.holds(line))

        reply.capture, reply.since, reply.until = window.capture.id, window.since, window.until
        with window.capture.job.log(call.scope) as log:
            found.new_lines = reply.new_lines = window.line_count(log)
            until = seen.shown_until or window.until
            last = log.last(_REPLY_LINES, window.since, until, keep=is_shown)
        taken = reply_size(reply.model_dump(mode="json", exclude_defaults=True)) + 1200
        budget = max(100, min(call.max_bytes // 2, call.max_bytes - taken))
        reply.lines = fit_last_lines(last, window.capture.redact, budget).lines
        reply.more = len(reply.lines) < reply.new_lines or None


class ScreenEvidence(Evidence):
    """The screen at the end of the window. All expectations of it must hold in the same look."""

    def __init__(self, seen: Observation) -> None:
        super().__init__(seen)
        self._problem: str | None = "the screen was not read"
        self._presences: dict[int, Presence] = {}  # of the latest read, by the selector's id

    @property
    def gap(self) -> str | None:
        return self._problem

    @property
    def wanted(self) -> list[Expectation]:
        return [each for each in self.seen.expectations if each.reads_screen]

    def find(self, selector: Selector) -> "Presence":
        from ..ui.queries import Presence, presence_of

        if self._problem:
            return Presence(self._problem)
        if id(selector) not in self._presences:
            self._presences[id(selector)] = presence_of(self._reader, self._scene, selector)
        return self._presences[id(selector)]

    def settle(self, patience: Scope) -> None:
        if not self.wanted:
            return
        from ..ui.reader import NO_APP_TREE, SceneReader

        seen = self.seen
        try:
            self._reader = SceneReader.of(seen.call, seen.target)
            for _ in patience.polls(_SCREEN_POLL_S):
                self._scene, self._presences, self._problem = self._reader.read(), {}, None
                if self._is_as_expected() or self._reader.death():
                    break
            if not self._is_as_expected() and self._reader.is_before_app(self._scene):
                self._problem = NO_APP_TREE
        except DebuggerError as error:
            seen.call.scope.check_cancelled()
            self._problem = f"the screen could not be read: {error.message.removesuffix('.')}"
        seen.window = seen.window and seen.window.extended(seen.call.scope)

    def _is_as_expected(self) -> bool:
        return {each.judge(self.seen).status for each in self.wanted} <= {"passed"}

    def report(self, found: Findings, reply: VerifyReply) -> None:
        if self.seen.has_failed_step or not self._is_as_expected():
            add_screen(self.seen.call, self.seen.target, reply)


def add_screen(call: Call, target: str | None, reply: VerifyReply) -> None:
    """Add the outline and a screenshot, where the target has them. Either can fail alone."""
    if target == "host":
        return
    where = {"target": target, "timeout_s": 20}
    size = max(500, call.max_bytes // _OUTLINE_SHARE)
    reply.outline = call.invoke({"operation": "ui_dump", **where, "max_bytes": size}).get("outline")
    shot = call.invoke({"operation": "screenshot", **where})
    reply.screenshot = shot.get("path") if shot["ok"] else None


def require_screen(tier: Tier, expectations: Sequence[Expectation]) -> None:
    if any(each.reads_screen for each in expectations) and not implementation(tier, Screen):
        raise cannot(tier, Screen)
