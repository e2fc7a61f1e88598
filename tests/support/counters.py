"""Real LLVM counters: for C programs, and for an app that the stand-in xcodebuild builds."""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

FLAGS = ["-fprofile-instr-generate", "-fcoverage-mapping"]
CONTINUOUS = [] if sys.platform == "darwin" else ["-mllvm", "-runtime-counter-relocation"]
_DECLARATION = re.compile(r"( *)(?:private )?(?:func|var) (\w+)[^=]*\{")


def need_llvm():
    """Put matching llvm-cov and llvm-profdata on the test's PATH. Returns their clang."""
    from support.needs import need_program

    need_program("llvm-cov-19", "llvm-cov")
    need_program("llvm-profdata-19", "llvm-profdata")
    return need_program("clang-19", "clang")


def compile_outline(clang, swift_files, library):
    """Build a library with one empty C function in the very place of each Swift function.

    Calling one counts an entry into the Swift file, through LLVM's own runtime.
    """
    with tempfile.TemporaryDirectory() as name:
        scratch, taken = Path(name).resolve(), []
        for file in swift_files:
            rows, closing = [], None
            for row in file.read_text().split("\n"):
                if not closing and (found := _DECLARATION.fullmatch(row)):
                    function = found[2] + "_" * taken.count(found[2])  # C has one namespace
                    taken.append(found[2])
                    rows.append(f"void {function}()".ljust(len(row) - 1) + "{")
                    closing = found[1] + "}"
                else:
                    rows.append(row if row == closing else ";")  # a blank line would be skipped
                    closing = None if row == closing else closing
            (scratch / file.name).write_text("\n".join(rows))
        where = f"-fcoverage-prefix-map={scratch}={swift_files[0].parent}"
        sources = [scratch / file.name for file in swift_files]
        argv = [clang, *FLAGS, *CONTINUOUS, where, "-shared", "-fPIC", "-o", library, "-x", "c"]
        subprocess.run([*argv, *sources], check=True)
