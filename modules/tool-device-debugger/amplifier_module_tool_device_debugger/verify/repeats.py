"""`repeat`: one check made several times, and the single verdict that the runs come to."""

import math
import re
from collections.abc import Callable
from typing import TypeVar

from ..core.call import Call
from ..core.errors import DebuggerError
from .models import Runs, VerifyReply
from .verdict import Findings, Reason, Ruling, Verdict, rule

SomeReply = TypeVar("SomeReply", bound=VerifyReply)
DOUBT = 0.05  # what is said of chance holds with 95% confidence
_VERDICT_WORD = re.compile("(Passed|Failed|Inconclusive): ")
_WORST_FIRST: tuple[Verdict, ...] = ("failed", "inconclusive", "passed")


def repeated(call: Call, count: int, once: Callable[[Call, int], SomeReply]) -> SomeReply:
    """Call `once` with each run's number. The reply has the evidence of the first bad run."""
    if count == 1:
        return once(call, 1)
    tally = dict.fromkeys(_WORST_FIRST, 0)
    kept = {}  # by verdict: a run's number, its reply and its steps
    for number in range(1, count + 1):
        call.scope.progress(f"Run {number} of {count}")
        call.history.nested = []
        try:
            reply = once(call.with_timeout(call.timeout_s), number)
            call.scope.check_cancelled()
        except DebuggerError as error:
            if "failed" in kept and error.code != "cancelled":
                break  # no later run could change the verdict
            raise error.with_evidence(runs=tally if number > 1 else None) from None
        if number == 1 and not _was_judged(reply):
            return reply
        verdict = reply.verdict or "failed"  # it came up before, and now it did not
        tally[verdict] += 1
        if verdict == "passed" or verdict not in kept:
            kept[verdict] = number, reply, call.history.nested
    number, reply, call.history.nested = next(kept[each] for each in _WORST_FIRST if each in kept)
    reply.runs = Runs(**tally)
    ruling = _rule_on(reply, reply.runs, number, call.retry)
    reply.verdict, reply.summary, reply.error = ruling.verdict, ruling.summary, ruling.failure
    return reply


def ruled_out(passes: int) -> str:
    """Say which failure rates so many passes in a row make unlikely."""
    percent = math.ceil(1000 * (1 - DOUBT ** (1 / passes))) / 10
    shown = math.ceil(percent) if percent > 10 else percent
    return f"which rules out a failure rate above {shown:g}%, with 95% confidence"


def _was_judged(reply: VerifyReply) -> bool:
    """Whether the app was started. A build that failed would only fail again."""
    return reply.verdict is not None and not (reply.error and reply.error.code == "build_failed")


def _rule_on(shown: VerifyReply, runs: Runs, number: int, retry: str) -> Ruling:
    said = _VERDICT_WORD.sub("", shown.summary, count=1).removesuffix(".")
    if runs.passed == runs.total:
        return Ruling(
            "passed", f"{runs.total} runs of {runs.total}, {ruled_out(runs.total)}; {said}"
        )
    hint = shown.error.hint if shown.error else None
    if not runs.failed:
        counts = f"{runs.inconclusive} of {runs.total} runs could not be judged"
        return rule(Findings(doubts=[Reason(f"{counts}. Run {number}: {said}", hint)]), retry)
    counts = f"{'flaky, ' if runs.passed else ''}{runs.failed} of {runs.total} runs failed"
    return rule(Findings(faults=[Reason(f"{counts}. Run {number}: {said}", hint)]), retry)
