"""From a closed window, and what provoked it, to a reply with a verdict."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from ..capture.hold import debugger_of
from ..capture.paging import fit_last_lines
from ..capture.window import CLOCK_SET_BACK, Window
from ..core.call import Call
from ..core.contract import reply_size
from ..core.log.format import Kind
from ..core.shell import ShellResult
from ..core.text import counted, one_line
from ..watch.brief import brief_for, hint_to_locate
from .checks import SHARED, judge, unobserved
from .contract import Check, Expectation, Provocation, VerifyReply
from .dying import unexpected_fatal_line
from .screen_checks import add_screen
from .steps import Journey
from .verdict import Observed, rule

JUDGING_S = 120.0
_WINDOW_LINES = 40


@dataclass
class Outcome:
    """What provoking the app came to, besides the lines in its window."""

    result: ShellResult | None = None
    journey: Journey = field(default_factory=Journey)
    looks: list[Check] = field(default_factory=list)  # of the expectations on the screen
    target: str | None = None
    steps: int = 0  # how many succeeded and could have failed


def judged(
    call: Call,
    request: Provocation,
    window: Window | None,
    outcome: Outcome,
    launch_failure: str | None = None,
) -> VerifyReply:
    call = call.with_scope(call.scope.renewed(JUDGING_S))
    result, journey, looks = outcome.result, outcome.journey, iter(outcome.looks)
    reply = VerifyReply(summary="", steps=journey.results)
    if result:
        reply.exit_code, reply.duration_s = result.exit_code, result.duration_s
        reply.output, reply.details = result.output, result.details
    if window is None:
        reply.checks = [
            next(looks) if e.selector else unobserved(e, "no capture is running")
            for e in request.expect
        ]
        unseen = "no log was read" if outcome.looks else "no app was observed"
        reply.warnings = [f"No capture is running, so {unseen}."]
        seen = Observed(reply.checks, reply.exit_code)
    elif launch_failure:
        add_evidence(call, window.extended(call.scope), reply)
        skipped = ", so the command was not run" if request.command else ""
        seen = Observed([], death=launch_failure.removesuffix(".") + skipped)
    else:
        seen = _observe(call, request.expect, window, reply, looks)
        seen = _with_doubts(call, request.expect, window, outcome, seen)
    if journey.is_undecided:
        ruling = rule(replace(seen, doubt=journey.failure))
    else:
        ruling = rule(replace(seen, steps=outcome.steps, failed_step=journey.failure))
    if journey.hint and not seen.death:
        ruling = replace(ruling, hint=journey.hint)
    if seen.death and (hint := hint_to_locate(reply.crash)):
        ruling = replace(ruling, hint=hint)
    if window and window.capture.hold:
        ruling = replace(ruling, hint=window.capture.hold.hint)
        if request.command and not result and not launch_failure:
            reply.warnings.append("The command was ended, since a stopped app cannot answer it.")
    reply.verdict, reply.summary, reply.error = ruling.verdict, ruling.summary, ruling.failure
    if journey.failure or any(look.status != "passed" for look in outcome.looks):
        add_screen(call, outcome.target, reply)
    return journey.without_secrets(reply)


def _observe(
    call: Call,
    expectations: Sequence[Expectation],
    window: Window,
    reply: VerifyReply,
    looks: Iterator[Check],
) -> Observed:
    capture = window.capture
    with capture.job.log(call.scope) as log:
        reply.checks = [next(looks) if e.selector else judge(e, window, log) for e in expectations]
    add_evidence(call, window, reply)
    seen = Observed(reply.checks, reply.exit_code, reply.new_lines or 0)
    seen = _with_relaunches(call, window, reply, seen)
    if window.was_clock_set_back:
        seen = replace(seen, doubt=CLOCK_SET_BACK)
    if capture.is_going or seen.death:
        return seen
    if capture.hold:
        if capture.hold.is_fault:
            return replace(seen, death=capture.describe())
        # What has not been logged yet may be, once the app goes on.
        reply.checks = [unobserved(e, "the app is stopped") for e in expectations]
        return Observed([], doubt=capture.describe())
    ending = capture.ending
    if window.blind_from_start and (ending is None or ending.time < window.opened_at):
        reply.checks = [unobserved(e, "the app was not observed") for e in expectations]
        return Observed([], reply.exit_code, doubt=f"{capture.describe()} before the command")
    if reply.crash:
        return replace(seen, death=f"{reply.crash.process} {reply.crash.reason}")
    if ending and (ending.exit_code == 0 or ending.is_termination):
        return replace(seen, clean_exit=capture.describe())
    # Nobody saw how it went on, so a crash cannot be ruled out.
    return replace(seen, doubt=capture.describe())


def _with_doubts(
    call: Call,
    expectations: Sequence[Expectation],
    window: Window,
    outcome: Outcome,
    seen: Observed,
) -> Observed:
    """What leaves every check met, and yet the app unproved."""
    capture = window.capture
    if seen.death or seen.doubt:
        return seen
    # A `log` check says this for itself, and no other call can make a `no_log` pass.
    if window.is_shared and (outcome.steps or outcome.looks or not expectations):
        return replace(seen, doubt=SHARED, doubt_hint="Run them one after the other.")
    if capture.is_out_of_sight and all(check.status == "passed" for check in seen.checks):
        doubt = f"{capture.describe()}, but a crash since then cannot be ruled out"
        return replace(seen, doubt=doubt, doubt_hint="Reconnect the phone, and run it again.")
    process = capture.process
    if process and process.is_suspended() and not debugger_of(capture.job):
        hint = f"Call restart, or let it go on with kill -CONT {process.pid}."
        return replace(seen, doubt=f"{capture.app.name} is suspended", doubt_hint=hint)
    with capture.job.log(call.scope) as log:
        line = unexpected_fatal_line(window, log, expectations)
    if line is None:
        return seen
    text = one_line(capture.redact(line.text), 160).removesuffix(".")
    hint = (
        "Something that the app started may have crashed. If the line is meant, expect it as log."
    )
    return replace(seen, doubt=f"line {line.number} tells of a crash: {text}", doubt_hint=hint)


def _with_relaunches(call: Call, window: Window, reply: VerifyReply, seen: Observed) -> Observed:
    """A crash is still a crash when the command starts the app again."""
    runs = window.capture.earlier_runs()
    runs = [run for run in runs if run.ending and run.ending.time >= window.opened_at]
    if not runs:
        return seen
    if crash := next(filter(None, (brief_for(call, run) for run in runs)), None):
        reply.crash = crash
        return replace(seen, death=f"{crash.process} {crash.reason}, and was started again")
    note = f"{window.capture.app.name} ended and was started again {counted(len(runs), 'time')}"
    unexplained = [
        run
        for run in runs
        if run.ending and not run.ending.is_termination and run.ending.exit_code != 0
    ]
    if not unexplained:
        return replace(seen, clean_exit=note)
    if all(run.facts.is_relaunched_by_command for run in unexplained):
        how = "how it ended was not observed, and no crash report or fatal message was found"
        return replace(seen, clean_exit=f"{note} during the command ({how})")
    # Running out of memory, or calling exit, leaves no report either.
    why = "why it ended was not observed, so a crash cannot be ruled out"
    return replace(seen, unexplained_end=f"{note}; {why}")


def add_evidence(call: Call, window: Window, reply: VerifyReply) -> VerifyReply:
    """Fill in the window's bounds, its lines and any crash."""
    capture = window.capture
    reply.capture, reply.since, reply.until = capture.id, window.since, window.until
    reply.crash = brief_for(call, capture)
    with capture.job.log(call.scope) as log:
        reply.new_lines = window.line_count(log)
        last = log.last(
            _WINDOW_LINES,
            window.since,
            window.until,
            keep=lambda line: (
                line.kind is Kind.GAP or (line.kind is Kind.APP and window.holds(line))
            ),
        )
    taken = reply_size(reply.model_dump(mode="json", exclude_defaults=True)) + 1200
    budget = max(100, min(call.max_bytes // 2, call.max_bytes - taken))
    reply.lines = fit_last_lines(last, capture.redact, budget).lines
    reply.more = len(reply.lines) < reply.new_lines or None
    return reply
