"""What a sampled process's main thread was doing."""

import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from ..core.call import Call
from ..tools.reports.model import Sample, StackFrame
from .contract import SampledFrame, Source, StackSample
from .frames import first_source, place_of, short, shown, top_and
from .symbolication import Symbolicator

State = Literal["idle", "waiting", "running", "unknown"]
_TOP_FRAMES = 6
_WAITS = re.compile(
    r"_*(GI_+)?(libc_)?(mach_msg|psynch_|ulock_wait|semaphore_\w*wait|semwait|kevent|workq_kern"
    r"|futex|lll_lock_wait|(clock_)?nanosleep|sigsuspend|syscall_cancel"
    r"|(epoll_p?wait|p?poll|p?select|read|recv\w*|accept4?|connect|flock|pause|wait4)\b)"
)
_DOING: dict[State, str] = {
    "idle": "was idle in its run loop",
    "waiting": "was waiting",
    "running": "was running",
    "unknown": "was in unnamed code",
}


@dataclass(frozen=True)
class HangDiagnosis:
    sentence: str
    sample: StackSample
    source: Source | None
    warnings: list[str]


def summarise_sample(
    call: Call, sample: Sample, symbols: Path | None = None, beside: Path | None = None
) -> HangDiagnosis:
    naming = Symbolicator(call, sample, symbols, beside)
    frames = naming.named_frames([frame for frame, _ in sample.heaviest], top_is_exact=True)
    counts = [count for _, count in sample.heaviest]
    first, state = sample.first_own(frames), _state(frames)
    with_source, source = first_source(call.project, filter(sample.is_own, frames))
    summary = StackSample(
        tool=sample.tool,
        state=state,
        interval_ms=sample.interval_ms,
        thread_count=sample.thread_count or None,
        main_thread_samples=None if sample.is_of_all_threads else sample.main_samples,
        all_thread_samples=sample.main_samples if sample.is_of_all_threads else None,
        frames=[
            SampledFrame(**dict(shown(call.project, frame, 80)), samples=counts[frame.index])
            for frame in top_and(frames, _TOP_FRAMES, first, with_source, *frames[-1:])
        ],
        first_app_frame=first and first.index,
        top_of_stack=[(short(symbol, 60), count) for symbol, count in sample.busiest_tops[:3]],
    )
    warnings = ["The sample is cut off, so its counts may be partial."] * sample.is_truncated
    name = short(sample.process, 60)
    sentence = f"The sample of {name} holds no stack of its main thread."
    if frames:
        subject = name if sample.is_of_all_threads else f"{name}'s main thread"
        doing = _doing(state, frames[0], with_source or first, counts, sample.main_samples)
        sentence = f"{subject} {doing}."
    return HangDiagnosis(
        sentence, summary, None if state == "idle" else source, warnings or naming.warnings
    )


def _doing(
    state: State, top: StackFrame, own: StackFrame | None, counts: list[int], total: int
) -> str:
    doing = _DOING[state]
    if state != "idle":
        doing += f" in {short(top.symbol, 60)}" if top.symbol else ""
        # A busy loop is in another callee at each look, so the top's share would understate it.
        if own and counts[0] * 2 <= counts[own.index]:
            inside = f"was inside {place_of(replace(own, line=None))} in {counts[own.index]}"
            at = f", at {place_of(own)}" if own.line else ""
            return f"{inside} of {total} samples, and in {counts[0]} of those {doing}{at}"
        doing += f", at {place_of(own)}," if own else ""
    return f"{doing} in {counts[0]} of {total} samples"


def _state(frames: list[StackFrame]) -> State:
    names = [frame.symbol or "" for frame in frames]
    if not names or not names[0]:
        return "unknown"
    if not _WAITS.match(names[0]):
        return "running"
    # A second run loop is one that the app spins while it waits for something.
    is_outermost = names.count("__CFRunLoopRun") <= 1
    return "idle" if "__CFRunLoopServiceMachPort" in names[:6] and is_outermost else "waiting"
