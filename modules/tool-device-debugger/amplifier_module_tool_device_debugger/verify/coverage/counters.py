"""Finds the counters that an app wrote, and the binaries that say what they count."""

import os
from collections.abc import Iterator
from pathlib import Path

from ...build.sources import is_binary
from ...capture.capture import Capture
from ...core.call import Call
from ...core.errors import DebuggerError
from ...core.patterns import Pattern
from ...core.scope import Scope
from ...core.text import one_line
from ...targets.target import Target
from ...tools import llvm_cov
from ...tools.llvm_cov import CountedFunction

COMMAND_FOLDER = "command"  # for the counters of what shell lines run, beside the app's own
_SEARCH_S = 10
_NOT_SEARCHED = {".git", "node_modules", ".venv", "venv", "__pycache__"}
_LIBRARIES = ("*.so", "*.dylib")


def counting_env(call: Call, target: Target) -> dict[str, str]:
    """Return the variable that tells an app where to keep its counters, if the call wants them."""
    if call.caller.measurement is None:
        return {}
    if not target.traits.has_local_pids:
        raise DebuggerError(
            "unsupported",
            f"coverage needs an app that can write to this machine, and {target.label} cannot.",
            "Pass a simulator as target, or leave out coverage.",
        )
    return {llvm_cov.PROFILE_VARIABLE: str(call.caller.measurement.folder / llvm_cov.PROFILE_NAME)}


def counted_functions(
    call: Call, capture: Capture, folder: Path, changed: list[str]
) -> tuple[list[CountedFunction], int]:
    """Return the app's functions, and the time in ns at which the last of its binaries was made.

    An error's message is a clause for the verdict's summary.
    """
    app, profiles = capture.app, sorted(folder.glob("*.profraw"))
    if app.path is None:
        raise DebuggerError(
            "unsupported",
            "the app was installed already, so its binary is unknown",
            "Leave out bundle_id to build it, or pass app_path.",
        )
    binaries = _with_counters(_parts_of(call.scope, Path(app.path)))
    if len(binaries) < len(profiles):  # a script started it, or it has libraries elsewhere
        others = _with_counters(_programs_under(call.scope, call.project.root))
        # Of two builds of one function, llvm-cov takes the first.
        others.sort(key=lambda path: path.stat().st_mtime_ns, reverse=True)
        binaries = list(dict.fromkeys([*binaries, *others]))
    if not binaries:
        raise DebuggerError(
            "unsupported", f"{app.name} has no coverage counters", _how_to_build(capture, changed)
        )
    may_write = (
        f"It must keep {llvm_cov.PROFILE_VARIABLE}, and be free to write to {folder}. "
        "A sandbox forbids that."
    )
    with capture.job.log(call.scope) as log:
        complaint = next(log.lines(0, log.count, Pattern(llvm_cov.RUNTIME_ERROR)), None)
    if complaint:  # the functions of that binary would seem never to have run
        raise DebuggerError(
            "tool_failed",
            f"{app.name} could not save its counters ({one_line(capture.redact(complaint.text))})",
            _how_to_build(capture, changed) if "counter_bias" in complaint.text else may_write,
        )
    if not (profiles and all(profile.stat().st_size for profile in profiles)):
        raise DebuggerError("tool_failed", f"{app.name} wrote no coverage counters", may_write)
    # A name stands for a binary. So the app's runs as its own client count, and a test's do not.
    profiles += filter(Path.exists, [folder / COMMAND_FOLDER / each.name for each in profiles])
    functions = llvm_cov.read_counters(call.scope, call.tool_env, binaries, profiles)
    if "rebuilt" in app.build and not any(function.body.runs for function in functions):
        # We built all of it with counters, and some of it must have run.
        raise DebuggerError("tool_failed", f"every counter of {app.name} is zero", may_write)
    return functions, max(binary.stat().st_mtime_ns for binary in binaries)


def _parts_of(scope: Scope, app: Path) -> Iterator[Path]:
    """Yield a program and the libraries beside it, or all the code in a bundle."""
    app = app.resolve()
    if app.parent.match("*.app/Contents/MacOS"):
        app = app.parents[2]
    if app.is_dir():  # a debug build's code is in Name.debug.dylib
        yield from _programs_under(scope, app)
    else:
        yield app
        yield from (file for pattern in _LIBRARIES for file in app.parent.glob(pattern))


def _programs_under(scope: Scope, top: Path) -> Iterator[Path]:
    limit = scope.within(_SEARCH_S)
    for folder, inner, names in os.walk(top):
        inner[:] = [n for n in inner if n not in _NOT_SEARCHED and not n.endswith(".dSYM")]
        if not limit.remaining_s:
            return
        for path in (Path(folder, name) for name in sorted(names)):
            if path.suffix in (".so", ".dylib", "") or os.access(path, os.X_OK):
                yield path


def _with_counters(files: Iterator[Path]) -> list[Path]:
    real = dict.fromkeys(file.resolve() for file in files if is_binary(file))
    return list(filter(llvm_cov.has_counters, real))


def _how_to_build(capture: Capture, changed: list[str]) -> str:
    """Give the flags for the languages that were changed."""
    suffixes = {Path(name).suffix for name in changed}
    if "rebuilt" in capture.app.build:
        return "The build was asked for them. Check that build_args does not turn coverage off."
    if capture.app.bundle_id or "bundle_id" in capture.app.build:
        return f"Build it with the settings {' '.join(llvm_cov.XCODE_SETTINGS)}."
    ways = [
        f"{compiler} {' '.join(flags)}"
        for compiler, flags, sources in (
            ("clang", llvm_cov.CLANG_FLAGS, ".c .cc .cpp .cxx .m .mm .h .hh .hpp"),
            ("swiftc", llvm_cov.SWIFT_FLAGS, ".swift"),
            ("rustc", llvm_cov.RUST_FLAGS, ".rs"),
        )
        if suffixes.intersection(sources.split())
    ]
    if not ways:
        return "Only Swift, Rust and the C family can be measured. Leave out coverage."
    return f"In build_command, compile and link it with: {', or '.join(ways)}"
