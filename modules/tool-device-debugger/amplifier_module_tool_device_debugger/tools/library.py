"""A pinned library that runs in a process and an environment of its own.

Its worker is one script, whose header names the pin. uv provides the environment on first use,
unless a setting names an interpreter that has the library.
"""

import os
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from ..core.errors import DebuggerError
from ..core.programs import find_program
from ..core.text import one_line, tail

if TYPE_CHECKING:  # supervisors import this module
    from ..core.call import Call

# How a worker exits when its interpreter lacks the pinned version. Its last line says what it has.
WRONG_LIBRARY_EXIT = 78
# Our own search path would mix our packages into the library's.
LIBRARY_ENV = {"PYTHONPATH": "", "NO_COLOR": "1"}


@dataclass(frozen=True)
class Library:
    package: str
    version: str
    setting: str  # the one that names an interpreter
    needed_for: str  # a plural noun, such as "phones"
    python: str = "3.11"  # the oldest that will do

    @property
    def pin(self) -> str:
        return f"{self.package}=={self.version}"

    def runner(self, call: "Call") -> list[str]:
        """Return the command that runs the worker's script, or [] if there is none."""
        if named := getattr(call.settings, self.setting):
            # Not resolved: a virtual environment's interpreter is a link, and works only as one.
            path = call.project.root / os.path.expanduser(named)  # noqa: PTH111 (never raises)
            return [str(path) if os.sep in named else named]
        uv = find_program("uv") or shutil.which("uv", path=Path(sys.executable).parent)
        return [uv, "run", "--script"] if uv else []

    def missing(self) -> DebuggerError:
        """Make the error for when there is no runner."""
        return DebuggerError(
            "missing_tool",
            f"This needs {self.package}, and uv, which would install it, is not on PATH.",
            f"Install uv, or set {self.setting} to an interpreter that has {self.pin}.",
        )

    def wrong(self, output: bytes) -> DebuggerError:
        """Make the error for a worker that ended with `WRONG_LIBRARY_EXIT`."""
        return DebuggerError(
            "missing_tool",
            f"{one_line(tail(output, 1), 300)}; {self.needed_for} need {self.version} on Python "
            f"{self.python} or later.",
            f"Install {self.pin} there, or unset {self.setting} to let uv do it.",
        )
