"""Sampling a live process: with Apple's sample, or else from a few of lldb's backtraces."""

import math
import re
import tempfile
from collections import Counter
from collections.abc import Mapping
from pathlib import Path

from ..core.errors import DebuggerError
from ..core.programs import Completed, find_program, run_program
from ..core.scope import Scope
from ..core.text import decode_saved, one_line
from .llvm import require_llvm
from .reports.model import Image, Sample, StackFrame, real_place
from .reports.samples import parse_sample

_SYMBOLICATING_S = 60
_ATTACH_S = 60
_MAX_DEPTH = 200
_OTHER_DEPTH = 30
_THREAD = re.compile(r"^[* ] thread #", re.MULTILINE)
_FIELDS = ("module.file.fullpath", "function.name", "line.file.fullpath", "line.number")
_FRAME_FORMAT = "@frame" + "".join("\\t{${" + name + "}}" for name in _FIELDS) + "\\n"


def sample_process(
    scope: Scope, pid: int, name: str, duration_s: float, env: Mapping[str, str]
) -> tuple[Sample, str]:
    """Sample a process. Returns the sample and the text that it was read from."""
    if program := find_program("sample"):
        return _with_sample(scope, program, pid, duration_s, env)
    return _with_lldb(scope, pid, name, duration_s, env)


def read_backtrace(text: str) -> tuple[StackFrame, ...]:
    rows = [row.partition("@frame\t")[2].split("\t") for row in text.split("\n")]
    return tuple(
        StackFrame(
            index,
            Image(Path(module).name, module) if module else None,
            None if symbol.startswith("___lldb_unnamed") else symbol or None,
            *real_place(file, int(line) if line.isdecimal() and len(line) < 10 else None),
        )
        for index, (module, symbol, file, line) in enumerate(r for r in rows if len(r) == 4)
    )


def _with_sample(
    scope: Scope, program: str, pid: int, duration_s: float, env: Mapping[str, str]
) -> tuple[Sample, str]:
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "sample.txt")
        argv = [program, str(pid), str(math.ceil(duration_s)), "-mayDie", "-fullPaths"]
        limit_s = duration_s + _SYMBOLICATING_S
        done = run_program(scope, [*argv, "-file", file], timeout_s=limit_s, env=env)
        text = decode_saved(file.read_bytes()) if file.exists() else ""
    if not (sample := parse_sample(text)) or not sample.heaviest:
        raise _refused("sample", pid, done)
    return sample, text


def _with_lldb(
    scope: Scope, pid: int, name: str, duration_s: float, env: Mapping[str, str]
) -> tuple[Sample, str]:
    lldb = require_llvm(scope, "lldb", env)
    argv = [lldb, "--no-lldbinit", "--batch", "-O", f'settings set frame-format "{_FRAME_FORMAT}"']
    argv += ["-O", "settings set target.preload-symbols false", "-p", str(pid)]
    argv += ["-o", "thread select 1", "-o", f"thread backtrace -c {_MAX_DEPTH}"]
    argv += ["-o", f"thread backtrace -c {_OTHER_DEPTH} all", "-o", "detach"]
    stacks: Counter[tuple[StackFrame, ...]] = Counter()
    text = everyone = ""
    for _ in scope.within(duration_s).polls(0.2):
        # Never cut short, because a debugger that is killed can leave the process stopped.
        done = run_program(scope.shielded(_ATTACH_S), argv, timeout_s=_ATTACH_S, env=env)
        _, main, rest, *_ = *done.stdout.split("(lldb) thread backtrace"), "", ""
        if stack := read_backtrace(main):
            everyone = rest
            stacks[stack] += 1
            text += done.stdout
        elif stacks:
            break  # the process has ended
        else:
            raise _refused("lldb", pid, done)
    path = stacks.most_common(1)[0][0]
    counts = [
        sum(n for stack, n in stacks.items() if _calls(stack[index - len(path) :]) == _calls(tail))
        for index in range(len(path))
        if (tail := path[index:])
    ]
    heaviest = list(zip(path, counts, strict=True))
    sample = Sample(tool="lldb", process=name, pid=pid, heaviest=heaviest)
    sample.main_samples = stacks.total()
    sample.other_threads = [read_backtrace(each) for each in _THREAD.split(everyone)[2:]]
    return sample, text


def _calls(stack: tuple[StackFrame, ...]) -> list[str | None]:
    return [frame.symbol for frame in stack]


def _refused(program: str, pid: int, done: Completed) -> DebuggerError:
    return DebuggerError(
        "tool_failed",
        f"{program} could not sample pid {pid}: {one_line(done.stderr or done.output_tail, 200)}",
        "The process must be yours, debuggable, and not held by a debugger. "
        "On Linux, kernel.yama.ptrace_scope must be 0.",
    )
