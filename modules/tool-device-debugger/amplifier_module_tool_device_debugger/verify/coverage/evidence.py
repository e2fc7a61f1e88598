"""Evidence of which changed functions ran, and the set-up of a call that asks for it."""

import contextlib
import os
import shutil
from dataclasses import replace
from pathlib import Path

from ...build.base import resolve_base
from ...build.sources import COMPILED_SUFFIXES, is_code
from ...capture.capture import Capture
from ...core.call import Call, Measurement
from ...core.errors import DebuggerError
from ...core.text import counted, one_line
from ...tools import git, llvm_cov
from ..evidence import Evidence, Observation
from ..launch.origin import sources_now
from ..models import ChangedCode, ChangedFunction, Trial, Unmeasured, VerifyReply
from ..verdict import Findings, Reason
from .counters import COMMAND_FOLDER, counted_functions
from .edits import EditedFunction, Word, edited_functions, edits_between, words_of

AREA = "counters"
_LISTED = 12  # of each list
_NAME_CHARS = 120


def measuring(call: Call, request: Trial) -> Call:
    """Return a call whose launches count what runs, if `coverage` asks for that."""
    if not request.coverage:
        return call
    now = sources_now(call)
    if call.caller.project and not now.commit:
        raise DebuggerError(
            "unsupported",
            "coverage needs the git history, which is not sent to a remote Mac.",
            "Leave out coverage, or use it in a clone on the Mac.",
        )
    base = resolve_base(call.scope, now, request.base)
    folder = call.store.new_entry(AREA, "n")
    measurement = Measurement(folder, call.history, base.top, base.commit, base.label, base.changed)
    # Without this, a program that a shell line runs leaves default.profraw in the project.
    variable = {llvm_cov.PROFILE_VARIABLE: str(folder / COMMAND_FOLDER / llvm_cov.PROFILE_NAME)}
    variables = {**call.caller.variables, **variable}
    return replace(call, caller=replace(call.caller, measurement=measurement, variables=variables))


class CoverageEvidence(Evidence):
    """Which functions of the diff were entered, from the launch to the end of the window."""

    def __init__(self, seen: Observation) -> None:
        super().__init__(seen)
        asked = seen.call.caller.measurement
        # A step's launch is counted too, but the call that asked gives the answer.
        self._asked = asked if asked and asked.history is seen.call.history else None
        self._problem: str | None = "coverage was not asked for"

    @property
    def gap(self) -> str | None:
        return self._problem

    def start(self, stack: contextlib.ExitStack) -> None:
        if self._asked:  # what the build ran does not count
            shutil.rmtree(self._asked.folder / COMMAND_FOLDER, ignore_errors=True)

    def report(self, found: Findings, reply: VerifyReply) -> None:
        seen = self.seen
        if self._asked is None:
            return
        try:
            if seen.window is None:
                raise DebuggerError("not_found", "no app was launched", "Leave out coverage.")
            code = _Comparison(seen.call, self._asked, seen.window.capture).changed_code()
        except DebuggerError as error:
            seen.call.scope.check_cancelled()
            self._problem = f"the changed code was not measured: {error.message.removesuffix('.')}"
            found.doubts.append(Reason(self._problem, error.hint))
            if found.faults or any(check.status == "failed" for check in found.checks):
                reply.warnings.append(f"Note that {self._problem}. {error.hint}")
            return
        self._problem = None
        if code.ran:
            found.notes.append(_what_ran(code))
        else:
            found.doubts.append(_why_nothing_ran(code))
        reply.changed_code = code.shortened(_LISTED)


class _Comparison:
    """Sets the diff against the counters."""

    def __init__(self, call: Call, asked: Measurement, capture: Capture) -> None:
        self._call, self._asked, self._capture = call, asked, capture
        self._old_words: dict[str, list[Word]] = {}

    def changed_code(self) -> ChangedCode:
        call, asked, capture = self._call, self._asked, self._capture
        functions, built_ns = counted_functions(call, capture, asked.folder, asked.changed)
        if "rebuilt" in capture.app.build:  # our builders compare contents, and not times
            built_ns = int(capture.meta.created * 1e9)
        real = {file: (call.project.root / file).resolve() for file in {f.file for f in functions}}
        by_file: dict[Path, list[llvm_cov.CountedFunction]] = {}
        for function in functions:
            by_file.setdefault(real[function.file], []).append(function)
        code = ChangedCode(base=asked.label, ran=[], not_run=[])
        edited: list[tuple[str, EditedFunction]] = []
        for name in asked.changed:
            call.scope.check("comparing the changed files")
            path = asked.top / name
            file = os.path.relpath(path, call.project.root)
            inside, why = self._edited_in(name, by_file.get(path.resolve(), []), built_ns)
            edited += [(file, each) for each in inside]
            code.not_measured += [Unmeasured(file=file, reason=why)] if why else []
        code.not_measured.sort(key=lambda each: not is_code(each.file))
        names = llvm_cov.demangled(call.scope, call.tool_env, [each.symbol for _, each in edited])
        for file, each in edited:
            (code.ran if each.has_run else code.not_run).append(
                ChangedFunction(
                    file=file,
                    line=each.line,
                    function=one_line(names[each.symbol], _NAME_CHARS),
                    unreached_lines=sorted(each.unreached)[:_LISTED],
                )
            )
        return code

    def _edited_in(
        self, name: str, functions: list[llvm_cov.CountedFunction], built_ns: int
    ) -> tuple[list[EditedFunction], str | None]:
        """Return a file's changed functions, and why any part of its change was not measured."""
        path = self._asked.top / name
        if not path.exists():
            return [], "deleted"
        if not functions:
            is_compiled = name.lower().endswith(COMPILED_SUFFIXES)
            return [], "no function of it is in the app" if is_compiled else "it has no counters"
        if path.stat().st_mtime_ns > built_ns:
            return [], "edited since the build"
        words = words_of(path.read_bytes())
        edits = edits_between(self._old(name) or self._before_renaming(words), words)
        if not edits:
            return [], "its code is the same"
        inside, outside = edited_functions(functions, words, edits)
        more = f" and {len(outside) - 1} more" if outside[1:] else ""
        return inside, f"line {outside[0]}{more}: in no compiled function" if outside else None

    def _old(self, name: str) -> list[Word]:
        if name not in self._old_words:
            source = git.file_at(self._call.scope, self._asked.top, self._asked.commit, name)
            self._old_words[name] = words_of(source)
        return self._old_words[name]

    def _before_renaming(self, words: list[Word]) -> list[Word]:
        """Return the deleted file that shares most of a new one's words, if there is one."""
        texts, asked = {word.text for word in words}, self._asked

        def likeness(old: list[Word]) -> float:
            others = {word.text for word in old}
            return len(texts & others) / (len(texts | others) or 1)

        deleted = [n for n in asked.changed if is_code(n) and not (asked.top / n).exists()]
        best = max(map(self._old, deleted), key=likeness, default=[])
        return best if likeness(best) > 0.5 else []


def _what_ran(code: ChangedCode) -> str:
    total = len(code.ran) + len(code.not_run)
    said = f"{len(code.ran)} of {counted(total, 'changed function')} ran"
    if partial := next((each for each in code.ran if each.unreached_lines), None):
        said += f", but not the changed line {partial.file}:{partial.unreached_lines[0]}"
    return said


def _why_nothing_ran(code: ChangedCode) -> Reason:
    if code.not_run:
        first = code.not_run[0]
        more = f" and {len(code.not_run) - 1} more" if code.not_run[1:] else ""
        return Reason(
            f"no changed function ran: the app never entered {first.function} "
            f"({first.file}:{first.line}){more}",
            "Use steps or a command that reach the change, or change the code that does run.",
        )
    file = code.not_measured[0]
    return Reason(
        f"no changed function could be measured ({file.file}: {file.reason})",
        "Check that the app is built from these files. For a change that is in no function, "
        "leave out coverage.",
    )
