"""LLVM's coverage counters: the flags that add them, and reading them with llvm-cov."""

import contextlib
import json
import mmap
import platform
import re
import sys
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from ..core.documents import MISSHAPEN
from ..core.errors import DebuggerError
from ..core.programs import Argv, find_program, run_program
from ..core.scope import Scope
from ..core.text import one_line
from .llvm import beside_swift, find_llvm, slices_of

PROFILE_VARIABLE = "LLVM_PROFILE_FILE"
# %m is one file for each binary. %c maps the counters to it, so they can be read while it runs.
PROFILE_NAME = "%m%c.profraw"
RUNTIME_ERROR = "LLVM Profile Error: "  # what a program prints if it cannot do that
# Outside Apple's systems, %c needs this of the compiler.
_RELOCATION = [] if sys.platform == "darwin" else ["-runtime-counter-relocation"]


def passed_on(flag: str, words: Sequence[str]) -> list[str]:
    return [each for word in words for each in (flag, word)]


CLANG_FLAGS = ["-fprofile-instr-generate", "-fcoverage-mapping", *passed_on("-mllvm", _RELOCATION)]
SWIFT_FLAGS = ["-profile-generate", "-profile-coverage-mapping", *passed_on("-Xllvm", _RELOCATION)]
RUST_FLAGS = ["-Cinstrument-coverage", *(f"-Cllvm-args={word}" for word in _RELOCATION)]
# In Swift Build's specifications, each of the first two is a condition of the third.
XCODE_SETTINGS = [
    "ENABLE_CODE_COVERAGE=YES",
    "CLANG_ENABLE_CODE_COVERAGE=YES",
    "CLANG_COVERAGE_MAPPING=YES",
]

_TIMEOUT_S = 100
_VERSIONS = range(40, 12, -1)  # Debian names its copies llvm-cov-19 and so on
_CODE, _SKIPPED = 0, 2  # kinds of region
_FILE_PREFIX = re.compile(r"^[^\[]*\.\w+[:;]")  # of a symbol that is private to its file
_AUTOCLOSURE = re.compile(r"\$s.*fu\d*_")
Position = tuple[int, int]  # a line, and a column in bytes, both from 1


class CodeRegion(NamedTuple):
    start: Position
    end: Position  # just past its last character
    runs: int | None  # None: the preprocessor left it out

    def holds(self, at: Position) -> bool:
        return self.start <= at < self.end


@dataclass(frozen=True)
class CountedFunction:
    symbol: str
    file: str
    body: CodeRegion  # its count is of entries, and is exact
    regions: list[CodeRegion]  # their counts are derived, assuming that every call returned

    @property
    def is_implicit(self) -> bool:
        """Whether Swift made it from an operand, such as the right side of `&&`."""
        return bool(_AUTOCLOSURE.fullmatch(self.symbol))

    @property
    def is_top_level(self) -> bool:
        """Whether it is the statements of a main.swift, which have declarations between them."""
        # In a package, the symbol is the target's name and then _main.
        return self.file.endswith(".swift") and self.symbol.rpartition("_")[2] == "main"


def has_counters(binary: Path) -> bool:
    return _search(binary, rb"__llvm_covmap\0") is not None


def read_counters(
    scope: Scope, env: Mapping[str, str], binaries: Sequence[Path], profiles: Sequence[Path]
) -> list[CountedFunction]:
    """List the binaries' functions. The formats change, so each LLVM is tried, likeliest first."""
    refusals = []
    with tempfile.TemporaryDirectory() as scratch:
        merged = Path(scratch, "merged.profdata")
        objects = [str(binaries[0]), *(f"-object={each}" for each in binaries[1:])]
        if any(len(slices_of(each)) > 1 for each in binaries):
            objects += [f"-arch={platform.machine()}"] * len(binaries)
        for cov in _llvm_covs(scope, env, binaries[0]):
            profdata = cov.with_name(cov.name.replace("llvm-cov", "llvm-profdata"))
            merge: Argv = [profdata, "merge", "-sparse", *profiles, "-o", merged]
            export: Argv = [cov, "export", *objects, f"-instr-profile={merged}", "-skip-expansions"]
            if not profdata.exists():
                continue
            done = run_program(scope, merge, timeout_s=_TIMEOUT_S, env=env)
            if not done.exit_code:
                done = run_program(scope, export, timeout_s=_TIMEOUT_S, env=env)
                with contextlib.suppress(ValueError, *MISSHAPEN):
                    return parse_export(json.loads(done.stdout))
            refusals.append(
                f"{cov.name}: {one_line(done.stderr.replace(str(profiles[0]), ''), 160)}"
            )
    raise DebuggerError(
        "tool_failed" if refusals else "missing_tool",
        f"the counters could not be read ({refusals[0] if refusals else 'there is no llvm-cov'})",
        "Put the llvm-cov and llvm-profdata of the compiler's own version on PATH.",
    )


def parse_export(document: Any) -> list[CountedFunction]:
    found = []
    for function in document["data"][0]["functions"]:
        regions = [
            CodeRegion((line, column), (end_line, end_column), None if kind == _SKIPPED else runs)
            for line, column, end_line, end_column, runs, file, _, kind in function["regions"]
            if file == 0 and kind in (_CODE, _SKIPPED)  # any other file is a macro's text
        ]
        if code := [region for region in regions if region.runs is not None]:
            # Rust's first region is only the signature.
            start, end = min(each.start for each in code), max(each.end for each in code)
            symbol, body = (
                _FILE_PREFIX.sub("", function["name"]),
                CodeRegion(start, end, function["count"]),
            )
            found.append(CountedFunction(symbol, function["filenames"][0], body, regions))
    return found


def demangled(scope: Scope, env: Mapping[str, str], symbols: Sequence[str]) -> dict[str, str]:
    """Return the names that people use. A symbol stays as it is if no tool here can read it."""
    names = {symbol: symbol for symbol in symbols}

    def ask(tool: str | Path | None, mangled: list[str], *flags: str) -> None:
        if tool:
            rows = "".join(f"{symbol}\n" for symbol in mangled).encode()
            done = run_program(scope, [tool, *flags], timeout_s=_TIMEOUT_S, env=env, stdin=rows)
            names.update(zip(mangled, done.stdout.splitlines(), strict=False))

    if swift := [symbol for symbol in names if symbol.startswith("$s")]:
        ask(find_llvm(scope, "swift-demangle", env), swift, "--simplified", "--compact")
    if others := [symbol for symbol in names if symbol.startswith(("_Z", "_R"))]:
        ask(find_llvm(scope, "llvm-cxxfilt", env) or find_program("c++filt"), others, "-n")
    return names


def _llvm_covs(scope: Scope, env: Mapping[str, str], binary: Path) -> list[Path]:
    own: list[str | Path | None] = []
    if _search(binary, rb"swift5_"):
        own.append(beside_swift("llvm-cov"))
    elif _search(binary, rb"/rustc/") and find_program("rustc"):
        root = run_program(scope, ["rustc", "--print", "sysroot"], timeout_s=30, env=env).stdout
        own += Path(root.strip()).glob("lib/rustlib/*/bin/llvm-cov")
    elif stated := _search(binary, rb"(?<=clang version )\d+"):
        own.append(find_program(f"llvm-cov-{int(stated)}"))
    usual = [find_llvm(scope, "llvm-cov", env), find_program("llvm-cov")]
    others = [find_program(f"llvm-cov-{version}") for version in _VERSIONS]
    return [Path(each) for each in dict.fromkeys(filter(None, [*own, *usual, *others]))]


def _search(binary: Path, pattern: bytes) -> bytes | None:
    with (
        contextlib.suppress(OSError, ValueError),
        binary.open("rb") as file,
        mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data,
    ):
        return next(iter(re.findall(pattern, data)), None)
    return None
