"""Choosing the frames and the source lines that a reply shows of a crash or a hang."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from typing import Literal

from ..core.call import Call
from ..core.errors import DebuggerError
from ..core.files import read_user_file
from ..core.project import Project
from ..core.text import clean, cut, decode_saved, one_line
from ..tools.reports.model import Sample, StackFrame
from .models import Frame, SampledFrame, Source, StackSample
from .symbols import Symbolicator

_MAX_FILE_BYTES = 8 * 2**20
_LINE_CHARS = 140
_MAX_FOLDERS = 20_000
_SKIPPED = frozenset({"node_modules", "DerivedData", "__pycache__"})
_SOURCE_TRIES = 4

State = Literal["idle", "waiting", "running", "unknown"]
_TOP_FRAMES = 6
_WAITS = re.compile(
    r"_*(GI_+)?(libc_)?(mach_msg|psynch_|ulock_wait|semaphore_\w*wait|semwait|kevent|workq_kern"
    r"|futex|lll_lock_wait|(clock_)?nanosleep|sigsuspend|syscall_cancel"
    r"|(epoll_p?wait|p?poll|p?select|read|recv\w*|accept4?|connect|flock|pause|wait4)\b)"
)


@dataclass(frozen=True)
class HangDiagnosis:
    sentence: str
    sample: StackSample
    source: Source | None
    warnings: list[str]


def source_around(
    project: Project, file: str | None, line: int | None, context: int = 2
) -> Source | None:
    """Read the lines around a frame. Returns None if the file or the line is not in the project.

    A report can name any path, so files outside the project are never read.
    """
    if not file or not line or line < 1 or not (path := locate(project, file)):
        return None
    try:
        rows = decode_saved(read_user_file(path, _MAX_FILE_BYTES)).removesuffix("\n").split("\n")
    except (DebuggerError, OSError):
        return None
    if line > len(rows):
        return None
    numbers = range(max(1, line - context), min(len(rows), line + context) + 1)
    return Source(
        file=project.relative(path),
        line=line,
        lines=[(number, cut(clean(rows[number - 1]).rstrip(), _LINE_CHARS)) for number in numbers],
    )


def locate(project: Project, file: str) -> Path | None:
    """Find the project's file that a report or debug information names, if exactly one fits.

    Reports often give a bare name, and a build from another checkout gives that checkout's path.
    """
    if clean(file) != file:  # a NUL or half of a surrogate pair can be in no path
        return None
    exact = Path(os.path.realpath(project.root / file))
    if os.path.isfile(exact):  # noqa: PTH113 (never raises)
        return exact if exact.is_relative_to(project.root) else None
    wanted = PurePosixPath(file).parts
    fitting = [
        path
        for path in _files_named(project.root, wanted[-1] if wanted else "")
        if _ends_alike(path.relative_to(project.root).parts, wanted)
        and path.resolve().is_relative_to(project.root)
    ]
    return fitting[0] if len(fitting) == 1 else None


def short(text: str, limit: int) -> str:
    text = one_line(text[: limit * 4], limit * 40)
    return text if len(text) <= limit else f"{text[: limit - 3]}..."


def shown(project: Project, frame: StackFrame, width: int = 120) -> Frame:
    file = frame.file and project.relative(frame.file)
    if file and file.startswith("/"):
        file = PurePosixPath(file).name
    return Frame(
        index=frame.index,
        image=frame.image and short(frame.image.name, 60),
        symbol=frame.symbol and short(frame.symbol, width),
        file=file and short(file, 120),
        line=frame.line,
        image_offset=None if frame.symbol else frame.offset,
    )


def top_and(frames: list[StackFrame], count: int, *kept: StackFrame | None) -> list[StackFrame]:
    chosen = {frame.index: frame for frame in (*frames[:count], *kept) if frame}
    return [chosen[index] for index in sorted(chosen)]


def place_of(frame: StackFrame) -> str:
    """Describe where a frame is: by file and line, else by symbol, else by image."""
    if frame.file and frame.line:
        return f"{short(PurePosixPath(frame.file).name, 60)}:{frame.line}"
    if frame.symbol and not frame.symbol.startswith("<"):
        return short(frame.symbol, 70)
    image = short(frame.image.name, 60) if frame.image else "an unknown image"
    return image if frame.offset is None else f"{image} + {frame.offset}"


def first_source(
    project: Project, frames: Iterable[StackFrame]
) -> tuple[StackFrame, Source] | tuple[None, None]:
    """The first of these frames that lies in a file of the project, and its source."""
    by_file: dict[str, StackFrame] = {}
    for frame in frames:
        if frame.file and frame.line:
            by_file.setdefault(frame.file, frame)
    for frame in list(by_file.values())[:_SOURCE_TRIES]:
        if source := source_around(project, frame.file, frame.line):
            return frame, source
    return None, None


_DOING: dict[State, str] = {
    "idle": "was idle in its run loop",
    "waiting": "was waiting",
    "running": "was running",
    "unknown": "was in unnamed code",
}


def summarise_sample(
    call: Call, sample: Sample, symbols: Path | None = None, beside: Path | None = None
) -> HangDiagnosis:
    symbolicator = Symbolicator(call, sample, symbols, beside)
    frames = symbolicator.named_frames([frame for frame, _ in sample.heaviest], top_is_exact=True)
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
    source = None if state == "idle" else source
    if frames and not source:  # an async main, or dispatchMain, leaves the work to other threads
        others = (frame for stack in sample.other_threads for frame in stack)
        elsewhere, source = first_source(call.project, filter(sample.is_own, others))
        if elsewhere:
            inside = place_of(replace(elsewhere, line=None))
            sentence += f" Another thread was inside {inside}, at {place_of(elsewhere)}."
    return HangDiagnosis(sentence, summary, source, warnings or symbolicator.warnings)


def _ends_alike(ours: tuple[str, ...], theirs: tuple[str, ...]) -> bool:
    shared = min(len(ours), len(theirs))
    return ours[-shared:] == theirs[-shared:]


def _files_named(root: Path, name: str) -> list[Path]:
    found = []
    for count, (folder, folders, files) in enumerate(os.walk(root)):
        if count > _MAX_FOLDERS:
            return []  # a folder that was not searched could hold another
        folders[:] = [each for each in folders if each[0] != "." and each not in _SKIPPED]
        if name in files:
            found.append(Path(folder, name))
    return found


def _doing(
    state: State, top: StackFrame, own: StackFrame | None, counts: list[int], total: int
) -> str:
    doing = _DOING[state]
    if state == "unknown" and own and own.symbol:
        doing = f"was inside {place_of(replace(own, line=None))}"
        doing += f", at {place_of(own)}," if own.line else ""
    elif state != "idle":
        doing += f" in {short(top.symbol, 60)}" if top.symbol else ""
        # A busy loop is in a different callee in each sample, so the top frame understates it.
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
